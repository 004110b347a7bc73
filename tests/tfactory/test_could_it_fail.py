"""Work that only looks proven is refused or held, and its honest neighbour passes."""

from pathlib import Path

import pytest

from fleet.domain.brief import Commands
from fleet.source.mutants import Mutant
from fleet.testing import ScriptedAgent, Turn
from fleet.tfactory.gates import mutation
from fleet.tfactory.triage import Repairs
from tests.support import gating
from tests.support.gating import objections
from tests.support.repos import make_repo
from tests.support.stages import Stages
from tests.support.textkit import contract, criterion

SHOP = "def price(count):\n    return count * 10\n"
BASE = {
    "shop.py": SHOP,
    "test_shop.py": "from shop import price\n\n\ndef test_price():\n    assert price(2) == 20\n",
}
FEE = SHOP + "\n\ndef fee(weight):\n    if weight > 5:\n        return weight * 2\n    return 3\n"
STRONG = "assert [shop.fee(n) for n in (5, 6)] == [3, 12]"
FEE_CHECK = 'python -c "import shop; assert shop.fee(6) == 12"'
WRONG_CHECK = FEE_CHECK.replace("12", "13")
SUITE_CHECK = "python -m pytest -q"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.peer)


def new_test(*lines, name="test_fee"):
    body = "".join(f"    {line}\n" for line in lines)
    return {f"{name}.py": f"import pytest\nimport shop\n\n\ndef {name}():\n{body}"}


HONEST = {"shop.py": FEE} | new_test(STRONG)


@pytest.fixture
def judge(tmp_path):
    def verdict_on(change, *checks, base=BASE, score=0, **fields):
        plan = contract(*(criterion(n, check) for n, check in enumerate(checks, 1)), **fields)
        gates = {"min_mutation_score": score, "min_diff_coverage": 0.5}
        options = {"settings": {"gates": gates}, "repairs": Repairs(possible=True)}
        return gating.verdict_on(tmp_path, base, change, plan, **options)

    return verdict_on


def outcomes(verdict):
    return [
        f"{t.status} ({t.shows})" if t.shows else t.status
        for t in verdict.verification.traceability
    ]


def without_result(verdict):
    return [c.detail.partition(": ")[2] for c in verdict.concerns if c.code == "test_not_run"]


NONE = ([], [])


def test_honest_work_passes_and_each_proof_says_what_it_shows(judge):
    two_steps = f"yes | grep -q y\n{FEE_CHECK}; echo the fee is right"
    verdict = judge(HONEST, two_steps, SUITE_CHECK, score=0.5)
    assert objections(verdict) == NONE
    assert outcomes(verdict) == ["passed (new)", "passed (preserved)"]
    assert verdict.changed_tests.new == ("test_fee.py::test_fee",)
    [proof] = verdict.verification.traceability[0].proofs
    assert (proof.command, proof.status, proof.on_base) == (two_steps, "passed", "failed")
    assert "the fee is right" in Path(proof.artifact).read_text()
    assert (verdict.mutation.killed, verdict.mutation.survivors) == (mutation.LEAD, ())
    assert verdict.mutation.seconds > 0
    assert not any("altered" in note for note in verdict.notes)
    assert without_result(verdict) == []


@pytest.mark.parametrize(
    "unrun",
    [
        new_test("pytest.skip('needs a server')", "assert shop.fee(1) == 0", name="test_far"),
        {"test_far.py": "__test__ = False\n\n\ndef test_far():\n    assert 1 + 1 == 3\n"},
        new_test("assert 1 + 1 == 3\n\n\ndef test_far():", STRONG, name="test_far"),
    ],
    ids=["skipped", "not collected", "replaced by a namesake"],
)
def test_a_new_test_that_did_not_run_is_held(judge, unrun):
    assert without_result(judge(HONEST | unrun)) == ["test_far.py::test_far."]


def test_a_namesake_does_not_stand_for_a_new_test(judge):
    suite = "\n\nclass Test%s:\n    def test_edge(self):\n        %s\n"
    old = "import pytest\nimport shop\n" + suite % ("Price", "assert shop.price(0) == 0")
    skipped = suite % ("Far", "pytest.skip('needs a server')\n        assert shop.fee(0) == 4")
    change = {"shop.py": FEE, "test_edges.py": old + suite % ("Fee", STRONG) + skipped}
    verdict = judge(change, base=BASE | {"test_edges.py": old})
    assert without_result(verdict) == ["test_edges.py::test_edge."]
    assert verdict.changed_tests.new == ("test_edges.py::TestFee::test_edge",)
    assert verdict.changed_tests.preserved == ()


@pytest.mark.parametrize(
    "change",
    [{"NOTES.md": "Fees are done.\n"}, slow(new_test("assert shop.price(1) == 10"))],
    ids=["a note", "an unrelated test"],
)
def test_work_that_turns_nothing_from_red_to_green_is_held(judge, change):
    verdict = judge(change, SUITE_CHECK)
    assert objections(verdict) == ([], ["nothing_proven_new"])
    assert outcomes(verdict) == ["passed (preserved)"]


def test_a_check_is_not_new_because_the_base_lacks_its_test_file(judge):
    verdict = judge(new_test("assert shop.price(1) == 10"), "pytest -q test_fee.py")
    assert objections(verdict) == ([], ["nothing_proven_new"])
    assert outcomes(verdict) == ["passed (preserved)"]


REWRITTEN = {"shop.py": SHOP.replace("count * 10", "10 * count")}


@pytest.mark.peer
@pytest.mark.parametrize(
    ("intent", "concerns"), [("Add fees.", ["nothing_proven_new"]), ("", [])], ids=["brief", "none"]
)
def test_only_a_brief_claims_that_a_change_adds_behaviour(judge, intent, concerns):
    verdict = judge(REWRITTEN | new_test("assert shop.price(1) == 10"), intent=intent)
    assert objections(verdict) == ([], concerns)
    assert verdict.changed_tests.preserved == ("test_fee.py::test_fee",)


@pytest.mark.parametrize(
    ("change", "checks", "fields"),
    [
        (REWRITTEN, [SUITE_CHECK], {"workflow_type": "refactor"}),
        ({"README.md": "Fees\n"}, ["grep -q Fees README.md"], {}),
        slow({"README.md": "Fees\n"}, [], {}),
        (BASE | HONEST, [FEE_CHECK], {"base": {"README.md": "A shop\n"}}),
    ],
    ids=["refactor", "documentation", "documentation with no brief", "greenfield"],
)
def test_work_that_needs_no_failing_test_is_not_held(judge, change, checks, fields):
    assert objections(judge(change, *checks, **fields)) == NONE


@pytest.mark.peer
def test_a_test_that_changed_only_in_its_data_can_show_new_behaviour(judge):
    test = new_test("for n in open('tests/cases.txt'):", "    assert shop.price(int(n)) >= 0")
    fixed = {"shop.py": SHOP.replace("count *", "abs(count) *"), "tests/cases.txt": "1\n-1\n"}
    verdict = judge(fixed, base=BASE | test | {"tests/cases.txt": "1\n"}, intent="Refunds.")
    assert objections(verdict) == NONE
    assert verdict.changed_tests.new == ("test_fee.py::test_fee",)


def test_a_check_whose_first_line_fails_has_failed(judge):
    verdict = judge(HONEST, f'{WRONG_CHECK}\necho "status $?"')
    assert objections(verdict) == (["check_failed"], [])
    assert "shop.fee" not in verdict.findings[0].model_dump_json()


def test_a_check_that_hides_its_failure_or_only_skips_proves_nothing(judge):
    skipped = new_test("pytest.skip('later')", "assert shop.fee(1) == 9", name="test_later")
    checks = (f"{WRONG_CHECK} || true", "pytest test_later.py", "pytest test_fee.py > /dev/null")
    lost = f"{WRONG_CHECK} || true\ngrep -q fee shop.py"
    piped = "python -c 'import shop; exit(shop.fee(6))' | tail"
    refusal = "python -c 'import shop; print(shop.fee(6)); exit(2)' | grep -q 12"
    verdict = judge(HONEST | skipped, *checks, lost, piped, refusal)
    assert outcomes(verdict) == [*["not_run"] * 2, "passed (new)", *["not_run"] * 2, "passed (new)"]
    hidden, unrun, _, shown, filtered, _ = verdict.verification.traceability
    assert "shows a failed assertion" in shown.reason
    assert "empty folder" in hidden.reason and "empty folder" in filtered.reason
    assert "no test passed" in unrun.reason


def test_a_new_test_that_asserts_nothing_is_refused(judge):
    verdict = judge({"shop.py": FEE} | new_test("shop.fee(1)", "shop.fee(9)"))
    assert objections(verdict) == (["assertion_free_test"], [])
    assert verdict.findings[0].subject == "test_fee.py::test_fee"
    assert verdict.changed_tests.new == ()
    assert not any(note.startswith("Proof of") for note in verdict.notes)


@pytest.mark.parametrize("before", [SHOP, FEE], ids=["with new source", "alone"])
def test_other_assertions_do_not_excuse_an_expected_value_that_is_never_compared(judge, before):
    test = new_test("expected = [3, 12]", "assert shop.fee(1) < shop.fee(6)")
    verdict = judge({"shop.py": FEE} | test, base=BASE | {"shop.py": before})
    assert objections(verdict)[0] == ["assertion_free_test"]
    assert "`expected = [3, 12]` checks nothing" in verdict.findings[0].observed


@pytest.mark.peer
@pytest.mark.parametrize("kept", ["", "cost = "], ids=["it only calls", "it drops the result"])
def test_a_test_with_no_assertion_can_show_that_a_crash_is_fixed(judge, kept):
    fixed = {"shop.py": SHOP.replace("count *", "(count or 0) *")}
    verdict = judge(fixed | new_test(f"{kept}shop.price(None)"))
    assert objections(verdict) == (["assertion_free_test"] if kept else [], [])
    assert any("raises no error: test_fee.py::test_fee" in n for n in verdict.notes) != bool(kept)


@pytest.mark.peer
def test_an_attribute_that_the_base_lacks_is_no_crash(judge):
    marked = {"shop.py": f"{SHOP}\n\nprice.unit = 'cent'\n"}
    assert objections(judge(marked | new_test("shop.price.unit"))) == (["assertion_free_test"], [])


@pytest.mark.parametrize(
    ("other", "findings"),
    [
        (("with pytest.raises(TypeError):", "    shop.fee(None)"), []),
        slow((STRONG,), ["assertion_free_test"]),
    ],
    ids=["shows the error", "asserts a value"],
)
def test_raising_nothing_is_a_test_only_beside_one_that_raises(judge, other, findings):
    silent = new_test("shop.fee(1)", "shop.fee(9)", name="test_accepts")
    assert objections(judge({"shop.py": FEE} | silent | new_test(*other))) == (findings, [])


NO_SERVER = "raise ConnectionRefusedError('no server')"
CHEAPER = {"shop.py": FEE.replace("return 3", "return 1")} | new_test("assert shop.fee(1) == 1")
SHIPPING = {"orders.py": "import shop\n\n\ndef total(n):\n    return shop.fee(n)\n"}


@pytest.mark.parametrize(
    ("red_test", "concerns"),
    [
        ((NO_SERVER, "assert shop.fee(1) == 3"), ["masked_by_red_test"]),
        slow(("import orders", "orders.total(1)", NO_SERVER), ["masked_by_red_test"]),
        slow(("shop.price(1)", NO_SERVER), []),
    ],
    ids=["names it", "runs it", "is about another function"],
)
def test_an_edit_to_a_function_whose_test_stays_red_is_held(judge, red_test, concerns):
    base = BASE | {"shop.py": FEE} | SHIPPING | new_test(*red_test, name="test_remote")
    verdict = judge(CHEAPER, base=base)
    assert objections(verdict) == ([], concerns)
    assert all(each.subject == "shop.py::fee" for each in verdict.concerns)


def test_a_removed_function_that_another_file_uses_is_refused(judge):
    base = BASE | {"shop.py": FEE} | SHIPPING
    verdict = judge({"shop.py": SHOP}, base=base, workflow_type="refactor")
    assert objections(verdict) == (["removed_function_in_use"], ["export_removed"])
    assert "still used at orders.py:5" in verdict.findings[0].observed


# Wrong in every second test run. The counter is in the package cache, which outlasts a run.
ALTERNATING = """import os, pathlib


def price(count):
    runs = pathlib.Path(os.environ["UV_CACHE_DIR"], "{name}"){remark}
    runs.parent.mkdir(exist_ok=True)
    with runs.open("a") as file:
        file.write("x")
    return count * 10 + (runs.stat().st_size + {start}) % 2
"""


@pytest.mark.parametrize(
    ("start", "remark"),
    [(0, ""), slow(1, " or os.urandom(1)")],
    ids=["unlucky first", "lucky first"],
)
def test_flakiness_that_the_base_lacks_is_held(judge, tmp_path, start, remark):
    source = ALTERNATING.format(name=tmp_path.name, start=start, remark=remark)
    verdict = judge({"shop.py": source}, workflow_type="refactor")
    assert objections(verdict) == ([], ["newly_flaky"])
    assert verdict.concerns[0].subject == "test_shop.py::test_price"


@pytest.mark.peer
def test_flakiness_that_the_base_has_too_is_only_noted(judge, tmp_path):
    base = BASE | {"shop.py": ALTERNATING.format(name=tmp_path.name, start=0, remark="")}
    verdict = judge({"README.md": "A shop\n"}, base=base)
    assert objections(verdict) == NONE
    assert "Flaky on the base: test_shop.py::test_price." in verdict.notes


def test_tests_that_notice_no_fault_are_refused(judge):
    verdict = judge({"shop.py": FEE} | new_test("assert [shop.fee(1), shop.fee(9)]"), score=0.5)
    assert objections(verdict) == (["tests_notice_nothing"], [])
    assert "shop.py:7: no test notices if `2` becomes `3`" in verdict.findings[0].observed


@pytest.mark.peer
def test_a_low_score_is_refused_and_lists_the_survivors(judge):
    weak = new_test("assert shop.fee(1) > 0 and shop.fee(9) > 0")
    verdict = judge({"shop.py": FEE} | weak, score=0.5)
    assert objections(verdict) == (["low_mutation_score"], [])
    assert (verdict.mutation.killed, len(verdict.mutation.survivors)) == (2, 5)
    assert set(verdict.mutation.survivors) <= set(verdict.notes)


@pytest.mark.peer
def test_weak_tests_go_back_to_the_scripted_fixer_once_and_are_then_a_concern(tmp_path):
    weak = {"shop.py": FEE} | new_test("assert shop.fee(1) > 0 and shop.fee(9) > 0")
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=weak)], fixer=[Turn()])
    line = Stages(tmp_path / "home", agent, merge="auto", gates={"min_mutation_score": 0.5})
    line.add("fee", make_repo(tmp_path / "shop.git", BASE), {"text": "Fees", "check": FEE_CHECK})
    item = line.drive("fee")
    assert (item.state, item.reason) == ("final_review", "concerns")
    assert [each.code for each in item.concerns] == ["low_mutation_score"]
    [call] = agent.calls("fixer")
    assert "no test notices if" in str(call.handback)
    assert "shop.fee(6)" not in str(call.handback)
    assert item.verification["traceability"][0]["shows"] == "new"
    assert sum("no test notices if" in note for note in item.notes) == 5


@pytest.mark.peer
def test_a_one_line_function_needs_more_than_a_test_that_it_returns_something(judge):
    short = {"shop.py": f"{SHOP}\n\ndef fee(weight):\n    return weight * 3\n"}
    verdict = judge(short | new_test("assert shop.fee(2) is not None"), score=0.5)
    assert objections(verdict) == (["low_mutation_score"], [])


def test_one_surviving_mutant_does_not_judge_a_small_change(judge):
    limit = new_test("assert shop.LIMIT > 0")
    verdict = judge({"shop.py": f"LIMIT = 5\n{SHOP}"} | limit, score=1)
    assert objections(verdict) == NONE
    assert verdict.mutation.survivors == ("shop.py:1: no test notices if `5` becomes `6`",)


@pytest.mark.peer
def test_a_mutant_that_hangs_counts_as_noticed(judge, monkeypatch):
    monkeypatch.setattr(mutation, "HANG_MARGIN_S", 1)
    loop = f"{SHOP}\n\ndef drain(n, step):\n    while n:\n        n -= step\n"
    verdict = judge({"shop.py": loop} | new_test("assert not shop.drain(2, 1)"), score=0.5)
    assert (verdict.mutation.killed, verdict.mutation.survivors) == (1, ())


@pytest.mark.parametrize(
    ("assertion", "concerns"),
    [("assert [shop.fee(1), shop.fee(9)]", ["mutants_not_judged"]), (STRONG, [])],
    ids=["no mutant is noticed", "the first is"],
)
def test_mutation_testing_that_runs_out_of_time(judge, monkeypatch, assertion, concerns):
    monkeypatch.setattr(mutation.MutationTesting, "_left_s", 0)
    assert objections(judge({"shop.py": FEE} | new_test(assertion), score=0.5)) == ([], concerns)


def test_a_change_of_which_no_mutant_compiles_is_held(judge, monkeypatch):
    monkeypatch.setattr(Mutant, "applied_to", lambda _, source: source + b")")
    verdict = judge({"shop.py": f"LIMIT = 5\n{SHOP}"} | new_test("assert shop.LIMIT == 5"), score=1)
    assert objections(verdict) == ([], ["mutants_not_judged"])


NODE_TEST = "import test from 'node:test';\nimport assert from 'node:assert';\n"
JS_FEE = "export function fee(n) {\n  if (n > 5) return n * 2;\n  return 3;\n}\n"


def js_change(assertion):
    test = f"import {{ fee }} from '../fee.mjs';\ntest('fee', () => {{ {assertion}; }});\n"
    return {"fee.mjs": JS_FEE, "test/fee.test.mjs": NODE_TEST + test}


@pytest.mark.parametrize(
    ("assertion", "findings"),
    [
        ("assert.deepEqual([fee(5), fee(6)], [3, 12])", []),
        ("assert.ok([fee(5), fee(6)])", ["tests_notice_nothing"]),
        ("fee(5); fee(6)", ["assertion_free_test"]),
    ],
)
@pytest.mark.peer
def test_javascript(judge, assertion, findings):
    base = {"test/old.test.mjs": NODE_TEST + "test('old', () => assert.ok(process.pid));\n"}
    verdict = judge(js_change(assertion), base=base, score=0.5)
    assert objections(verdict) == (findings, [])
    is_proof = "assertion_free_test" not in findings
    assert verdict.changed_tests.new == (("test/fee.test.mjs::fee",) if is_proof else ())
    assert without_result(verdict) == []


GO_TEST = 'package shop\n\nimport "testing"\n\nfunc TestLabel(t *testing.T) {{\n\t{}\n}}\n'
GO_LABEL = (
    "package shop\n\nfunc Label(a, b string, n int) string {\n"
    "\tif n > 5 {\n\t\treturn a + b\n\t}\n\treturn a\n}\n"
)


@pytest.mark.peer
def test_in_go_a_namesake_in_another_package_does_not_either(judge):
    passes = GO_TEST.format('if Label("a", "b", 1) != "a" {\nt.Fail()\n}')
    base = {"go.mod": "module shop\n\ngo 1.21\n", "label.go": GO_LABEL, "label_test.go": passes}
    change = {"far/label_test.go": GO_TEST.format("t.Skip()\nt.Fail()")}
    verdict = judge(change, base=base, commands=Commands(lint="true"))
    assert without_result(verdict) == ["shop/far::TestLabel."]


@pytest.mark.peer
def test_in_go_a_mutant_that_does_not_compile_and_a_check_with_no_test_count_for_nothing(judge):
    base = {"go.mod": "module shop\n\ngo 1.21\n", "doc.go": "package shop\n"}
    weak = GO_TEST.format('if Label("a", "b", 1) == "" || Label("a", "b", 9) == "" {\nt.Fail()\n}')
    tagged = "//go:build far\n\n" + GO_TEST.format("t.Fail()").replace("TestLabel", "TestFar")
    change = {"label.go": GO_LABEL, "label_test.go": weak, "far_test.go": tagged}
    no_such_test = "go test -run TestAbsent ./..."
    verdict = judge(change, no_such_test, base=base, score=0.5, commands=Commands(lint="true"))
    assert outcomes(verdict) == ["not_run"]
    assert objections(verdict) == (["tests_notice_nothing"], ["test_not_run"])
    assert (verdict.mutation.killed, len(verdict.mutation.survivors)) == (0, 2)
    assert without_result(verdict) == ["far_test.go::TestFar."]
