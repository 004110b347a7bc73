"""What GitHub's checks say about a commit, from the Checks API or else from workflow runs."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from fleet.domain.document import Json
from fleet.forge.api import ForgeRefused, unless_forbidden
from fleet.forge.records import Check, report_of

Listed = Callable[..., Iterator[Json]]

_GREEN = ("success", "neutral", "skipped")
_RED = ("failure", "timed_out", "startup_failure")


def read_checks(listed: Listed, commit: str) -> list[Check]:
    try:
        return _from_check_runs(listed, commit)
    except ForgeRefused as refusal:
        if refusal.status != 403:
            raise
        # A fine-grained token cannot be given the right to read checks.
        return _from_workflow_runs(listed, commit)


def _from_check_runs(listed: Listed, commit: str) -> list[Check]:
    """A job that needs another has no run until that one ends, so open suites count too.

    Suites are read first: one that has completed by then has all its runs.
    """
    suites = [
        Check(f"{(suite['app'] or {}).get('name', 'a')} check suite", "pending")
        for suite in listed(f"/commits/{commit}/check-suites", "check_suites")
        if _is_at_work(suite)
    ]
    runs = list(listed(f"/commits/{commit}/check-runs", "check_runs", filter="latest"))
    workflows: dict[int, int] = {}
    if max(Counter(run["name"] for run in runs).values(), default=0) > 1:
        started = unless_forbidden(lambda: _workflow_runs(listed, commit)) or ()
        workflows = {run.get("check_suite_id", 0): run["workflow_id"] for run in started}

    def identity(run: Json) -> Hashable:
        """Two workflows may each have a job of one name. A suite of unknown workflow is its own."""
        app, suite = run["app"] or {}, (run["check_suite"] or {}).get("id", 0)
        workflow = workflows.get(suite, f"suite {suite}") if _is_actions(app) else None
        return app.get("id"), workflow, run["name"]

    return [*map(_check, _newest(runs, identity)), *suites]


def _from_workflow_runs(listed: Listed, commit: str) -> list[Check]:
    checks = []
    for run in _newest(_workflow_runs(listed, commit), lambda run: run["workflow_id"]):
        jobs = [_check(job) for job in listed(f"/actions/runs/{run['id']}/jobs", "jobs")]
        whole = _check(run | {"name": f"{run.get('name') or run['path']} workflow"})
        # A run with an invalid file fails with no job, and one passes despite an optional job.
        if whole.state == "passed":
            jobs = [job._replace(state="passed") for job in jobs]
        elif all(job.state != whole.state for job in jobs):
            jobs.append(whole._replace(job=None))
        checks += jobs
    return checks


def _workflow_runs(listed: Listed, commit: str) -> list[Json]:
    return list(listed("/actions/runs", "workflow_runs", head_sha=commit))


def _newest(runs: list[Json], identity: Callable[[Json], Hashable]) -> list[Json]:
    """`filter=latest` keeps one run for each suite, and a commit can have many suites.

    A cancelled run judged nothing, so it replaces no other.
    """
    ordered = sorted(runs, key=lambda run: (run["conclusion"] != "cancelled", run["id"]))
    return list({identity(run): run for run in ordered}.values())


def _is_actions(app: Json) -> bool:
    return app.get("slug") == "github-actions"


def _is_at_work(suite: Json) -> bool:
    """Every installed app gets a suite, which stays queued for ever if the app runs nothing."""
    has_work = _is_actions(suite["app"] or {}) or suite["latest_check_runs_count"] > 0
    return suite["status"] != "completed" and bool(has_work)


def _check(run: Json) -> Check:
    """A run that was cancelled or awaits a person has judged nothing, and may be run again."""
    conclusion, output = run["conclusion"], run.get("output", {})
    said = (output.get(part) for part in ("title", "summary", "text"))
    report = report_of(conclusion or run["status"], *said, run["html_url"])
    if conclusion in _GREEN:
        return Check(run["name"], "passed", report)
    return Check(run["name"], "failed" if conclusion in _RED else "pending", report, run["id"])
