import json
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from fleet.domain.brief import Brief
from fleet.domain.health import SweepMemory
from fleet.domain.lifecycle import State
from fleet.ledger import documents, facts
from fleet.settings import Settings
from fleet.web.repositories import RepositoryNotAllowed, allowed
from tests.web.served import TOKEN, served

MARKDOWN = {"Content-Type": "text/markdown; charset=utf-8"}
TEXT = "---\ntitle: Slugs\nkey: slugs\ncriteria: [It works]\n---\nMake it.\n"


def test_every_form_of_a_brief_is_the_same_item(web):
    fields = {"title": "Slugs", "key": "slugs", "text": "Make it.", "criteria": ["It works"]}
    responses = [
        web.api.post("/v1/tasks", json=fields),
        web.api.post("/v1/tasks", json={"markdown": TEXT}),
        web.api.post("/v1/tasks", content=TEXT, headers=MARKDOWN),
        web.api.post("/v1/tasks", content="\ufeff" + TEXT.replace("\n", "\r\n"), headers=MARKDOWN),
    ]
    assert [(r.status_code, r.json()["items"][0]["id"]) for r in responses] == [(202, 1)] * 4
    with web.ledger.read() as db:
        assert documents.find(db, 1, Brief) == Brief(**fields)
    assert web.depth() == 1
    listed = web.api.get("/v1/tasks").json()
    assert listed["run_report"] == web.fleet.status().run_report.model_dump(mode="json")
    assert [(item["key"], item["state"]) for item in listed["items"]] == [("slugs", "queued")]


def test_a_brief_that_cannot_be_used_enqueues_nothing(web, tmp_path):
    (tmp_path / "pet.yaml").write_text("type: object")
    info = {"openapi": "3.0.3", "info": {"title": "Pets", "version": "1"}, "paths": {}}
    local_file = info | {"components": {"schemas": {"Pet": {"$ref": str(tmp_path / "pet.yaml")}}}}
    for status, body, named in [
        (422, {"text": "x", "state": "merged"}, "state"),
        (422, {"markdown": "x", "recoveries": 0}, "recoveries"),
        (422, {"markdown": "---\nstate: merged\n---\nx"}, "state"),
        (422, {}, "needs one of"),
        (422, [], "body"),
        (422, {"text": "x", "key": "../up"}, "key"),
        (422, {"text": "\ud800"}, "JSON"),
        (422, {"openapi": local_file}, "without a folder"),
        (422, {"markdown": "---\nrepo: ../repos/a\n---\nx"}, "absolute"),
        (403, {"text": "x", "repo": str(tmp_path / "home")}, "allowed_repos"),
        (403, {"markdown": f"---\nrepo: {tmp_path}\n---\nx"}, "allowed_repos"),
        (409, {"text": "x", "after": ["absent"]}, "absent"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = web.api.post("/v1/tasks", content=json.dumps(body), headers=headers)
        assert response.status_code == status and named in response.json()["error"]["detail"], body
    for content in (b"\xff", b""):
        assert web.api.post("/v1/tasks", content=content, headers=MARKDOWN).status_code == 422
    assert web.api.post("/v1/tasks", data={"text": "x"}).status_code == 415
    assert web.fleet.status().items == ()


def test_events_move_an_item_only_where_its_state_allows(web):
    def post(key, **body):
        return web.api.post(f"/v1/tasks/{key}/events", json=body).status_code

    web.submit("a", "b")
    assert post("absent", event="cancel") == 404
    assert [post("a", event=name, text="x") for name in ("approve", "retry", "answer")] == [409] * 3
    assert post("a", event="merged") == post("a", event="cancel", state="merged") == 422
    assert post("a", event="cancel", type="retry") == post("a") == 422
    assert (post("a", type="cancel"), web["a"].state) == (202, "cancelled")
    assert (post("a", event="retry"), web["a"].state) == (202, "queued")
    web.stop("a", State.HUMAN_REQUIRED, "ambiguous_intent")
    assert post("a", event="answer", text=" ") == 422
    assert (post("a", event="answer", text="Blue."), web["a"].state) == (202, "queued")
    web.to_review("b")
    assert (post("b", event="approve"), web["b"].approved) == (202, True)
    phases = [event["phase"] for event in web.api.get("/v1/tasks/b/events").json()]
    assert phases == ["plan", "build", "verify", "merge"]


def test_a_key_in_two_repositories_needs_the_repository(web, tmp_path):
    for name in ("one", "two"):
        brief = {"text": "x", "issue": 7, "repo": f"file://{tmp_path}/repos/{name}.git"}
        assert web.api.post("/v1/tasks", json=brief).status_code == 202
    assert web.api.get("/v1/tasks/7").status_code == 422
    web.api.post("/v1/tasks/repos/two%237/events", json={"event": "cancel"})
    found = [web.api.get(f"/v1/tasks/{name}%237").json()["items"][0] for name in ("one", "two")]
    assert [item["state"] for item in found] == ["queued", "cancelled"]
    assert web.api.get("/items/7?repo=two").headers["location"] == "/items/7/2"


ALLOWED = ("https://forge.test/acme", "git@forge.test:team/app.git", "ssh://git@h.test/x/svc-*")


@pytest.mark.parametrize(
    "repo",
    [
        "https://forge.test/acme/app.git",
        "https://FORGE.test/acme/app/",
        "git@forge.test:team/app",
        "ssh://git@h.test/x/svc-a.git",
    ],
)
def test_a_repository_within_the_list_is_allowed(repo):
    assert allowed(Settings(allowed_repos=ALLOWED), repo) == repo
    with pytest.raises(RepositoryNotAllowed):
        allowed(Settings(), repo)


@pytest.mark.parametrize(
    "repo",
    [
        "https://forge.test/acme-other/app",
        "https://forge.test/acme/../other/app",
        "https://forge.test/acme/...git",
        "https://forge.test/acme/%2e%2e/other",
        "https://forge.test/acme/..\\other",
        "https://forge.test/acme/app?x=/",
        "https://forge.test.other.test/acme/app",
        "https://forge.test@other.test/acme/app",
        "https://forge.test:444/acme/app",
        "http://forge.test/acme/app",
        "git@forge.test:team/app2",
        "ext::https://forge.test/acme",
        "ssh://git@h.test/x/other",
    ],
)
def test_a_look_alike_is_not_allowed(repo):
    with pytest.raises(RepositoryNotAllowed):
        allowed(Settings(allowed_repos=ALLOWED), repo)


def test_a_path_is_judged_by_where_it_leads(tmp_path):
    inside = tmp_path / "repos"
    inside.mkdir()
    (inside / "out.git").symlink_to(tmp_path)
    settings = Settings(allowed_repos=["repos", ""], config_file=tmp_path / "fleet.toml")
    assert allowed(settings, f"file://{inside}/x/../a.git") == f"{inside}/a.git"
    outside = ("/../home", "2/a", "/out.git", "/out", "/a\0")
    for repo in (*(f"{inside}{end}" for end in outside), f"file://{inside}/..", "repos/a", "~"):
        with pytest.raises(RepositoryNotAllowed):
            allowed(settings, repo)


def test_health_needs_workers_and_a_recent_sweep(web):
    assert web.stranger.get("/healthz").status_code == 503
    web.staff()
    web.sweep()
    assert web.stranger.get("/healthz").json()["status"] == "ok"
    with web.ledger.write() as db:
        facts.keep(db, SweepMemory.NAME, SweepMemory(at=web.fleet.health().now - 9000))
    response = web.stranger.get("/healthz")
    assert response.status_code == 503 and response.json()["last_sweep_age_s"] >= 9000


def test_a_ledger_that_is_away_is_said_to_be(tmp_path):
    (tmp_path / "ledger.db").mkdir()
    with served(tmp_path) as web:
        assert web.stranger.get("/healthz").json()["problems"] == ["The ledger is out of reach."]
        assert web.api.get("/v1/tasks").json()["error"]["reason"] == "ledger_unavailable"


def test_metrics_tell_the_ledgers_numbers(web):
    web.submit("a", "b", "c")
    web.advance("a")
    web.staff("pfactory")
    web.provider_is('my "agent"', "unauthenticated")
    families = text_string_to_metric_families(web.api.get("/metrics").text)
    seen = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert seen["fleet_items", "merged"] == seen["fleet_factory_workers", "pfactory"] == 1
    assert seen["fleet_factory_queued", "pfactory"] == 2
    assert seen["fleet_provider_status", 'my "agent"', "unauthenticated"] == 1
    assert seen["fleet_healthy",] == 0 and ("fleet_cost_usd_total",) not in seen


@pytest.mark.peer
def test_schemathesis_finds_nothing(web, tmp_path):
    """Markdown, OpenAPI and journeys in a brief have rules that no JSON Schema states."""
    web.submit("known")
    web.staff()
    web.sweep()
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-name = "POST /v1/tasks"\n'
        'checks.positive_data_acceptance.expected-statuses = ["202", "403", "409", "422"]\n'
    )
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{web.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--checks", "all"),
            *("--max-examples", "15", "--seed", "1", "--suppress-health-check", "all"),
            *("--request-timeout", "120"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
    assert len(web.fleet.status().items) > 1
