import json
from datetime import UTC, datetime

import jsonschema
import pytest

from fleet.domain.contract import BuiltIn, Criterion, Lane, Service, open_contract
from fleet.domain.failure import IntentUnclear
from fleet.git.checkout import Checkout
from fleet.intake.brief import Brief
from fleet.pfactory import readiness, wording
from fleet.pfactory.planning import make_contract
from fleet.pfactory.scope import Scope
from tests.support.repos import make_executor, make_repo

NOW = datetime(2030, 1, 2, tzinfo=UTC)
OWED = [
    BuiltIn.STARTS,
    BuiltIn.DEPENDENCIES,
    BuiltIn.HEALTH,
    BuiltIn.DEPLOYABLE,
]
FLASK = {
    "pyproject.toml": '[project]\nname = "a"\ndependencies = ["flask"]\n[tool.ruff]\n',
    "a.py": "",
    "tests/test_a.py": "def test_a(): ...",
}


def notes_api(**title):
    schema = {"required": ["title"], "properties": {"title": {"type": "string", **title}}}
    ok = {"responses": {"200": {"description": "ok"}}}
    post = ok | {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    paths = {"/notes": {"post": post}, "/notes/{id}": {"get": ok}}
    paths["/notes/{id}"]["parameters"] = [
        {"in": "path", "name": "id", "required": True, "schema": {"maximum": 2**63 - 1}}
    ]
    return {"openapi": "3.0.3", "info": {"title": "Notes", "version": "1"}, "paths": paths}


def component(kind="service", **metadata):
    return [
        {"kind": "Component", "metadata": {"name": "notes", **metadata}, "spec": {"type": kind}}
    ]


@pytest.fixture
def plan(tmp_path):
    with make_executor(tmp_path) as executor:

        def run(brief=None, files=None, answers=(), **fields):
            url = files and make_repo(tmp_path / "repo.git", files)
            checkout = Checkout.clone(executor, url, "main") if url else None
            brief = brief or Brief(**{"title": "A change"} | fields)
            made = make_contract(
                executor, brief, checkout, None, base="main", answers=answers, now=NOW
            )
            opened = open_contract(made.as_json(), executor.settings.signing_key())
            assert opened.as_json() == made.as_json()
            return opened

        yield run


def probes(contract):
    return [each.probe for each in contract.criteria if each.source == "implicit"]


def test_every_public_brief_gives_a_schema_valid_contract(plan, public):
    schema = json.loads((public / "task-contract.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
    catalogs = [public / "catalog" / name for name in ("cfactory", "backstage-demo")]
    for path in [*(public / "openapi").iterdir(), *catalogs]:
        contract = plan(Brief.load(path))
        validator.validate(contract.as_json())
        assert probes(contract)[:4] == OWED
    assert contract.provenance.repo == "backstage/demo"
    validator.validate(plan(text="Add a slug function.", files=FLASK, issue=7).as_json())


def test_an_api_gets_its_operations_and_what_nobody_writes_down(plan):
    contract = plan(openapi=notes_api())
    assert [each.operation for each in contract.criteria[:2]] == ["POST /notes", "GET /notes/{id}"]
    assert probes(contract) == [*OWED, BuiltIn.PERSISTENCE, BuiltIn.REJECTS_BLANK]
    assert (contract.criteria[-1].operation, contract.criteria[-1].field) == (
        "POST /notes",
        "title",
    )
    assert [each.id for each in contract.criteria] == [f"AC-{n}" for n in range(1, 9)]
    assert "checked statically" in contract.criteria[5].text
    assert (contract.service.language, contract.service.framework) == ("python", "fastapi")
    assert contract.prose_verified
    assert contract.api().document == notes_api()


def test_the_brief_can_say_otherwise(plan):
    contract = plan(openapi=notes_api(minLength=0), text="In memory is fine. Serve /api/healthz.")
    assert probes(contract) == OWED
    assert contract.service.health_path == "/api/healthz"
    assert "need not outlast a restart; its health check is /api/healthz" in contract.assumptions[0]
    contract = plan(openapi=notes_api(minLength=0), stores_data=False)
    assert (probes(contract), contract.assumptions) == (OWED, [])


def test_prose_beside_an_openapi_document_must_be_proven_unless_criteria_are_listed(plan):
    text = "Refuse requests without an API key with 401."
    unread = plan(openapi=notes_api(), text=text)
    assert [each.text for each in unread.criteria if each.needs_tester] == [text]
    listed = plan(openapi=notes_api(), text=text, criteria=[{"text": "401", "check": "true"}])
    assert not any(each.needs_tester for each in listed.criteria) and not listed.prose_verified


def test_a_change_to_existing_code_owes_nothing_more(plan):
    text = "Add a GET /version endpoint to the REST API."
    contract = plan(text=text, files=FLASK)
    assert [(c.text, c.source, c.lane) for c in contract.criteria] == [
        (text, "prose", Lane.ACCEPTANCE)
    ]
    assert (contract.service, contract.change_mode, contract.prose_verified) == (
        None,
        "modify",
        True,
    )
    assert {"ruff", "pytest"} <= set(contract.required_commands)
    assert {c.check for c in contract.readiness if c.status == "warn"} == {"provable"}


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "Sort the rows.", "commands": {"serve": "flask run"}},
        {"criteria": [{"text": "Rows", "journey": ["goto /"]}]},
        {"criteria": [{"text": "Rows", "check": "curl -f $BASE_URL/rows"}]},
    ],
)
def test_what_is_checked_running_must_start_and_no_more(plan, fields):
    contract = plan(files=FLASK, **fields)
    assert probes(contract) == [BuiltIn.STARTS]
    assert contract.service.framework == "flask"


def test_a_new_repository_is_a_service_only_if_that_is_declared(plan):
    text = "A REST API that stores notes."
    declared = plan(text=text, service=True, stores_data=True)
    assert (probes(declared), declared.assumptions) == ([*OWED, None], [])
    silent = plan(text=text)
    assert silent.service is None and "does not ask for a service" in silent.assumptions[0]
    library = plan(text=text, service=False, catalog=component())
    assert (library.service, library.assumptions) == (None, [])


@pytest.mark.parametrize(("browser", "lane"), [(False, Lane.ACCEPTANCE), (True, Lane.BROWSER)])
def test_no_word_sends_a_criterion_to_the_browser(plan, browser, lane):
    criterion = {"text": "The endpoint counts clicks per link", "browser": browser}
    contract = plan(criteria=[criterion], files=FLASK | {"Procfile": "web: flask run"})
    assert (contract.criteria[0].lane, bool(contract.service)) == (lane, browser)


def test_lanes(plan):
    criteria = [
        "Slugs are lower case",
        {"text": "Slugs are short", "check": "true"},
        {"text": "The Save button is disabled", "browser": True},
        {"text": "The page shows a total", "check": "true", "browser": True},
        {"text": "Rows", "journey": ["goto /"]},
    ]
    stated = plan(criteria=criteria).criteria[:5]
    assert [each.lane for each in stated] == [Lane.ACCEPTANCE, Lane.CHECK, *[Lane.BROWSER] * 3]
    assert stated[3].check == "true"


@pytest.mark.parametrize(
    ("fields", "files", "stack"),
    [
        ({"catalog": component(tags=["Go", "gin"])}, None, ("go", "gin")),
        ({"catalog": component(tags=["express"])}, None, ("node", "express")),
        (
            {"catalog": component(tags=["go"], annotations={"acme.dev/framework": "Django"})},
            None,
            ("python", "django"),
        ),
        ({"catalog": component(tags=["typescript", "python"])}, FLASK, ("python", "flask")),
        ({}, {"package.json": '{"dependencies": {"koa": "2"}}'}, ("node", "koa")),
        ({"text": "Write it in Rust."}, None, ("rust", None)),
        ({"text": "Users go in and express a wish."}, None, ("python", "fastapi")),
    ],
)
def test_language_and_framework(plan, fields, files, stack):
    contract = plan(openapi=notes_api(), files=files, **fields)
    assert (contract.service.language, contract.service.framework) == stack
    assert contract.environment.language == stack[0]
    assert bool(contract.assumptions) == (stack[0] == "rust")


@pytest.mark.parametrize(
    ("repo", "slug"),
    [
        ("https://user:token@example.invalid:8443/acme/pay.git", "acme/pay"),
        ("git@example.invalid:acme/pay.git", "acme/pay"),
        ("/srv/acme/pay.git", None),
    ],
)
def test_provenance_names_the_project(plan, repo, slug):
    assert plan(text="Round prices.", repo=repo).provenance.repo == slug


@pytest.mark.parametrize("text", ["", "TODO", "Make it better.", "## Summary\n<!-- what? -->\n..."])
def test_no_usable_intent_is_a_question_and_an_answer_resumes(plan, text):
    with pytest.raises(IntentUnclear) as unclear:
        plan(text=text)
    assert unclear.value.questions == readiness.QUESTIONS
    contract = plan(text=text, answers=[("What?", "Round prices to cents.")])
    assert contract.criteria[0].text.endswith("Round prices to cents.")
    assert "Question: What?\nAnswer: Round prices to cents." in contract.intent


def test_a_lapsed_waiver_is_a_question(plan):
    waiver = {"rule": "ruff", "content_hash": "sha256:old", "reason": "legacy"}
    with pytest.raises(IntentUnclear, match=r"waiver for ruff .* now sha256:[0-9a-f]{64}"):
        plan(text="Round prices.", files=FLASK, waivers=[waiver])


def test_the_review_refuses_a_service_that_need_not_start_and_ui_outside_the_browser():
    criterion = Criterion(
        id="AC-1", text="It opens", source="brief", lane=Lane.UNIT, journey=["goto /"]
    )
    service = Service(name="a", language="python")
    scope = Scope((criterion,), service)
    failed = [c for c in readiness.review(scope, has_tester=True) if c.status == "fail"]
    assert [check.check for check in failed] == ["starts_and_serves", "ui_in_browser"]
    assert all(check.remediation for check in failed)


def test_only_clear_words_let_data_go():
    yes = ["Keep it in-memory.", "Data need not survive a restart", "No persistence."]
    no = ["Use SQLite, not in memory.", "Data is never lost on restart", "Persist it"]
    assert list(filter(wording.lets_data_go, yes + no)) == yes
