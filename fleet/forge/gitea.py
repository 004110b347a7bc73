"""Gitea, and Forgejo, which keeps its API."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import ClassVar

import httpx

from fleet.domain.document import Json
from fleet.forge.client import Check, Forge, Protection, Pull, report_of

_METHODS = {
    "fast-forward-only": "allow_fast_forward_only_merge",
    "merge": "allow_merge_commits",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase",
    "rebase-merge": "allow_rebase_explicit",
}
_PASSING = ("try again later", "out of date")


class Gitea(Forge):
    HEADERS: ClassVar = {"Accept": "application/json"}
    PAGE_SIZE: ClassVar = {"limit": 50}
    GREETING: ClassVar = "/version"

    @staticmethod
    def default_api_url(url: str) -> str:
        return f"{url}/api/v1"

    def has_more(self, reply: httpx.Response) -> bool:
        """A server may shorten pages, and not every list has links: only an empty page ends one."""
        return True

    def comments(self, number: int) -> Iterator[Json]:
        """This list is not paged."""
        yield from self.api.get(f"/issues/{number}/comments")

    def open_pulls(self, branch: str) -> Iterator[Json]:
        return self.listed("/pulls", state="open")

    def status_check(self, status: Json) -> Check:
        state, name = status["status"], status["context"]
        report = report_of(state, status["description"], status["target_url"])
        if state in ("success", "skipped", "warning"):
            return Check(name, "passed", report)
        return Check(name, "pending" if state == "pending" else "failed", report)

    def protection(self, branch: str) -> Protection:
        found = self.branch(branch)
        required = found["enable_status_check"] and found["status_check_contexts"]
        return Protection(found["protected"], tuple(required or ()))

    def fulfils(self, name: str, required: str) -> bool:
        return name == required or fnmatchcase(name, required)

    def merge_methods(self) -> list[str]:
        allowed = self.api.get("")
        return [method for method, setting in _METHODS.items() if allowed.get(setting)]

    def merge(self, pull: Pull, commit: str, method: str, title: str, message: str) -> None:
        text = {"MergeTitleField": title, "MergeMessageField": message}
        pinned = {"head_commit_id": commit, "Do": method}
        self.api.send("POST", f"/pulls/{pull.number}/merge", pinned | text)

    def is_passing_refusal(self, status: int, said: str) -> bool:
        return any(words in said.lower() for words in _PASSING)
