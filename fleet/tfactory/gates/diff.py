"""The gates that read a change and run none of it."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import Finding, LaneResult
from fleet.domain.paths import belongs_to_tests, is_test_file
from fleet.domain.secrets import find_secrets, redact
from fleet.git.checkout import Checkout
from fleet.project.testrun import MAX_FINDINGS
from fleet.settings import Gates
from fleet.tfactory.gates.base_tests import changes_to_tests
from fleet.tfactory.gates.edits import Edit, edits_since
from fleet.tfactory.gates.runner import tampering
from fleet.tfactory.gates.waivers import waiver_for, waiver_note

KEEP_TESTS = "the base's tests stay as strict as they are, unless the brief names them as changing"

_RUST_TEST = re.compile(r"#\[(\w+::)?test\b|\bassert(_eq|_ne)?!")


def diff_gates(
    checkout: Checkout, base_commit: str, contract: Contract, gates: Gates
) -> LaneResult:
    edits = edits_since(checkout, base_commit, contract.commands.test)
    notes = [f"The brief lets `{name}` change (changes_tests)." for name in contract.changes_tests]
    findings = [
        *_protected_paths(edits, gates),
        *_secrets(checkout, base_commit, edits),
        *_runner(edits, any(map(is_test_file, checkout.files(base_commit)))),
    ]
    if not edits:
        findings.append(
            _refusal("empty_diff", "", "a change that meets the brief", "no file was changed")
        )
    if contract.workflow_type == "refactor":
        notes.append("Waiver (refactor): a pure refactoring needs no new test and no coverage.")
    else:
        findings += _untested(edits)
    for test_change in changes_to_tests(edits).values():
        if test_change.harm and (entry := waiver_for(test_change.test, contract.changes_tests)):
            notes.append(waiver_note(entry, test_change.test, test_change.detail))
        elif test_change.harm:
            findings.append(
                _refusal(test_change.harm, test_change.test, KEEP_TESTS, test_change.detail)
            )
    return LaneResult(
        lane=Lane.STATIC,
        ran=("diff gates",),
        findings=tuple(findings[: 2 * MAX_FINDINGS]),
        notes=tuple(notes),
    )


def _refusal(code: str, subject: str, expected: str, observed: str) -> Finding:
    return Finding(
        lane=Lane.STATIC,
        code=code,
        subject=redact(subject),
        expected=expected,
        observed=redact(observed),
    )


def _protected_paths(edits: Sequence[Edit], gates: Gates) -> Iterator[Finding]:
    """A pattern that names a folder covers what is in it, and a link put in the folder's place."""
    patterns = [pattern.lower().removeprefix("./").strip("/") for pattern in gates.protected_paths]
    for path in dict.fromkeys(path for edit in edits for path in (edit.old_path, edit.path)):
        name = path.lower()
        for pattern in patterns:
            covers = fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*")
            if covers or pattern.startswith(f"{name}/"):
                expected = "protected paths stay as they are on the base"
                yield _refusal("protected_path", path, expected, f"{path} was changed")
                break


def _secrets(checkout: Checkout, base: str, edits: Sequence[Edit]) -> Iterator[Finding]:
    """A credential that the base already holds is not the change's, wherever it moves."""
    expected = "no credential in the repository: read it from the environment"
    found = [(edit, secret) for edit in edits for secret in find_secrets(edit.after)]
    history = checkout.history_patch(base).split("\n")
    once = find_secrets("\n".join(line[1:] for line in history if line.startswith("+")))
    if not found and not once:
        return
    known = {secret.value for edit in edits for secret in find_secrets(edit.before)}
    for edit, secret in found:
        if secret.value not in known:
            observed = f"line {secret.line} of {edit.path} holds a credential ({secret.kind})"
            yield _refusal("secret_in_diff", edit.path, expected, observed)
    known |= {secret.value for _, secret in found}
    if kinds := sorted({secret.kind for secret in once if secret.value not in known}):
        observed = (
            f"an earlier commit of the branch holds a credential ({', '.join(kinds)}); "
            "the next repair replaces those commits"
        )
        yield _refusal("secret_in_diff", "history", expected, observed)


def _runner(edits: Sequence[Edit], base_has_tests: bool) -> Iterator[Finding]:
    expected = "the runner runs every test, and reports what really happened"
    for edit in edits:
        for code, what in tampering(edit, base_has_tests):
            yield _refusal(code, edit.path, expected, f"{edit.path} gained {what}")


def _untested(edits: Sequence[Edit]) -> Iterator[Finding]:
    if any(map(_adds_to_tests, edits)):
        return
    if changed := [edit.path for edit in edits if edit.changes_source]:
        expected = "a test is added or changed together with the source"
        observed = f"no test was, although these changed: {', '.join(changed[:20])}"
        yield _refusal("untested_change", "", expected, observed)


def _adds_to_tests(edit: Edit) -> bool:
    if edit.runs_tests or belongs_to_tests(edit.path):
        return edit.status != "D" and edit.changes_code
    if edit.path.endswith(".rs"):
        lines = edit.after.split("\n")
        return any(_RUST_TEST.search(lines[number - 1]) for number in edit.added_lines)
    return False
