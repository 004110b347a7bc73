"""GitLab's answers, as Fleet's records."""

from datetime import datetime

from fleet.domain.document import Json
from fleet.forge.client import OWN_CONTEXT
from fleet.forge.records import (
    Check,
    CheckState,
    Comment,
    Issue,
    MergeRefusal,
    Pull,
    report_of,
)

_CATCHING_UP = (
    "approvals_syncing",
    "checking",
    "ci_still_running",
    "preparing",
    "status_checks_must_pass",
    "unchecked",
)
_OBSTACLES = {
    "ci_must_pass": "A pipeline must succeed first",
    "discussions_not_resolved": "Its threads must be resolved first",
    "draft_status": "It is a draft",
    "merge_request_blocked": "Another merge request must merge first",
    "not_approved": "It needs an approval first",
}


def refusal_of(status: int, request: Json) -> MergeRefusal:
    state = request["detailed_merge_status"]
    if status in (401, 403):
        return MergeRefusal("forbidden", f"The token may not merge into {request['target_branch']}")
    if status == 422 and request["merge_error"]:
        return MergeRefusal("forbidden", request["merge_error"].rstrip("."))
    said = _OBSTACLES.get(state, f"Its merge status is {state}")
    is_passing = state in (*_CATCHING_UP, "mergeable") or request["state"] == "locked"
    return MergeRefusal("not_yet" if is_passing else "forbidden", said)


def newest_jobs(jobs: list[Json]) -> list[Json]:
    """For each name on each ref. A cancelled job judged nothing, so any other replaces it."""
    judged = {job["name"] for job in jobs if job["status"] != "canceled"}
    newest = {
        (job["ref"], job["name"]): job
        for job in sorted(jobs, key=lambda job: job["id"])
        if job["status"] != "canceled" or job["name"] not in judged
    }
    return [job for job in newest.values() if job["name"] != OWN_CONTEXT]


def state_of(job: Json) -> CheckState:
    """A manual job that blocks its pipeline, and a cancelled one, wait for a person."""
    status = job["status"]
    is_optional = job.get("allow_failure") and status in ("failed", "manual", "canceled")
    if is_optional or status in ("success", "skipped"):
        return "passed"
    return "failed" if status == "failed" else "pending"


def check_of(job: Json) -> Check:
    report = report_of(job["status"], job["description"], job["target_url"])
    return Check(job["name"], state_of(job), report, f"{job['pipeline_id']}/{job['id']}")


def user_name(user: Json | None) -> str:
    return str((user or {}).get("username") or "")


def is_said(note: Json) -> bool:
    """An internal note stays out: Fleet would repeat it where everyone can read."""
    return not (note["system"] or note.get("internal"))


def comment_of(note: Json) -> Comment:
    return Comment(
        note["id"],
        user_name(note["author"]),
        note["body"],
        datetime.fromisoformat(note["updated_at"]),
    )


def issue_of(found: Json) -> Issue:
    return Issue(
        number=found["iid"],
        url=found["web_url"],
        slug=found["references"]["full"].rpartition("#")[0],
        title=found["title"],
        body=found["description"] or "",
        author=user_name(found["author"]),
        updated_at=datetime.fromisoformat(found["updated_at"]),
        is_confidential=found["confidential"],
    )


def pull_of(found: Json) -> Pull:
    # A fast-forward makes no merge commit.
    landed = found["merge_commit_sha"] or found["squash_commit_sha"] or found["sha"]
    return Pull(
        number=found["iid"],
        url=found["web_url"],
        title=found["title"],
        body=found["description"] or "",
        is_open=found["state"] in ("opened", "locked"),
        branch=found["source_branch"],
        is_from_fork=found["source_project_id"] != found["target_project_id"],
        base=found["target_branch"],
        head=found["sha"] or "",
        merged_as=landed if found["state"] == "merged" else None,
    )
