import json
import re

import pytest

from fleet.agents.prompts import TEMPLATES, render_prompt
from fleet.domain.attempt import ROLES
from fleet.domain.brief import Step
from fleet.domain.contract import Lane, Service
from fleet.domain.evidence import Finding, Handback
from tests.support.textkit import contract, criterion

WORD_BUDGET = 400


def wording(name):
    """A template's own words, with every branch taken and what it includes."""
    text = (TEMPLATES / name).read_text()
    text = re.sub(r'{% include "(.+?)" %}', lambda found: wording(found[1]), text)
    return re.sub(r"{%.*?%}|{{.*?}}", "", text)


@pytest.mark.parametrize("role", ROLES)
def test_a_prompt_keeps_to_the_word_budget(role):
    assert sum(any(map(str.isalpha, w)) for w in wording(f"{role}.md").split()) <= WORD_BUDGET


@pytest.mark.parametrize("role", ROLES)
def test_no_role_sees_a_check_and_the_brief_stays_text(role, tmp_path):
    plan = contract(criterion(1, check="secret-check"), intent="Keep {{ 6 * 7 }} <as> it is")
    prompt = render_prompt(role, plan, outbox=tmp_path)
    assert "secret-check" not in prompt
    assert "Spaces become dashes" in prompt and plan.intent in prompt


def test_a_brief_that_is_its_own_criterion_is_given_once(tmp_path):
    prose = "Slugs keep accents.\n\nThey should not."
    whole = criterion(1).model_copy(update={"text": prose})
    prompt = render_prompt("reviewer", contract(whole, intent=prose), outbox=tmp_path)
    assert prompt.count(prose) == 1 and "AC-1" in prompt


def test_a_builder_learns_the_labels_the_boot_conventions_and_the_way_out(tmp_path):
    journey = (Step(action="fill", target="Title", value="Milk"),)
    plan = contract(
        criterion(1, journey=journey),
        service=Service(name="tasks", language="python"),
        openapi_json='{"paths": {"/tasks": {}}}',
    )
    prompt = render_prompt("coder", plan, outbox=tmp_path)
    needed = ('fill "Title"', "Procfile", "$PORT", "/healthz", "/tasks", "Add tests")
    assert [word for word in needed if word not in prompt] == []
    assert str(tmp_path / "question.txt") in prompt


def test_a_large_document_is_a_file_that_replaces_a_planted_link(tmp_path):
    document = {"info": {"description": "long " * 5000}}
    (tmp_path / "openapi.json").symlink_to(tmp_path / "elsewhere")
    prompt = render_prompt("coder", contract(openapi_json=json.dumps(document)), outbox=tmp_path)
    assert str(tmp_path / "openapi.json") in prompt and len(prompt) < 2000
    assert json.loads((tmp_path / "openapi.json").read_text()) == document
    assert not (tmp_path / "elsewhere").exists()


def test_a_fixer_gets_the_findings_and_may_dispute_them(tmp_path):
    finding = Finding(lane=Lane.API, code="blank", sent="POST /a", expected="422", observed="201")
    handback = Handback(correlation_key="k", commit="c", source="tfactory", findings=(finding,))
    prompt = render_prompt("fixer", contract(), outbox=tmp_path, handback=handback)
    needed = ("api:blank", "sent: POST /a", "expected: 422", "observed: 201", "dispute.json")
    assert [word for word in needed if word not in prompt] == []
