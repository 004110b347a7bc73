"""GitHub and GitHub Enterprise."""

from collections.abc import Iterator
from typing import ClassVar
from urllib.parse import quote

import httpx

from fleet.domain.document import Json
from fleet.forge.api import ForgeRefused
from fleet.forge.client import Check, Forge, Protection, Pull, report_of

_METHODS = {
    "merge": "allow_merge_commit",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase_merge",
}
_GREEN = ("success", "neutral", "skipped")
_RED = ("failure", "timed_out", "startup_failure")
_PASSING = ("was modified", "not mergeable", "already in progress")


class GitHub(Forge):
    HEADERS: ClassVar = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    PAGE_SIZE: ClassVar = {"per_page": 100}
    GREETING: ClassVar = "/meta"

    @staticmethod
    def default_api_url(url: str) -> str:
        return "https://api.github.com" if url.lower() == "https://github.com" else f"{url}/api/v3"

    def has_more(self, reply: httpx.Response) -> bool:
        return "next" in reply.links

    def comments(self, number: int) -> Iterator[Json]:
        return self.listed(f"/issues/{number}/comments")

    def open_pulls(self, branch: str) -> Iterator[Json]:
        owner = self.repository.slug.partition("/")[0]
        return self.listed("/pulls", state="open", head=f"{owner}:{branch}")

    def status_check(self, status: Json) -> Check:
        state, name = status["state"], status["context"]
        report = report_of(state, status["description"], status["target_url"])
        if state in ("success", "pending"):
            return Check(name, "passed" if state == "success" else "pending", report)
        return Check(name, "failed", report)

    def checks(self, commit: str) -> list[Check]:
        """A job that needs another has no run until that one ends, so open suites count too.

        Suites are read first: one that has completed by then has all its runs.
        """
        suites = [
            Check(f"{(suite['app'] or {}).get('name', 'a')} check suite", "pending")
            for suite in self.listed(f"/commits/{commit}/check-suites", "check_suites")
            if _is_at_work(suite)
        ]
        runs = list(self.listed(f"/commits/{commit}/check-runs", "check_runs", filter="latest"))
        concluded = {run["name"] for run in runs if run["conclusion"] in _GREEN + _RED}
        counted = [
            run for run in runs if run["conclusion"] != "cancelled" or run["name"] not in concluded
        ]
        return [*super().checks(commit), *map(_run_check, counted), *suites]

    def protection(self, branch: str) -> Protection:
        found, rules = self.branch(branch), self._rules(branch)
        classic = found.get("protection", {}).get("required_status_checks", {})
        ruled = [
            check["context"]
            for rule in rules
            if rule["type"] == "required_status_checks"
            for check in rule.get("parameters", {}).get("required_status_checks", ())
        ]
        return Protection(found["protected"] or bool(rules), (*classic.get("contexts", ()), *ruled))

    def _rules(self, branch: str) -> list[Json]:
        """Not every plan and edition has rulesets."""
        try:
            return list(self.listed(f"/rules/branches/{quote(branch)}"))
        except ForgeRefused as refusal:
            if refusal.status not in (403, 404):
                raise
            return []

    def fulfils(self, name: str, required: str) -> bool:
        return name == required

    def merge_methods(self) -> list[str]:
        """Not every token is shown these settings."""
        allowed = self.api.get("")
        return [method for method, setting in _METHODS.items() if allowed.get(setting, True)]

    def merge(self, pull: Pull, commit: str, method: str, title: str, message: str) -> None:
        text = {"commit_title": title, "commit_message": message}
        pinned = {"sha": commit, "merge_method": method}
        self.api.send("PUT", f"/pulls/{pull.number}/merge", pinned | text)

    def is_passing_refusal(self, status: int, said: str) -> bool:
        return status == 409 or any(words in said.lower() for words in _PASSING)


def _is_at_work(suite: Json) -> bool:
    """Every installed app gets a suite, which stays queued for ever if the app runs nothing."""
    is_actions = (suite["app"] or {}).get("slug") == "github-actions"
    return suite["status"] != "completed" and (is_actions or suite["latest_check_runs_count"] > 0)


def _run_check(run: Json) -> Check:
    """A run that was cancelled or awaits a person has judged nothing, and may be run again."""
    conclusion, output = run["conclusion"], run["output"]
    said = (output["title"], output["summary"], output["text"])
    report = report_of(conclusion or run["status"], *said, run["html_url"])
    if conclusion in _GREEN:
        return Check(run["name"], "passed", report)
    return Check(run["name"], "failed" if conclusion in _RED else "pending", report)
