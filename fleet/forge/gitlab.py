"""GitLab, on gitlab.com or self-hosted."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar
from urllib.parse import quote, unquote

from fleet.domain.document import Json
from fleet.forge.api import ForgeRefused, ForgeUnavailable, unless_forbidden
from fleet.forge.client import OWN_CONTEXT
from fleet.forge.gitlab_records import (
    check_of,
    comment_of,
    is_said,
    issue_of,
    newest_jobs,
    pull_of,
    refusal_of,
    state_of,
    user_name,
)
from fleet.forge.gitlab_reviews import Reviews
from fleet.forge.job_log import failure_excerpt
from fleet.forge.records import (
    Check,
    Comment,
    Issue,
    Labelling,
    Links,
    MergeRefusal,
    Protection,
    Pull,
    Review,
    Right,
    Status,
    Thread,
    report_of,
)
from fleet.forge.rest import RestForge

_DEVELOPER, _MAINTAINER = 30, 40
_PLACES = {"issue": "issues", "pull": "merge_requests"}
_QUICK_ACTION = re.compile(r"^[^\S\n]*(?=/)", re.MULTILINE)
_DRAFT = re.compile(r"^(?=\[draft\]|\(draft\)|draft:)", re.IGNORECASE)
_UPLOAD = re.compile(r"(?:^|/)uploads/([0-9a-f]{32})/([^/?#]+)(?:[?#]|$)")
_time = datetime.fromisoformat
_NO_EDIT = ("mentioned in ", "assigned to ", "unassigned ")
"""How the system notes begin that leave an issue's text as it was."""


class GitLab(RestForge):
    LINKS: ClassVar = Links(
        issues=("-/issues", "-/work_items"),
        pulls=("-/merge_requests",),
        pull_sign="!",
        has_subgroups=True,
    )
    GREETING: ClassVar = "/personal_access_tokens/self"
    IS_CONDITIONAL: ClassVar = False
    SECONDS_PER_POLL: ClassVar = 1.0

    @classmethod
    def default_root(cls, url: str) -> str:
        return f"{url}/api/v4"

    def repository_path(self, slug: str) -> str:
        return f"/projects/{quote(slug, safe='')}"

    # Credentials and people

    def rights(self) -> dict[Right, bool | None]:
        """Project and group tokens are personal tokens of a bot, which is a member."""
        project, token = self.api.get(""), self.api.get(self.root + self.GREETING)
        role = self._role(token["user_id"])
        writes = "api" in token["scopes"] and role >= _DEVELOPER and not project["archived"]
        branch = self._default_branch(project)
        is_reserved = branch and branch["protected"] and not branch["developers_can_merge"]

        def has(feature: str) -> bool:
            return writes and project[f"{feature}_access_level"] != "disabled"

        return {
            "write contents": writes,
            "write pull requests": has("merge_requests"),
            "write issues": has("issues"),
            "write commit statuses": has("builds"),
            "merge": writes and (not is_reserved or role >= _MAINTAINER),
        }

    def bypassable_branch(self) -> str | None:
        """Whoever may push needs no merge request."""
        branch = self._default_branch(self.api.get(""))
        return branch["name"] if branch and branch["protected"] and branch["can_push"] else None

    def may_write(self, user: str) -> bool | None:
        if not user:
            return False
        try:
            accounts = self.api.get(f"{self.root}/users", username=user)
            return any(self._role(account["id"]) >= _DEVELOPER for account in accounts)
        except ForgeRefused as refusal:
            if refusal.status != 403:
                raise
            return None

    def _role(self, user: int) -> int:
        """The highest, also through any group above the project or invited to it."""
        try:
            member = self.api.get(f"/members/all/{user}")
        except ForgeRefused as refusal:
            if refusal.status != 404:
                raise
            return 0
        return int(member["access_level"]) if member["state"] == "active" else 0

    def _default_branch(self, project: Json) -> Json | None:
        name = project.get("default_branch")
        return unless_forbidden(lambda: self._branch(name)) if name else None

    def _branch(self, name: str) -> Json:
        found: Json = self.api.get(f"/repository/branches/{quote(name, safe='')}")
        return found

    # Issues and comments

    def issue(self, number: int) -> Issue:
        return issue_of(self.api.get(f"/issues/{number}"))

    def close_issue(self, number: int) -> None:
        self.write("PUT", f"/issues/{number}", state_event="close")

    def labelled_issues(self, label: str) -> list[Issue]:
        """As filters, None and Any are not labels' names."""
        found = self.listed("/issues", state="opened", labels=label)
        return sorted(issue_of(each) for each in found if label in each["labels"])

    def labelling(self, number: int, label: str) -> Labelling | None:
        found = [
            Labelling(event["id"], user_name(event["user"]), _time(event["created_at"]))
            for event in self.listed(f"/issues/{number}/resource_label_events")
            if event["action"] == "add" and (event["label"] or {}).get("name") == label
        ]
        return max(found, default=None)

    def is_unedited_since(self, issue: Issue, moment: datetime) -> bool:
        """Each edit leaves a system note. One that also ticks a box tells only of the box."""
        return all(
            _time(note["created_at"]) < moment or note["body"].startswith(_NO_EDIT)
            for note in self.listed(f"/issues/{issue.number}/notes")
            if note["system"]
        )

    def comments(self, thread: Thread) -> list[Comment]:
        notes = self.listed(f"/{_PLACES[thread.on]}/{thread.number}/notes", sort="asc")
        return sorted(
            comment_of(each) for each in notes if is_said(each) and not each.get("position")
        )

    def comment(self, thread: Thread, text: str) -> None:
        self.write("POST", f"/{_PLACES[thread.on]}/{thread.number}/notes", body=_inert(text))

    def open_attachment(self, issue: int, link: str) -> Iterator[bytes] | None:
        found = _UPLOAD.search(link)
        if not found or "/" in (name := unquote(found[2])) or not name.strip("."):
            return None
        return self.api.download(f"/uploads/{found[1]}/{quote(name)}")

    # Merge requests

    def pull(self, number: int) -> Pull:
        return pull_of(self.api.get(f"/merge_requests/{number}"))

    def open_pulls(self, *, branch: str | None = None, base: str | None = None) -> list[Pull]:
        wanted = {"state": "opened", "source_branch": branch, "target_branch": base}
        found = self.listed("/merge_requests", **{k: v for k, v in wanted.items() if v})
        return sorted(pull for pull in map(pull_of, found) if pull.is_between(branch, base))

    def create_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        fields = {"source_branch": branch, "target_branch": base, **_text(title, body)}
        return pull_of(self.write("POST", "/merge_requests", **fields))

    def describe(self, pull: Pull, title: str, body: str) -> Pull:
        return self._edit(pull, **_text(title, body))

    def retarget(self, pull: Pull, base: str) -> Pull:
        return self._edit(pull, target_branch=base)

    def reopen(self, pull: Pull) -> Pull:
        return self._edit(pull, state_event="reopen")

    def _edit(self, pull: Pull, **fields: str) -> Pull:
        return pull_of(self.write("PUT", f"/merge_requests/{pull.number}", **fields))

    def reviews(self, pull: Pull) -> list[Review]:
        path = f"/merge_requests/{pull.number}"
        reviews = Reviews(list(self.listed(f"{path}/discussions")))
        if reviews.approved_at:
            approvers = self.api.get(f"{path}/approvals")["approved_by"]
            versions = list(self.listed(f"{path}/versions"))
            reviews.confirm({user_name(each["user"]) for each in approvers}, versions)
        # The notes' wording is no part of the API. Should it change, a request still stops a merge.
        unnoted = [
            Review(-each["user"]["id"], user_name(each["user"]), "", "requests_changes")
            for each in self.listed(f"{path}/reviewers")
            if each["state"] == "requested_changes"
            and user_name(each["user"]) not in reviews.objectors
        ]
        return [*sorted(reviews.found.values()), *unnoted]

    # Pipelines and merging

    def set_status(self, commit: str, status: Status, description: str, link: str) -> None:
        said = {"state": status, "description": description, "target_url": link}
        try:
            self.write("POST", f"/statuses/{commit}", name=OWN_CONTEXT, **said)
        except ForgeRefused as refusal:
            if refusal.status == 409:  # Another status is being set on the commit.
                raise ForgeUnavailable(refusal.detail) from None
            if "via :enqueue from :pending" not in refusal.said:
                raise

    def checks(self, pull: Pull, commit: str) -> list[Check]:
        """A commit's statuses include its jobs. Fleet's own keeps a pipeline running.

        So a pipeline itself counts only if it has no job: it is being made, or its file is invalid.
        """
        pipelines = self._pipelines(pull, commit)
        jobs = [
            job
            for tested in {commit, *(pipeline["sha"] for pipeline in pipelines)}
            for job in self.listed(f"/repository/commits/{tested}/statuses")
        ]
        started = {job["pipeline_id"] for job in jobs}
        empty = [
            Check("pipeline", state_of(each), report_of(each["status"], each["web_url"]))
            for each in pipelines
            if each["id"] not in started
        ]
        return [*map(check_of, newest_jobs(jobs)), *empty]

    def _pipelines(self, pull: Pull, commit: str) -> list[Json]:
        """The newest for each ref. One of merged results runs on a trial merge of the commit."""
        found = self.listed(f"/merge_requests/{pull.number}/pipelines")
        newest = {each["ref"]: each for each in sorted(found, key=lambda each: each["id"])}

        def is_trial(pipeline: Json) -> bool:
            if pipeline["ref"] != f"refs/merge-requests/{pull.number}/merge":
                return False
            trial = unless_forbidden(lambda: self.api.get(f"/repository/commits/{pipeline['sha']}"))
            return trial is not None and commit in trial["parent_ids"]

        return [each for each in newest.values() if each["sha"] == commit or is_trial(each)]

    def failure_log(self, commit: str, check: Check) -> str:
        """A job that starts another pipeline has no log, so that pipeline's failed job speaks."""
        pipeline, _, job = check.log.partition("/")

        def downstream() -> str:
            for bridge in self.listed(f"/pipelines/{pipeline}/bridges"):
                if str(bridge["id"]) == job and (child := bridge["downstream_pipeline"]):
                    project = f"{self.root}/projects/{child['project_id']}"
                    for each in self.listed(f"{project}/pipelines/{child['id']}/jobs"):
                        if state_of(each) == "failed":
                            return self._trace(project, each["id"])
            return ""

        return (job and (self._trace("", job) or unless_forbidden(downstream))) or ""

    def _trace(self, project: str, job: str) -> str:
        log = self.api.download(f"{project}/jobs/{job}/trace")
        return unless_forbidden(lambda: failure_excerpt(log)) or ""

    def protection(self, branch: str) -> Protection:
        """GitLab would take Fleet's own status for the pipeline that must succeed."""
        needs_one = self.api.get("")["only_allow_merge_if_pipeline_succeeds"]
        required = ("a pipeline",) if needs_one else ()
        is_on = self._branch(branch)["protected"]
        return Protection(is_on, required, lambda name, _: name != OWN_CONTEXT)

    def merge_methods(self) -> list[str]:
        """The project decides between a merge commit and a fast-forward, squashed or not."""
        squashes = self.api.get("")["squash_option"] in ("always", "default_on")
        return ["squash" if squashes else "merge"]

    def merge(
        self, pull: Pull, commit: str, method: str, title: str, message: str
    ) -> MergeRefusal | None:
        path, text = f"/merge_requests/{pull.number}", f"{title}\n\n{message}"
        fields = {"sha": commit, "squash": method == "squash", "should_remove_source_branch": False}
        fields |= {"merge_commit_message": text, "squash_commit_message": text}
        try:
            self.api.send("PUT", f"{path}/merge", fields)
        except ForgeRefused as refusal:
            if refusal.status == 409:
                return MergeRefusal("not_yet", refusal.said)
            if refusal.status not in (401, 403, 405, 422):
                raise
            if refusal.status == 405 and not refusal.said.endswith("Method Not Allowed"):
                return MergeRefusal("forbidden", refusal.said)  # Such as a required merge train.
            # The answer gives no reason. If the token is at fault, this request fails too.
            return refusal_of(refusal.status, self.api.get(path))
        return None


KIND = GitLab


def _inert(text: str) -> str:
    """GitLab runs a line such as /merge, in a comment or a description, with the token's rights."""
    return _QUICK_ACTION.sub("\\g<0>\u200b", text)


def _text(title: str, body: str) -> dict[str, str]:
    """A title that marks a draft would never merge."""
    return {"title": _DRAFT.sub("Fleet: ", title), "description": _inert(body)}
