"""Runs a project's test command under the probes, and gathers what they saw."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fleet.domain.baseline import WHOLE_COMMAND
from fleet.project.line_coverage import (
    Lines,
    istanbul_lines,
    python_lines,
    v8_lines,
    without_main_block,
)
from fleet.project.python_environment import PROBES
from fleet.project.python_manifest import lists_package, requirement_files
from fleet.project.results import Fact, Results, junit_files, read_facts
from fleet.project.testrun import Case, Coverage, TestRun
from fleet.sandbox.process import Result

if TYPE_CHECKING:
    from fleet.project.project import Project

_PYTEST_FOUND_NONE = 5
_OWN_NODE_REPORTER = "must match the number of specified '--test-reporter-destination'"
_USES_PYTEST = re.compile(r"^\s*(import|from) pytest\b", re.MULTILINE)


def run_suite(project: "Project", command: str, cover: Sequence[str]) -> TestRun:
    """`cover` names the files whose lines are to be measured."""
    root, tracked = project.checkout.path, frozenset(project.checkout.files())
    for own_reporter in (False, True):
        folder = project.bench.folder("report")
        printed, started = Results(), folder.stat().st_mtime_ns
        result = project.run(
            command,
            env=_variables(project, command, folder, cover, own_reporter),
            writable=[folder],
            on_line=printed.read_line,
            timeout_s=project.bench.settings.limits.command_s.test,
        )
        if result.ok or _OWN_NODE_REPORTER not in result.output:
            break

    facts = read_facts(folder / "facts")
    runners = tuple(dict.fromkeys(fact.runner for fact in facts if fact.runner))
    results = Results()
    results.read_facts(facts)
    for report in sorted((*folder.glob("*.jest.json"), *folder.glob("*.vitest.json"))):
        results.read_jest(report, root)
    if not runners:
        for report in (folder / "junit.xml", *junit_files(root, started)):
            results.read_junit(report)
    cases = _with_exit_status(results.cases or ({} if runners else printed.cases), result, runners)
    lacks_pytest = "pytest" in runners and not _declares_pytest(project, tracked)
    return TestRun(
        command=command,
        cases={
            project.bench.scrub(test): Case(case.status, _plain(project, case.detail))
            for test, case in cases.items()
        },
        runners=runners,
        output=result.output,
        hung=result.hung,
        seconds=result.seconds,
        undeclared=("pytest",) if lacks_pytest and _needs_pytest(project, facts, cases) else (),
        own_modules=frozenset(part.partition(".")[0] for p in tracked for part in p.split("/")),
        coverage=_coverage(project, folder, facts, cover, tracked) if cover else Coverage(),
    )


def _variables(
    project: "Project", command: str, folder: Path, cover: Sequence[str], own_reporter: bool
) -> dict[str, str]:
    (folder / "facts").touch()
    reporters = [json.dumps(str(PROBES / "node_reporter.cjs"), ensure_ascii=False), "spec"]
    options = [
        f"--require={json.dumps(str(PROBES / 'preload.cjs'), ensure_ascii=False)}",
        *(f"--test-reporter={name} --test-reporter-destination=stdout" for name in reporters),
        *(["--test-reporter-destination=stdout"] if own_reporter else []),
    ]
    variables = {
        "FLEET_TEST_REPORT": str(folder / "facts"),
        "FLEET_TEST_ROOT": str(project.checkout.path),
        "FLEET_JUNIT": str(folder / "junit.xml"),
        "PYTHONPATH": str(project.python.plugin_folder),
    }
    if project.toolchain.language in ("node", None):
        variables["NODE_OPTIONS"] = " ".join(options)
    if "pytest" not in command:
        variables["FLEET_TEST_UNITTEST"] = "1"
    if cover:
        (folder / "watch").write_text(json.dumps(list(cover)))
        variables["FLEET_TEST_WATCH"] = str(folder / "watch")
        if project.toolchain.language == "node":
            variables["NODE_V8_COVERAGE"] = str(folder)
            variables["FLEET_TEST_VITEST_COVERAGE"] = str(project.vitest_coverage or "")
    return variables


def _with_exit_status(
    cases: dict[str, Case], result: Result, runners: Collection[str]
) -> dict[str, Case]:
    """The exit status counts as one more test, unless a failed test already explains it."""
    tail = result.output[-3000:]
    found_none = result.code == _PYTEST_FOUND_NONE and "pytest" in runners
    if result.hung or found_none:
        return cases
    if any(case.status == "failed" for case in cases.values()):
        return {
            test: Case("failed", tail) if case == Case("failed") else case
            for test, case in cases.items()
        }
    if result.ok:
        return cases | {WHOLE_COMMAND: Case("passed")}
    return cases | {WHOLE_COMMAND: Case("failed", f"{tail}\n(exit status {result.code})")}


def _plain(project: "Project", detail: str) -> str:
    return detail and project.bench.scrub(detail.replace(f"{project.checkout.path}/", ""))


def _declares_pytest(project: "Project", tracked: Collection[str]) -> bool:
    """The builder does not answer for a brief's install command that passes a manifest by."""
    manifests = ["pyproject.toml", *requirement_files(tracked)] if project.commands.install else []
    return project.declares("pytest") or any(
        lists_package(project.checkout.read(name) or "", "pytest") for name in manifests
    )


def _needs_pytest(project: "Project", facts: list[Fact], cases: Collection[str]) -> bool:
    """Tests that `python -m unittest` can run do not."""
    if any(fact.needs == "pytest" for fact in facts) or project.commands.test:
        return True
    files = {test.partition("::")[0] for test in cases} - {WHOLE_COMMAND}
    return any(_USES_PYTEST.search(project.checkout.read(file) or "") for file in files)


def _coverage(
    project: "Project",
    folder: Path,
    facts: list[Fact],
    cover: Sequence[str],
    tracked: Collection[str],
) -> Coverage:
    root = project.checkout.path
    sources = {path: project.checkout.read(path) or "" for path in cover}
    runners = {fact.runner for fact in facts}
    measured: dict[str, Lines] = {}
    if project.toolchain.language == "python":
        if not any(fact.traced for fact in facts):
            return Coverage()
        hits: dict[str | None, set[int]] = {}
        for fact in facts:
            hits.setdefault(fact.file, set()).add(fact.line)
        measured = {path: python_lines(text, hits.get(path, ())) for path, text in sources.items()}
    elif runners & {"jest", "vitest"}:
        for report in folder.glob("*.coverage/coverage-final.json"):
            for path, lines in istanbul_lines(report, root).items():
                measured[path] = without_main_block(sources.get(path, ""), lines)
    else:
        measured = v8_lines(folder, root, sources, tracked)
    is_partial = any(fact.untraced for fact in facts) or sum(fact.processes for fact in facts) > 0
    return Coverage(measured, is_partial)
