"""The stand-in's one repository. A method named after an operation's id carries it out."""

import itertools
import re
import uuid
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.forge.stand_in import Refusal, merge, tip
from tests.support.repos import git, make_repo

SLUG = "acme/kit"


class GitHubRepository:
    def __init__(self, url, path, files):
        self.url, self.bare = f"{url}/{SLUG}", make_repo(path, files)
        self.issues, self.pulls, self.comments = {}, {}, defaultdict(list)
        self.statuses, self.runs, self.suites = defaultdict(dict), defaultdict(list), {}
        self.allowed, self.required, self.rules = {"merge", "squash", "rebase"}, [], []
        self.default, self.bypass, self.binds_admins = "main", "never", False
        self.forbids = {}
        """Why branch protection refuses a merge method."""
        self.events, self.reviews, self.on_lines = (defaultdict(list) for _ in range(3))
        self.workflow_runs, self.logs, self.annotations, self.edited_at = [], {}, {}, {}
        self.access = {"ada": "admin", "bot": "write", "eve": "read"}
        self.images, self._site = {}, url
        self._ids = itertools.count(100)
        self.before_merge = self.after_merge = lambda: None

    def tip(self, branch="main"):
        return tip(self.bare, branch)

    def _happening(self, number):
        """A new id and a later time, which also becomes the issue's `updated_at`."""
        serial = next(self._ids)
        at = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=serial)).isoformat()
        self.issues[number]["updated_at"] = at
        return serial, at

    def issue(self, title, body, by="ada"):
        number = len(self.issues) + 1
        self.issues[number] = {"title": title, "body": body, "user": {"login": by}, "labels": []}
        self._happening(number)
        return f"{self.url}/issues/{number}"

    def label(self, number, name, by="ada"):
        serial, at = self._happening(number)
        self.issues[number]["labels"] = [name]
        event = {"event": "labeled", "actor": {"login": by}, "label": {"name": name}}
        self.events[number].append(event | {"id": serial, "created_at": at})

    def edit(self, number, body):
        self.issues[number]["body"] = body
        _, self.edited_at[number] = self._happening(number)

    def comment(self, number, body, by="ada"):
        serial, at = self._happening(number)
        said = {"id": serial, "body": body, "user": {"login": by}, "updated_at": at}
        self.comments[number].append(said)
        return said

    def upload(self, content):
        name = uuid.uuid4()
        self.images[f"/signed/1-{name}.png?jwt=a&v=1"] = content
        return f"{self._site}/user-attachments/assets/{name}"

    def as_html(self, said):
        if isinstance(said, list):
            return list(map(self.as_html, said))
        signed = re.sub(
            r"/user-attachments/assets/([\w-]+)", r"/signed/1-\1.png?jwt=a&amp;v=1", said["body"]
        )
        rest = {name: value for name, value in said.items() if name != "body"}
        return rest | {"body_html": re.sub(r"!\[\w*\]\((.*?)\)", r'<img src="\1" alt="">', signed)}

    def said(self, number):
        return [comment["body"] for comment in self.comments[number]]

    def review(self, number, state, body="", by="ada", on_lines=()):
        serial, _ = self._happening(number)
        review = {"id": serial, "state": state, "body": body, "user": {"login": by}}
        self.reviews[number].append(review | {"commit_id": self.pulls_get(number)["head"]["sha"]})
        self.on_lines[number] += [
            {"pull_request_review_id": serial, "path": path, "line": line, "body": text}
            | {"id": next(self._ids), "user": {"login": by}}
            for path, line, text in on_lines
        ]

    def run(self, commit, name, conclusion=None, summary=None, *, workflow=1, suite=1, log=None):
        """A job of GitHub Actions, as its check run and as part of its workflow's run."""
        serial, status = next(self._ids), "completed" if conclusion else "in_progress"
        run = {"id": serial, "name": name, "status": status, "conclusion": conclusion}
        run |= {"app": {"slug": "github-actions"}, "check_suite": {"id": suite}}
        self.runs[commit].append(run | {"output": {"summary": summary}})
        if (commit, suite, workflow) not in self.workflow_runs:
            self.workflow_runs.append((commit, suite, workflow))
        if log:
            self.logs[serial] = log
        return serial

    def repos_get(self):
        settings = {"merge": "merge_commit", "squash": "squash_merge", "rebase": "rebase_merge"}
        allowed = {f"allow_{name}": method in self.allowed for method, name in settings.items()}
        granted = {"push": True, "admin": self.access["bot"] == "admin"}
        return allowed | {"permissions": granted, "default_branch": self.default}

    def rename_default(self, name):
        git(self.bare, "branch", "-m", self.default, name)
        for pull in self.pulls.values():
            if (pull["state"], pull["base"]) == ("open", self.default):
                pull["base"] = name
        self.default = name

    def repos_get_repo_ruleset(self, ruleset_id):
        return {"current_user_can_bypass": self.bypass}

    def repos_get_branch_protection(self, branch):
        return {"enforce_admins": {"enabled": self.binds_admins}}

    def repos_get_collaborator_permission_level(self, username):
        if username not in self.access:
            raise Refusal(404, f"{username} is not a user")
        return {"permission": self.access[username]}

    def git_create_ref(self, ref, sha):
        raise Refusal(422, "Object does not exist")

    def repos_get_branch(self, branch):
        protection = {"required_status_checks": {"contexts": self.required, "checks": []}}
        if not self.tip(branch):
            raise Refusal(404, "Branch not found")
        is_on = branch == self.default and bool(self.required or self.forbids)
        return {"protected": is_on, "protection": protection | {"enabled": is_on}}

    def repos_get_branch_rules(self, branch):
        return self.rules

    def issues_get(self, issue_number):
        if issue_number not in self.issues:
            raise Refusal(404, "Not Found")
        place = {"number": issue_number, "html_url": f"{self.url}/issues/{issue_number}"}
        kind = {"pull_request": {}} if issue_number in self.pulls else {}
        return self.issues[issue_number] | kind | place

    def issues_list_for_repo(self, state, labels):
        found = (n for n, issue in self.issues.items() if issue.get("state", "open") == state)
        return [self.issues_get(n) for n in found if labels in self.issues[n]["labels"]]

    def issues_update(self, issue_number, state):
        self.issues[issue_number]["state"] = state
        return self.issues_get(issue_number)

    def issues_create(self, title):
        raise Refusal(422, "Validation Failed")

    def issues_list_events(self, issue_number):
        return self.events[issue_number]

    def issues_list_comments(self, issue_number):
        return self.comments[issue_number]

    def issues_create_comment(self, issue_number, body):
        return self.comment(issue_number, body, by="bot")

    def pulls_list_reviews(self, pull_number):
        return self.reviews[pull_number]

    def pulls_list_review_comments(self, pull_number):
        return self.on_lines[pull_number]

    def pulls_list(self, state, head=None, base=None):
        found = [
            number
            for number, pull in reversed(self.pulls.items())
            if pull["state"] == state and base in (None, pull["base"])
            if head in (None, f"acme:{pull['head']}")
        ]
        return [{k: v for k, v in self.pulls_get(n).items() if k != "merged"} for n in found]

    def pulls_create(self, head, base, title="", body=""):
        if self.pulls_list("open", f"acme:{head}") or not self.tip(head) or len(body) > 65_536:
            raise Refusal(422, "Validation Failed")
        self.issue(title, body)
        self.pulls[len(self.issues)] = {"head": head, "base": base, "state": "open"}
        return self.pulls_get(len(self.issues))

    def pulls_get(self, pull_number):
        pull = self.pulls[pull_number]
        if pull["state"] == "open":
            pull["sha"] = self.tip(pull["head"]) or pull["sha"]
        return self.issues[pull_number] | {
            "labels": [],
            "number": pull_number,
            "html_url": f"{self.url}/pull/{pull_number}",
            "state": pull["state"],
            "head": {"ref": pull["head"], "sha": pull["sha"], "repo": {"id": 1}},
            "base": {"ref": pull["base"], "repo": {"id": 1}},
            "merged": "merged_as" in pull,
            "merge_commit_sha": pull.get("merged_as", "7e57" * 10),
        }

    def pulls_update(self, pull_number, **fields):
        for name, value in fields.items():
            (self.pulls if name in ("state", "base") else self.issues)[pull_number][name] = value
        return self.pulls_get(pull_number)

    def pulls_merge(self, pull_number, sha, merge_method, commit_title="Merge", commit_message=""):
        self.before_merge()
        if self.pulls_get(pull_number)["head"]["sha"] != sha:
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        if merge_method not in self.allowed or merge_method in self.forbids:
            raise Refusal(405, self.forbids.get(merge_method, "That method is not allowed."))
        pull = self.pulls[pull_number]
        message = f"{commit_title}\n\n{commit_message}"
        commit = merge(self.bare, sha, pull["base"], message, squash=merge_method != "merge")
        pull |= {"state": "closed", "merged_as": commit}
        self.after_merge()
        return {"sha": commit, "merged": True}

    def repos_create_commit_status(self, sha, context="default", **status):
        if not sha.strip("0"):
            raise Refusal(422, "No commit found")
        assert len(status.get("description", "")) <= 140
        self.statuses[sha][context] = status | {"context": context}
        return self.statuses[sha][context]

    def repos_get_combined_status_for_ref(self, ref):
        return {"statuses": list(self.statuses[ref].values())}

    def checks_list_for_ref(self, ref, filter):
        return {"check_runs": self.runs[ref]}

    def checks_list_suites_for_ref(self, ref):
        idle = {"status": "queued", "latest_check_runs_count": 0, "app": {"slug": "idle-app"}}
        return {"check_suites": [idle, *self.suites.get(ref, ())]}

    def checks_list_annotations(self, check_run_id):
        return self.annotations.get(check_run_id, [])

    def actions_list_workflow_runs_for_repo(self, head_sha=None):
        runs = []
        for commit, suite, workflow in self.workflow_runs:
            ends = {job["conclusion"] for job in self._jobs(suite)}
            end = next(end for end in (None, "failure", "success", "cancelled") if end in ends)
            run = {"id": suite, "check_suite_id": suite, "workflow_id": workflow, "name": "CI"}
            runs += [run | {"conclusion": end}] if commit == head_sha else []
        return {"workflow_runs": runs}

    def actions_list_jobs_for_workflow_run(self, run_id):
        return {"jobs": self._jobs(run_id)}

    def _jobs(self, suite):
        return [
            {name: run[name] for name in ("id", "name", "status", "conclusion")}
            for runs in self.runs.values()
            for run in runs
            if run["check_suite"]["id"] == suite
        ]
