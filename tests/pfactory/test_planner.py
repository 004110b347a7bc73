"""The planner is a scripted `command` agent; no model is involved."""

import json
import shlex
from datetime import UTC, datetime

import pytest

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.dispatcher import Dispatcher
from fleet.agents.prompts import render_prompt
from fleet.domain.contract import BuiltIn, Lane
from fleet.domain.failure import IntentUnclear
from fleet.git.checkout import Checkout
from fleet.intake.brief import Brief
from fleet.pfactory.planning import make_contract
from tests.support.repos import make_executor, make_repo

OWN = {"text": "Old slugs stay", "check": "secret-check"}
STORE = {"criteria": ["It keeps notes"], "service": True, "stores_data": True}


def writes(plan):
    return f'echo {shlex.quote(json.dumps(plan))} > "$FLEET_OUTBOX/plan.json"'


@pytest.fixture
def plan(tmp_path):
    """Returns the contract, and the number of turns that the planner took."""

    def run(script, answers=(), files=None, roles=("planner",), **fields):
        program = f'[ "$FLEET_ROLE" = probe ] && exit 0\nprompt=$(cat)\n{script}'
        provider = {
            "name": "p",
            "kind": "command",
            "command": ["sh", "-c", program],
            "roles": roles,
        }
        with make_executor(tmp_path, providers=[provider]) as executor:
            url = files and make_repo(tmp_path / "repo.git", files)
            checkout = Checkout.clone(executor, url, "main") if url else None
            accounts = MemoryAccounts(executor.settings.limits)
            brief = Brief(**{"title": "Slugs", "text": "Keep accented letters."} | fields)
            dispatcher, now = Dispatcher(executor, accounts), datetime.now(UTC)
            made = make_contract(
                executor, brief, checkout, dispatcher, base="main", answers=answers, now=now
            )
            assert not checkout or not (checkout.path / "stray").exists()
            return made, len(accounts.attempts)

    return run


def record(contract):
    return next(check for check in contract.readiness if check.check == "planner")


def test_it_adds_to_the_users_criteria_from_a_copy_of_the_base(plan):
    added = ["old slugs stay.", "é becomes e", {"text": "The page shows the slug"}]
    script = (
        'test -f slug.py && touch stray && echo "$prompt" | grep -q ruff && '
        f'! echo "$prompt" | grep -q secret-check && {writes({"criteria": added})}'
    )
    contract, turns = plan(script, criteria=[OWN], files={"slug.py": "", "ruff.toml": ""})
    assert [(c.text, c.source, c.lane, c.check) for c in contract.criteria] == [
        ("Old slugs stay", "brief", Lane.CHECK, "secret-check"),
        ("é becomes e", "planner", Lane.ACCEPTANCE, None),
        ("The page shows the slug", "planner", Lane.ACCEPTANCE, None),
    ]
    assert (contract.prose_verified, turns) == (True, 1)


def test_an_example_keeps_its_password_and_a_token_does_not_stay(plan):
    example, token = "It accepts redis://:pass1234@example.com", "ghp_" + "a1B2" * 9
    contract, _ = plan(writes({"criteria": [example, f"It refuses {token}"]}))
    assert [each.text for each in contract.criteria] == [example, "It refuses [redacted]"]


def test_a_printed_plan_counts(plan):
    contract, _ = plan("""printf 'Done.\\n```json\\n{"criteria": ["é becomes e"]}\\n```\\n'""")
    assert [(c.text, c.source) for c in contract.criteria] == [("é becomes e", "planner")]


def test_its_questions_stop_the_work_until_they_are_answered(plan):
    ask, tell = writes({"questions": ["Is ß ss?"]}), writes({"criteria": ["ß becomes ss"]})
    script = f'if echo "$prompt" | grep -q "Answer: Yes"; then {tell}; else {ask}; fi'
    with pytest.raises(IntentUnclear) as unclear:
        plan(script)
    assert unclear.value.questions == ("Is ß ss?",)
    contract, _ = plan(script, answers=[("Is ß ss?", "Yes")])
    assert contract.criteria[0].text == "ß becomes ss"
    assert contract.intent == "Keep accented letters.\n\nQuestion: Is ß ss?\nAnswer: Yes"


def test_a_rejected_plan_is_retried_with_the_reason(plan):
    cheat = writes({"criteria": [{"text": "é becomes e", "check": "true"}]})
    honest = writes({"criteria": ["é becomes e"]})
    contract, turns = plan(f'case "$prompt" in *"gives no check"*) {honest};; *) {cheat};; esac')
    assert (turns, contract.criteria[0].source, contract.criteria[0].check) == (2, "planner", None)


@pytest.mark.parametrize(
    ("script", "turns", "why"),
    [
        (writes({"criteria": ["é becomes e"], "waivers": []}), 3, "waivers"),
        (writes({"criteria": []}), 3, "neither criteria nor questions"),
        ('echo "{" > "$FLEET_OUTBOX/plan.json"', 3, "plan.json is not JSON"),
        ("echo All planned", 1, "gave no plan"),
    ],
)
def test_without_a_valid_plan_the_prose_is_the_criterion(plan, script, turns, why):
    contract, taken = plan(script)
    assert [(c.text, c.source) for c in contract.criteria] == [("Keep accented letters.", "prose")]
    assert (taken, record(contract).status) == (turns, "warn")
    assert why in record(contract).detail


def test_a_silent_planner_leaves_the_prose_unverified(plan):
    assert not plan("true", criteria=[OWN])[0].prose_verified


def test_it_declares_the_kind_of_a_brief_that_has_only_criteria(plan):
    contract, turns = plan(writes({"kind": "fix", "criteria": None}), text="", criteria=[OWN])
    assert (contract.kind, len(contract.criteria), turns) == ("fix", 1, 1)


def test_it_reads_an_issue_that_has_only_a_title(plan):
    issue = {"title": "slug() drops accented letters", "text": "", "issue": 7}
    assert plan(writes({"criteria": ["é becomes e"]}), **issue)[0].criteria[0].text == "é becomes e"
    with pytest.raises(IntentUnclear):
        plan("true", **issue)


@pytest.mark.parametrize(("roles", "added"), [(["planner"], 0), (["planner", "tester"], 1)])
def test_criteria_with_no_probe_are_added_only_for_a_tester(plan, roles, added):
    contract, _ = plan(writes(STORE), roles=roles)
    assert sum(c.source == "implicit" and c.needs_tester for c in contract.criteria) == added


def test_it_declares_a_service_and_the_criteria_that_need_a_browser(plan):
    declared = {
        "criteria": ["The button count is in /stats", {"text": "Links appear", "browser": True}],
        "service": True,
        "stores_data": True,
        "browser": ["AC-1"],
    }
    contract, _ = plan(
        writes(declared), roles=["planner", "tester"], text="A shortener.", criteria=["It is tidy"]
    )
    asked, owed = contract.criteria[:3], contract.criteria[3:]
    assert [each.lane for each in asked] == [Lane.BROWSER, Lane.ACCEPTANCE, Lane.BROWSER]
    assert {BuiltIn.STARTS, BuiltIn.HEALTH, BuiltIn.DEPLOYABLE} <= {each.probe for each in owed}
    assert "Stored data is still there after a restart" in [each.text for each in owed]
    assert contract.assumptions == []


def test_what_it_declares_no_service_has_no_ui_criteria(plan):
    declared = {"criteria": [{"text": "The button is named", "browser": True}], "service": False}
    contract, _ = plan(writes(declared), text="A REST API description, as a web page.")
    assert (contract.service, [each.lane for each in contract.criteria]) == (
        None,
        [Lane.ACCEPTANCE],
    )


def test_it_cannot_talk_away_a_service_that_the_author_declared(plan):
    catalog = [{"kind": "Component", "metadata": {"name": "a"}, "spec": {"type": "service"}}]
    contract, _ = plan(writes({"criteria": ["It counts"], "service": False}), catalog=catalog)
    assert BuiltIn.HEALTH in [each.probe for each in contract.criteria]


def test_builder_and_tester_are_told_the_same_names(plan, tmp_path):
    contract, _ = plan(writes({"criteria": ["It counts"], "names": ['button "Count up"']}))
    for role in ("coder", "tester"):
        assert '- button "Count up"' in render_prompt(role, contract, outbox=tmp_path)


def test_its_foresight_waives_nothing(plan):
    foreseen = {"refactor": True, "changes_tests": ["test_a"], "changes_protected": [".ci/run"]}
    contract, _ = plan(writes({"criteria": ["It still counts"], "reason": "Moved.", **foreseen}))
    assert contract.foresight.as_json() == foreseen | {"reason": "Moved."}
    assert (contract.workflow_type, contract.changes_tests) == ("feature", ())
