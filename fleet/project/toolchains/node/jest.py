"""Per-test results from the JSON that jest and vitest write."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from fleet.domain.baseline import TestStatus
from fleet.project.results import Results, read_report

_STATUSES: dict[str, TestStatus] = {"passed": "passed", "failed": "failed"}


class _Assertion(BaseModel):
    ancestorTitles: list[str] = []
    title: str
    status: str
    failureMessages: list[str] | None = None


class _JestFile(BaseModel):
    name: str
    status: str
    message: str = ""
    assertionResults: list[_Assertion] = []


class _JestReport(BaseModel):
    testResults: list[_JestFile]


def read_jest(report: Path, root: Path, results: Results) -> None:
    try:
        files = _JestReport.model_validate_json(read_report(report)).testResults
    except ValidationError:
        return
    for file in files:
        path = file.name.removeprefix(f"{root}/")
        statuses = [_STATUSES.get(each.status, "skipped") for each in file.assertionResults]
        for each, status in zip(file.assertionResults, statuses, strict=True):
            name = "::".join([path, *filter(None, each.ancestorTitles), each.title])
            results.add(name, status, "\n".join(each.failureMessages or ()).split("\n    at ")[0])
        if file.status == "failed" and "failed" not in statuses:
            results.add(path, "failed", file.message)
