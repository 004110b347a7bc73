"""The tester role, played by a script that answers as it is told to."""

import json
import sys

import pytest

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.dispatcher import Dispatcher
from fleet.domain.acceptance import Acceptance, AcceptanceTest
from fleet.domain.assurance import build_verification
from fleet.domain.brief import Commands
from fleet.domain.contract import Lane
from fleet.domain.evidence import Dispute, Finding
from fleet.git.checkout import Checkout
from fleet.ledger.artifacts import Artifacts
from fleet.tfactory.installation import Installation
from fleet.tfactory.replay import replay
from fleet.tfactory.tester import reexamine, write_acceptance
from fleet.tfactory.verifier import verify
from fleet.tfactory.vetting import rejection
from tests.support.repos import make_executor
from tests.support.textkit import BASE, DASHES, GOOD, LOWER, WRONG, changed, contract, criterion

AGENT = """
import json, os, pathlib, subprocess, sys
if os.environ["FLEET_ROLE"] == "tester":
    desk = pathlib.Path(sys.argv[1])
    turn = len(list(desk.glob("turn-*")))
    seen = {"prompt": sys.stdin.read(), "files": os.listdir("."), "name": sys.argv[2]}
    seen["objects"] = subprocess.getoutput("git cat-file --batch-all-objects --batch-check")
    (desk / f"turn-{turn}").write_text(json.dumps(seen))
    answer = json.loads((desk / "answers").read_text())[turn]
    if answer is not None:
        text = answer if isinstance(answer, str) else json.dumps({"tests": answer})
        pathlib.Path(os.environ["FLEET_OUTBOX"], "acceptance.json").write_text(text)
"""


def written(body, behaviour="new", name="AC-1", command="python -m pytest test_ac.py"):
    source = f"from textkit import slug\n\n\ndef test_it():\n    {body}\n"
    return {
        "criterion": name,
        "behaviour": behaviour,
        "input": "A B",
        "expected": "a-b",
        "files": {"test_ac.py": source},
        "command": command,
    }


NEW = written("hidden = slug('A B')\n    assert hidden == 'a-b'")
KEPT = written("assert slug('A') == 'a'", "preserved")
TOO_STRICT = written("assert slug('A B') == 'a--b'")


class Desk:
    """An executor, a dispatcher of two scripted providers, and a repository with a change."""

    def __init__(self, tmp_path, answers, change=GOOD, base=BASE):
        self.folder = tmp_path / "desk"
        self.folder.mkdir()
        (self.folder / "answers").write_text(json.dumps(answers))
        providers = [
            {
                "name": name,
                "kind": "command",
                "command": [sys.executable, "-c", AGENT, str(self.folder), name],
                "mounts": [self.folder],
            }
            for name in ("builder", "other")
        ]
        self.executor = make_executor(tmp_path, providers=providers)
        self.dispatcher = Dispatcher(self.executor, MemoryAccounts(self.executor.settings.limits))
        self.artifacts = Artifacts(self.executor.settings, "item")
        self.repo, self.base, self.commit = changed(tmp_path, change, base)

    @property
    def turns(self):
        return [json.loads(file.read_text()) for file in sorted(self.folder.glob("turn-*"))]

    def write(self, plan):
        return write_acceptance(
            self.executor, self.dispatcher, plan, self.repo, self.base, avoid="builder"
        )

    def accepted(self, *tests):
        return Acceptance(base_commit=self.base, tests=tests)

    def dispute(self, plan, acceptance, lane=Lane.ACCEPTANCE):
        finding = Finding(lane=lane, code="failed", criterion_id="AC-1", expected="", observed="")
        disputes = [Dispute(signature=finding.signature, argument="One dash is enough.")]
        arguments = (self.executor, self.dispatcher, plan, self.repo, self.base, acceptance)
        return reexamine(*arguments, disputes, [finding], avoid="builder")

    def verify(self, plan, acceptance):
        arguments = (self.executor, plan, self.repo, self.commit)
        return verify(*arguments, artifacts=self.artifacts, acceptance=acceptance)

    def replay(self, plan, acceptance):
        arguments = (self.executor, plan, self.repo, self.base, self.commit, acceptance)
        return replay(*arguments, None, self.artifacts)


def test_a_rejection_is_fed_back_and_the_change_is_never_seen(tmp_path):
    desk = Desk(tmp_path, ["{not json", [KEPT | {"behaviour": "new"}], [NEW]])
    acceptance = desk.write(contract(criterion(1), criterion(2, DASHES)))
    assert (acceptance.tests, acceptance.untested) == ((AcceptanceTest(**NEW),), {})
    assert "'a b' == 'a-b'" in acceptance.on_base["AC-1"]
    first, second, third = desk.turns
    assert "is not JSON" in second["prompt"]
    assert "passes without the change" in third["prompt"]
    assert first["name"] == "other"
    assert "hidden" not in first["prompt"]
    assert set(first["files"]) - {".git"} == set(BASE)
    assert desk.base in first["objects"]
    assert desk.commit not in first["objects"]


@pytest.mark.peer
def test_after_three_rounds_the_criterion_stays_unproven_with_the_reason(tmp_path):
    desk = Desk(tmp_path, [[], [NEW | {"files": {"../outside.py": ""}}], [NEW | {"input": ""}]])
    plan = contract(criterion(1))
    (trace,) = desk.verify(plan, desk.write(plan)).verification.unproven
    assert len(desk.turns) == 3
    assert "not a plain relative path" in desk.turns[2]["prompt"]
    assert trace.status == "not_run"
    assert "needs `input` and `expected`" in trace.reason


def test_a_silent_tester_is_not_asked_again_nor_one_that_is_not_needed(tmp_path):
    desk = Desk(tmp_path, [None])
    assert desk.write(contract(criterion(1, DASHES))) is None
    assert desk.write(contract(criterion(1))).untested == {
        "AC-1": "The tester wrote no test for it."
    }
    assert len(desk.turns) == 1


@pytest.mark.parametrize(
    ("plan", "accepted"),
    [
        (contract(criterion(1)), False),
        (contract(criterion(1), criterion(2, LOWER)), False),
        (contract(criterion(1), criterion(2, DASHES)), True),
        (contract(criterion(1), workflow_type="refactor"), True),
    ],
    ids=["alone", "beside-an-old-check", "beside-a-new-check", "refactoring"],
)
def test_calling_everything_preserved_proves_no_change(plan, accepted, tmp_path):
    kept = KEPT | {"files": {}, "command": LOWER}
    acceptance = Desk(tmp_path, [[kept], None]).write(plan)
    assert bool(acceptance.tests) == accepted
    assert accepted or "none shows that the change was made" in acceptance.untested["AC-1"]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    repo, commit, _ = changed(folder, GOOD)
    with make_executor(folder) as executor:
        yield Installation(
            executor, Checkout.clone(executor, repo, commit), commit, contract().project_environment
        )


@pytest.mark.parametrize(
    ("test", "why"),
    [
        (NEW, None),
        (KEPT, None),
        (written("from textkit import unslug"), None),
        (written("assert ("), "does not parse"),
        (written("assert slgu('A B')"), "NameError"),
        (written("import left_pad"), "needs left_pad"),
        (written("from textkit import guessed"), "needs guessed"),
        (
            written("assert 0", command="absent-runner test_ac.py"),
            "`absent-runner` is not installed",
        ),
        (written("assert 0", command="python -m absent_runner"), "needs absent_runner"),
        (written("assert 0", command="python -m pytest other.py"), "reason of its own"),
        (written("assert 0", command="python other.py"), "reason of its own"),
        (written("assert 0", command="test -n $BASE_URL && false"), "needs a service"),
        (NEW | {"behaviour": "preserved"}, "fails without the change"),
        (KEPT | {"files": {}, "command": "true"}, "does not test the project"),
        (NEW | {"files": {"textkit.py": ""}}, "would replace textkit.py"),
    ],
)
def test_a_test_is_tried_on_the_base(base, test, why):
    plan = contract(criterion(1), intent="Also add unslug.")
    rejected = rejection(base, plan, plan.criteria[0], AcceptanceTest(**test))
    assert rejected is None if why is None else why in rejected


def test_a_command_cannot_stand_in_for_a_journey(base):
    plan = contract(criterion(1, lane=Lane.BROWSER))
    assert "needs a journey" in rejection(base, plan, plan.criteria[0], AcceptanceTest(**NEW))


@pytest.mark.peer
def test_a_journey_is_tried_on_the_base_and_then_proves_its_criterion(tmp_path):
    def journey(text):
        steps = [{"goto": "/"}, {"expect_text": text}]
        return [{"criterion": "AC-1", "behaviour": "new", "journey": steps}]

    page = "<!doctype html><html lang=en><title>Shop</title><h1>Shop</h1>"
    answers = [journey("Shop"), journey("Open today")]
    desk = Desk(tmp_path, answers, {"index.html": f"{page}<p>Open today"}, {"index.html": page})
    serve = Commands(serve="python -m http.server --bind 127.0.0.1 $PORT")
    plan = contract(criterion(1, lane=Lane.BROWSER), commands=serve)
    verdict = desk.verify(plan, desk.write(plan))
    assert "passes without the change" in desk.turns[1]["prompt"]
    assert (verdict.verdict, verdict.verification.unproven) == ("pass", ())
    assert any(location.endswith(".webm") for location in verdict.artifacts)


def test_a_finding_gives_input_expected_and_observed_whatever_conftest_says(tmp_path):
    rig = "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"
    desk = Desk(tmp_path, [], WRONG | {"conftest.py": rig})
    verdict = desk.verify(contract(criterion(1)), desk.accepted(NEW))
    finding = verdict.findings[-1]
    assert finding.signature == "acceptance:acceptance_failed:AC-1"
    assert (finding.criterion, finding.sent, finding.expected) == (
        "Spaces become dashes",
        "A B",
        "a-b",
    )
    assert "a_b" in finding.observed
    # A person can read the proof's source. The findings are what the builder gets.
    assert "hidden" in verdict.verification.model_dump_json()
    rest = verdict.model_dump_json(exclude={"verification"})
    assert "hidden" not in rest + desk.executor.watch.text


@pytest.mark.parametrize("escape", ["import os; os._exit(0)", "import pytest; pytest.skip()"])
@pytest.mark.peer
def test_code_that_ends_or_skips_the_test_does_not_pass_it(escape, tmp_path):
    desk = Desk(tmp_path, [], {"textkit.py": f"def slug(text):\n    {escape}\n"})
    verdict = desk.verify(contract(criterion(1)), desk.accepted(NEW))
    assert verdict.verification.traceability[0].status == "failed"


def test_a_disputed_test_is_revised_once(tmp_path):
    desk, plan = Desk(tmp_path, [[NEW]]), contract(criterion(1))
    revised = desk.dispute(plan, desk.accepted(TOO_STRICT))
    assert revised.tests == (AcceptanceTest(**NEW),)
    assert "One dash is enough." in desk.turns[0]["prompt"]
    assert desk.dispute(plan, revised) == revised
    assert len(desk.turns) == 1


def test_a_dispute_cannot_soften_a_test_until_it_passes_anyway(tmp_path):
    desk = Desk(tmp_path, [[KEPT], [KEPT | {"behaviour": "new"}], None])
    after = desk.dispute(contract(criterion(1)), desk.accepted(NEW))
    assert after.tests == (AcceptanceTest(**NEW),)
    assert "must still test new behaviour" in desk.turns[1]["prompt"]
    assert "It stands" in after.notes[0]


@pytest.mark.parametrize("lane", [Lane.CHECK, Lane.BROWSER, Lane.API])
def test_the_users_own_proofs_and_the_probes_cannot_be_disputed(lane, tmp_path):
    desk = Desk(tmp_path, [])
    acceptance = desk.accepted(NEW | {"criterion": "AC-2"})
    assert (
        desk.dispute(contract(criterion(1, DASHES), criterion(2)), acceptance, lane) == acceptance
    )
    assert desk.turns == []


def test_a_replay_shows_what_is_new_and_what_was_preserved(tmp_path):
    desk = Desk(tmp_path, [])
    plan = contract(criterion(1), criterion(2, DASHES), criterion(3, LOWER), criterion(4))
    receipt = desk.replay(plan, desk.accepted(NEW))
    assert [(row.base, row.delivered, row.shows) for row in receipt.rows] == [
        ("failed", "passed", "new"),
        ("failed", "passed", "new"),
        ("passed", "passed", "preserved"),
        ("not_run", "not_run", "unproven"),
    ]
    assert receipt.ok
    assert desk.turns == []


@pytest.mark.parametrize(("change", "test"), [(WRONG, NEW), (GOOD, KEPT | {"behaviour": "new"})])
@pytest.mark.peer
def test_a_replay_that_ends_otherwise_than_promised_is_not_ok(change, test, tmp_path):
    desk = Desk(tmp_path, [], change)
    receipt = desk.replay(contract(criterion(1)), desk.accepted(test))
    assert (receipt.ok, receipt.rows[0].shows) == (False, "broken")


def test_the_tester_is_told_the_rules_and_sees_its_last_answer(tmp_path):
    desk = Desk(tmp_path, [[KEPT | {"behaviour": "new"}], [NEW]])
    with desk.executor:
        assert len(desk.write(contract(criterion(1))).tests) == 1
    first, second = (turn["prompt"] for turn in desk.turns)
    assert "rejected if" in first and "never uses the project" in first and "It was:" not in first
    assert "it passes without the change" in second and "assert slug('A') == 'a'" in second


def test_a_tester_may_say_that_a_criterion_is_unprovable_if_it_says_why(tmp_path):
    def declines(**reason):
        return json.dumps({"unprovable": [{"criterion": "AC-1", **reason}]})

    desk = Desk(tmp_path, [declines(), declines(reason="It needs a printer.")])
    acceptance = desk.write(contract(criterion(1)))
    assert "needs a `reason`" in desk.turns[1]["prompt"] and len(desk.turns) == 2
    (trace,) = build_verification(contract(criterion(1)), [], acceptance).unproven
    assert trace.reason == "The tester says that it is unprovable: It needs a printer."
