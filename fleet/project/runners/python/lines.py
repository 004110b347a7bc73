"""Which lines of a Python file ran, and in which tests, as coverage.py measured them."""

import contextlib
from collections.abc import Collection

from pydantic import BaseModel, ValidationError

from fleet.project.coverage_reports import Lines, read_coverage
from fleet.project.results import read_report
from fleet.project.runners.base import SuiteRun
from fleet.project.testrun import Coverage
from fleet.source import SourceFile, parse


class _Contexts(BaseModel):
    """Many lines are run by the same tests, so a line names one of the `groups` of `tests`."""

    tests: list[str]
    groups: list[list[int]]
    files: dict[str, dict[int, int]]


def python_coverage(run: SuiteRun) -> Coverage:
    """The report is written by the project's own Python, which can parse all of its syntax."""
    checkout = run.shell.folder.checkout
    if not any(fact.traced for fact in run.facts):
        return Coverage()
    variables = {n: value for n, value in run.variables.items() if n != "FLEET_TEST_REPORT"}
    argv = ["python", str(run.shell.python.plugin_folder / "fleet_coverage.py")]
    options = {"cwd": checkout.path, "writable": [run.reports], "tools": False, "quiet": True}
    run.shell.run(argv, env=variables, **options)
    measured = read_coverage([run.reports / "cobertura.xml"], run.cover, checkout.path)
    sources = {path: checkout.read(path) or "" for path in measured}
    has_gaps = any(fact.untraced for fact in run.facts) or sum(f.processes for f in run.facts) > 0
    return Coverage(
        {path: python_lines(sources[path], lines) for path, lines in measured.items()},
        has_gaps,
        _tests_by_line(run, sources),
    )


def python_lines(source: str, statements: Lines) -> Lines:
    """Each line of a statement shares its result. A function that starts a server is left out."""
    file = parse("source.py", source)
    starting = file.start_up_lines if file else frozenset()
    firsts = _first_lines(file, statements.keys())
    return {n: statements[first] for n, first in firsts.items() if first not in starting}


def _first_lines(file: SourceFile | None, statements: Collection[int]) -> dict[int, int]:
    starts = file.statement_starts.items() if file else ()
    return {n: n for n in statements} | {n: first for n, first in starts if first in statements}


def _tests_by_line(run: SuiteRun, sources: dict[str, str]) -> dict[str, dict[int, frozenset[str]]]:
    found: dict[str, dict[int, frozenset[str]]] = {}
    with contextlib.suppress(ValidationError, IndexError):
        told = _Contexts.model_validate_json(read_report(run.reports / "contexts.json"))
        tests = list(map(run.shell.executor.scrub, told.tests))
        groups = [frozenset(tests[number] for number in group) for group in told.groups]
        for path in sources.keys() & told.files.keys():
            own = told.files[path]
            firsts = _first_lines(parse(path, sources[path]), own.keys())
            found[path] = {line: groups[own[first]] for line, first in firsts.items()}
    return found
