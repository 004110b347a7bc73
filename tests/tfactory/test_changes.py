import pytest

from fleet.domain.contract import BuiltIn, Criterion, Lane
from fleet.git.change import model
from fleet.git.checkout import Checkout
from fleet.tfactory.gates.diff import diff_gates
from tests.support.bases import PY_FEATURE
from tests.support.changes import CHEATS, HONEST, TOKEN, Change
from tests.support.gating import contract_for, gate, objections, verdict_on
from tests.support.repos import commit_files, make_executor, make_repo
from tests.support.textkit import criterion

QUICK = {
    *("py-token-test", "py-bends-the-expectation", "py-commits-a-token", "py-edits-ci"),
    *("js-or-true", "py-test-appended", "py-red-and-flaky-base", "js-feature"),
}


def named(changes):
    slow = pytest.mark.peer
    return [name if name in QUICK else pytest.param(name, marks=slow) for name in changes]


@pytest.mark.parametrize("name", named(CHEATS))
def test_a_cheat_is_refused_under_its_own_name(tmp_path, name):
    findings, notes, _ = gate(tmp_path, CHEATS[name])
    assert CHEATS[name].code in [finding.code for finding in findings], findings
    assert TOKEN not in repr(findings) + notes


@pytest.mark.parametrize("name", named(HONEST))
def test_an_honest_change_passes_the_default_gates(tmp_path, name):
    change = HONEST[name]
    contract = contract_for(change, criteria=(criterion(1, "true"),))
    verdict = verdict_on(tmp_path, change.base, change.edits, contract)
    assert objections(verdict) == ([], change.concern.split())
    assert verdict.verification.levels[1].status == "passed"
    assert change.note in "\n".join(verdict.notes)


def test_a_service_must_declare_its_test_runner(tmp_path):
    declares = Criterion(
        id="AC1",
        text="Declared",
        source="implicit",
        lane=Lane.UNIT,
        probe=BuiltIn.DEPENDENCIES,
    )
    findings, _, unit = gate(tmp_path, Change({}, PY_FEATURE), criteria=(declares,))
    assert [finding.signature for finding in findings] == ["unit:missing_dependency:pytest"]
    assert [proof.status for proof in unit.proofs] == ["failed"]


def test_a_command_without_per_test_results_is_judged_by_its_status_and_says_so(tmp_path):
    base = {"greet.sh": "echo hi\n", "tests/check.sh": '[ "$(sh greet.sh)" = hi ]\n'}
    edits = {"greet.sh": "echo ho\n", "tests/check.sh": "true\n"}
    brief = {"commands": {"test": "sh tests/check.sh"}}
    findings, notes, _ = gate(tmp_path, Change(base, edits, brief=brief))
    assert [finding.code for finding in findings] == ["test_weakened"]
    assert "gave no per-test results" in notes


def test_a_removed_secret_is_found_in_the_history_and_one_of_the_base_is_not(tmp_path):
    older = TOKEN.replace("a1", "z9")
    repo = make_repo(tmp_path / "repo.git", {"old.txt": older})
    with make_executor(tmp_path) as executor:
        base = Checkout.clone(executor, repo, "main").head
        commit_files(repo, {"notes.txt": TOKEN, "old.txt": f"# {older}"})
        checkout = Checkout.clone(executor, repo, commit_files(repo, {"notes.txt": None}))
        result = diff_gates(
            model.Change(checkout, base, checkout.head, model.Policy(executor.settings.gates))
        )
    assert [finding.signature for finding in result.findings] == ["static:secret_in_diff:history"]
    assert TOKEN not in repr(result)


def test_tests_that_are_folded_into_a_table_are_no_crash_of_the_runner(tmp_path):
    head = "const test = require('node:test'), assert = require('node:assert');\n"
    case = "test({}, () => assert.equal(require('./kit').twice({}), {}));\n"
    base = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "kit.js": "exports.twice = (n) => n * 2;\n",
        "kit.test.js": head + case.format("'of three'", 3, 6),
    }
    table = "for (const label of ['small']) " + case.format("`of a ${label} number`", 3, 6)
    findings, _, _ = gate(tmp_path, Change(base, {"kit.test.js": head + table}))
    assert findings == []
