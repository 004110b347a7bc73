"""Briefs for new services, through `fleet run` and `fleet verify`."""

import subprocess
from pathlib import Path

import httpx
import jsonschema
import pytest
import yaml

from fleet.testing import Turn
from scripts.schemas import FOLDER
from tests.support.reference import BRIEF, FAULTS, reference_files
from tests.support.repos import git, make_repo
from tests.support.servers import eventually, free_port

EXAMPLE = Path(__file__).parents[2] / "examples" / "taskboard"
PATIENT = {"lease_s": 20, "sweep_s": 5}


def answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


@pytest.mark.parametrize(
    "broker_url", ["embedded", pytest.param("redis", marks=pytest.mark.exhaustive)], indirect=True
)
def test_the_example_is_merged_and_a_clone_of_it_works(site, broker_url):
    site.configure(broker_url=broker_url, limits=PATIENT)
    results = site.json("run", EXAMPLE, status=0)
    jsonschema.validate(results, yaml.safe_load((FOLDER / "results.schema.json").read_text()))
    [item] = results["items"]
    assert (item["state"], item["verification"]["achieved_level"]) == ("merged", "VAL-2")
    assert {trace["status"] for trace in item["verification"]["traceability"]} == {"passed"}
    assert {".png", ".webm"} <= {
        Path(p).suffix for p in item["artifacts"] if Path(p).stat().st_size
    }

    git(site.folder, "clone", "-q", item["repo"], "clone")
    assert git(site.folder / "clone", "rev-parse", "HEAD") == item["commit"]
    port = free_port()
    start = item["start_command"].replace("PORT=8000 && ", f"PORT={port} && exec ")
    service = subprocess.Popen(start, shell=True, cwd=site.folder / "clone")
    try:
        eventually(lambda: service.poll() is not None or answers(f"http://127.0.0.1:{port}/"), 300)
        httpx.post(f"http://127.0.0.1:{port}/tasks", json={"title": "Try it"})
        assert httpx.get(f"http://127.0.0.1:{port}/tasks").json()[0]["title"] == "Try it"
    finally:
        service.terminate()
        service.wait()


@pytest.mark.peer
@pytest.mark.parametrize("name", ["oai-petstore.yaml", "oai-petstore-expanded.json", "todo.yaml"])
@pytest.mark.usefixtures("no_mutation")
@pytest.mark.exhaustive
def test_a_public_crud_document_is_merged(site, public, name):
    document = public / "openapi" / name
    if name == "todo.yaml":
        todo = yaml.safe_load(document.with_name("azure-todo.yaml").read_text())
        todo["paths"] = {path: op for path, op in todo["paths"].items() if "/state/" not in path}
        (document := site.folder / name).write_text(yaml.safe_dump(todo))
    site.configure(limits=PATIENT)
    [item] = site.json("run", document)["items"]
    assert item["state"] == "merged", item


@pytest.mark.peer
def test_other_public_documents_are_merged_or_declined_by_name(site, public):
    site.configure(limits=PATIENT)
    others = ["azure-todo.yaml", "goswagger-todo-list.yaml", "realworld-conduit.yaml"]
    briefs = [public / "openapi" / name for name in (*others, "redocly-cafe-multifile")]
    briefs += [public / "catalog/cfactory", public / "catalog/backstage-demo"]
    whole, *rest = site.json("run", *briefs)["items"]
    assert "/lists/{listId}/items/state/{state}" in whole["detail"]
    for item in (whole, *rest):
        assert item["state"] == "merged" or item["reason"] == "no_provider", item


@pytest.mark.peer
@pytest.mark.usefixtures("no_mutation")
def test_a_blank_title_a_missing_entrypoint_and_a_forgotten_dependency_are_repaired(site):
    good = reference_files()
    unstartable = {
        name: text for name, text in good.items() if name not in ("Procfile", "Dockerfile")
    }
    unstartable["app.py"] = good["app.py"].partition("if __name__")[0]
    forgetful = good | {"tests/test_yaml.py": "import yaml\n\n\ndef test_it():\n    assert yaml\n"}
    first = {"blank": reference_files("whitespace_title"), "entry": unstartable, "dep": forgetful}
    scripts = {key: {"coder": [Turn(write=files)]} for key, files in first.items()}
    agent = site.agent(fixer=[Turn(write=good)], by_key=scripts)
    site.configure(agent, limits=PATIENT)
    for key in first:
        (site.folder / key).mkdir()
        (site.folder / key / "openapi.yaml").write_text(good["openapi.yaml"])
        (site.folder / key / "brief.md").write_text(f"---\nkey: {key}\n---\n")

    blank, entry, dep = site.json("run", *first, status=0)["items"]
    assert {item["state"] for item in (blank, entry, dep)} == {"merged"}
    assert "blank_accepted:POST /tasks title" in blank["attempts"][0]["signature"]
    assert "no_entrypoint" in entry["attempts"][0]["signature"]
    assert len(dep["attempts"]) == 1 and "pyyaml" in git(dep["repo"], "log", "-1", "-p")
    assert {call.handback["correlation_key"] for call in agent.calls("fixer")} == {"blank", "entry"}


SEEDED = ["dead_button", "patch_not_persisted", "whitespace_title", "delete_does_nothing"]
SEEDED += ["wrong_status", "unknown_id_500", "dropped_field", "lost_on_restart"]


@pytest.mark.peer
@pytest.mark.parametrize("fault", [None, *SEEDED])
@pytest.mark.sample("None")
def test_verify_judges_a_service_that_the_scaffold_did_not_write(site, fault):
    repo = make_repo(site.folder / "theirs.git", reference_files(fault))
    result = site.json("verify", BRIEF, "--repo", repo, status=int(bool(fault)))
    assert result["verdict"] == ("fail" if fault else "pass")
    if fault:
        assert any(f["signature"].startswith(FAULTS[fault].signature) for f in result["findings"])
    else:
        assert {trace["status"] for trace in result["verification"]["traceability"]} == {"passed"}
