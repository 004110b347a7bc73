"""Finds new tests that check nothing about the changed code, and new checks that cannot fail."""

import re
from collections.abc import Mapping

from fleet.domain.evidence import Finding, LaneResult
from fleet.git.change.model import refusal
from fleet.project.baseline import listed
from fleet.project.testrun import Case
from fleet.source.assertions import DefinedTest, asserting_helpers
from fleet.source.nodes import line, text, walk
from fleet.tfactory.changed_code import ChangedCode
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result

_EXPECTED = "each new test asserts what the code returns or does"
_CAN_FAIL = "each comparison and expected value in a test is part of an assertion that can fail"
# How a test fails on the base when it only calls something that is not there yet.
_NOT_THERE_YET = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|NotImplementedError|ReferenceError|not implemented"
    r"|(module|type object) .* has no attribute|object has no attribute '(?P<name>\w+)'"
    r"|unexpected keyword argument|positional argument|is not a (function|constructor)"
    r"|Cannot find module|does not provide an export",
    re.IGNORECASE,
)


def run(context: Context) -> LaneResult:
    return result(*assertion_free(context.code, context.own_tests_on_base.cases))


def assertion_free(
    code: ChangedCode, on_base: Mapping[str, Case]
) -> tuple[list[Finding], list[str]]:
    """Findings and notes. `on_base` holds the results of the change's tests on the base's code.

    A test with no assertion is only noted if it had none before, if it shows that a crash is
    fixed, or if other new tests show when the functions that it calls do raise an error.
    One that keeps a result and never looks at it was meant to show more than that.
    """
    subjects = {each.function.called_as for each in code.functions}
    silent = _silent(code, subjects) if code.source_edits else []
    raising = [test for test in code.tests if test.expects_error]
    checked = {name for test in raising for name in test.names}
    findings, noted = [], []
    for test in code.tests:
        subject = test.label
        if vacuous := _added_vacuous(code, test):
            findings.append(refusal("assertion_free_test", subject, _CAN_FAIL, vacuous))
        elif test in silent:
            unchecked = sorted((test.names & subjects) - checked)
            is_twin = bool(test.names & checked & subjects) and not unchecked
            is_meant = is_twin or _fixes_crash(code, test, on_base, subjects)
            if not (_was_silent(code, test) or (is_meant and not test.drops_a_result)):
                calls = f"calls {', '.join(unchecked)} and " if unchecked else ""
                observed = f"{test.file.path}:{test.lines.start}: it {calls}asserts nothing"
                findings.append(refusal("assertion_free_test", subject, _EXPECTED, observed))
            else:
                noted.append(subject)
    return findings, listed("These tests show only that the code raises no error", noted)


def _silent(code: ChangedCode, subjects: set[str]) -> list[DefinedTest]:
    """The change's tests that assert nothing, not even through a helper in another file."""
    silent = [test for test in code.tests if not test.asserts(subjects)]
    names = {name for test in silent for name in test.names}
    files = filter(None, map(code.at_head, code.files_naming(names, tests_only=True)))
    helpers = [h for file in files for h in asserting_helpers(file) if h.name not in subjects]
    return [test for test in silent if not any(map(test.may_call, helpers))]


def _added_vacuous(code: ChangedCode, test: DefinedTest) -> str:
    edit = next(each for each in code.test_edits if each.path == test.file.path)
    for node in test.vacuous:
        if line(node) in edit.added_lines:
            place = f"{edit.path}:{line(node)}"
            return f"{place}: `{text(node)[:200]}` checks nothing. Assert on it, or remove it"
    return ""


def _was_silent(code: ChangedCode, test: DefinedTest) -> bool:
    """Whether the base has this test too, with no assertion, as a smoke test may be."""
    before = code.on_base(test) or code.moved_here(test)
    return before is not None and not before.asserts(())


def _fixes_crash(
    code: ChangedCode, test: DefinedTest, on_base: Mapping[str, Case], subjects: set[str]
) -> bool:
    added = {
        text(node)
        for edit in code.source_edits
        if (file := code.at_head(edit.path))
        for node in walk(file.root)
        if "identifier" in node.type and text(node) not in edit.before
    }
    for test_id in code.ids_of([test], on_base):
        case = on_base[test_id]
        missing = _NOT_THERE_YET.search(case.detail)
        was_missing = missing is not None and missing["name"] in (None, *subjects, *added)
        if case.status in ("failed", "unfinished") and not was_missing:
            return True
    return False


GATE = Gate(
    "assertions",
    Phase.COMPARE,
    run,
    (
        Code(
            "assertion_free_test",
            "refuse",
            "a test asserts nothing, or gains a check that cannot fail or an unused expected value",
        ),
    ),
)
