"""The part of GitHub's API that Gitea copies, and the form of its replies."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar
from urllib.parse import quote

from fleet.domain.document import Json
from fleet.forge.api import ForgeRefused
from fleet.forge.client import OWN_CONTEXT
from fleet.forge.records import (
    Check,
    Comment,
    Issue,
    LineComment,
    Links,
    MergeRefusal,
    Pull,
    Status,
    Thread,
)
from fleet.forge.rest import RestForge

ABSENT_BRANCH = "fleet/no-such-branch"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""What names an attachment, in every form of link to it."""

_NOT_THIS_WAY = 405
_REFUSALS = (403, _NOT_THIS_WAY, 409, 422, 423)


class GitHubStyle(RestForge):
    """A pull request is also an issue, with the same number and comments."""

    LINKS: ClassVar = Links(issues=("issues",), pulls=("pull", "pulls"))

    def repository_path(self, slug: str) -> str:
        return f"/repos/{slug}"

    def issue(self, number: int) -> Issue | None:
        found = self.api.get(f"/issues/{number}")
        return None if found.get("pull_request") else _issue(found)

    def close_issue(self, number: int) -> None:
        self.write("PATCH", f"/issues/{number}", state="closed")

    def labelled_issues(self, label: str) -> list[Issue]:
        """A forge may ignore a label that it does not know."""
        found = self.listed("/issues", state="open", labels=label)
        return sorted(
            _issue(each)
            for each in found
            if label.lower() in _labels(each) and not each.get("pull_request")
        )

    def comments(self, thread: Thread) -> list[Comment]:
        return list(map(read_comment, self.listed(f"/issues/{thread.number}/comments")))

    def comment(self, thread: Thread, text: str) -> None:
        self.write("POST", f"/issues/{thread.number}/comments", body=text)

    def pull(self, number: int) -> Pull:
        return _pull(self.api.get(f"/pulls/{number}"))

    def open_pulls(self, *, branch: str | None = None, base: str | None = None) -> list[Pull]:
        found = map(_pull, self.list_pulls(branch, base))
        return sorted(pull for pull in found if pull.is_between(branch, base))

    def list_pulls(self, branch: str | None, base: str | None) -> Iterator[Json]:
        """At least the open ones that are asked for."""
        return self.listed("/pulls", state="open")

    def create_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        return _pull(self.write("POST", "/pulls", head=branch, base=base, title=title, body=body))

    def describe(self, pull: Pull, title: str, body: str) -> Pull:
        return self._edit(pull, title=title, body=body)

    def retarget(self, pull: Pull, base: str) -> Pull:
        return self._edit(pull, base=base)

    def reopen(self, pull: Pull) -> Pull:
        return self._edit(pull, state="open")

    def _edit(self, pull: Pull, **fields: str) -> Pull:
        return _pull(self.write("PATCH", f"/pulls/{pull.number}", **fields))

    def set_status(self, commit: str, status: Status, description: str, link: str) -> None:
        said = {"state": status, "description": description, "target_url": link}
        self.write("POST", f"/statuses/{commit}", context=OWN_CONTEXT, **said)

    def checks(self, pull: Pull, commit: str) -> list[Check]:
        return [
            self.status_check(status)
            for status in self.listed(f"/commits/{commit}/status", "statuses")
            if status["context"] != OWN_CONTEXT
        ]

    @abstractmethod
    def status_check(self, status: Json) -> Check: ...

    def branch(self, name: str) -> Json:
        found: Json = self.api.get(f"/branches/{quote(name)}")
        return found

    def ask_to_merge(self, method: str, pull: Pull, fields: Json) -> MergeRefusal | None:
        try:
            self.api.send(method, f"/pulls/{pull.number}/merge", fields)
        except ForgeRefused as refusal:
            if refusal.status not in _REFUSALS:
                raise
            if self.is_catching_up(refusal):
                return MergeRefusal("not_yet", refusal.said)
            is_the_method = refusal.status == _NOT_THIS_WAY
            return MergeRefusal("not_this_way" if is_the_method else "forbidden", refusal.said)
        return None

    @abstractmethod
    def is_catching_up(self, refusal: ForgeRefused) -> bool: ...

    def gets_past_permissions(self, method: str, path: str, body: Json | None = None) -> bool:
        """Send a request that can only fail. A forge checks the right before it finds out why."""
        try:
            self.api.send(method, path, body)
        except ForgeRefused as refusal:
            return refusal.status not in (401, 403)
        return True


def login(user: Json | None) -> str:
    """Empty for an account that was deleted."""
    return str((user or {}).get("login") or "")


def read_comment(found: Json) -> Comment:
    written_at = datetime.fromisoformat(found["updated_at"])
    return Comment(found["id"], login(found["user"]), found.get("body") or "", written_at)


def read_line_comment(found: Json, line: int | None) -> LineComment:
    return LineComment(found["id"], login(found["user"]), found["path"], line, found["body"])


def _labels(issue: Json) -> set[str]:
    labels = issue["labels"] or ()
    return {(each if isinstance(each, str) else each["name"]).lower() for each in labels}


def _issue(found: Json) -> Issue:
    return Issue(
        number=found["number"],
        url=found["html_url"],
        slug="/".join(found["html_url"].split("/")[-4:-2]),
        title=found["title"],
        body=found.get("body") or "",
        author=login(found["user"]),
        updated_at=datetime.fromisoformat(found["updated_at"]),
    )


def _pull(found: Json) -> Pull:
    head, base = found["head"], found["base"]
    return Pull(
        number=found["number"],
        url=found["html_url"],
        title=found["title"],
        body=found["body"] or "",
        is_open=found["state"] == "open",
        # Once the branch is deleted, Gitea has its name only in the label.
        branch=head["label"] if head["ref"].startswith("refs/pull/") else head["ref"],
        is_from_fork=(head["repo"] or {}).get("id") != base["repo"]["id"],
        base=base["ref"],
        head=head["sha"],
        # Until it is merged, GitHub puts a trial merge in this field.
        merged_as=found["merge_commit_sha"] if found.get("merged") else None,
    )
