import tomllib

import pytest
import yaml

from fleet.testing import Turn
from tests.support.repos import git, make_repo

pytestmark = pytest.mark.peer

TESTS = """\
import os, subprocess, pytest

def test_cache():
    url = os.environ["CACHE_URL"]
    assert subprocess.check_output(["redis-cli", "-u", url, "ping"]) == b"PONG\\n"

@pytest.mark.skip
def test_later():
    pass
"""
API = {"api/requirements.txt": "", "api/test_cache.py": TESTS}
WEB = {
    "web/package.json": '{"scripts": {"test": "node --test"}}',
    "web/a.test.js": "require('node:test')('a', () => {});",
}
URL = "redis://localhost:6379"


def counts(result):
    keys = ("path", "toolchain", "passed", "failed", "skipped")
    return [tuple(each[key] for key in keys) for each in result["components"]]


@pytest.mark.sandboxed
def test_the_file_is_worked_out_proven_and_written(site):
    make_repo(site.folder / "shop.git", API | WEB | {".env.example": f"CACHE_URL={URL}"})
    result = site.json("onboard", "shop.git", "--output", "shop.toml", status=0)
    assert counts(result) == [("api", "pip", 1, 0, 1), ("web", "npm", 1, 0, 0)]
    assert (site.folder / "shop.toml").read_text() == result["project"]
    assert any(note.startswith("No `lint` was found") for note in result["notes"])
    assert tomllib.loads(result["project"]) == {
        "env": {"CACHE_URL": URL},
        "services": {"redis": {"kind": "redis"}},
        "components": [{"path": "api"}, {"path": "web"}],
    }


def test_a_component_that_cannot_run_its_tests_exits_1_and_the_others_still_run(site):
    make_repo(site.folder / "shop.git", API | WEB)
    result = site.json("onboard", "shop.git", "--output", "shop.toml", status=1)
    assert counts(result) == [("api", "pip", 0, 1, 1), ("web", "npm", 1, 0, 0)]
    assert "KeyError: 'CACHE_URL'" in result["components"][0]["problem"].splitlines()[0]
    assert not (site.folder / "shop.toml").exists()


def test_an_uncommitted_project_file_is_neither_overwritten_nor_passed_over_in_silence(site):
    git(site.folder, "clone", "-q", make_repo(site.folder / "shop.git", {"README.md": "x"}), "own")
    edited, text = site.folder / "own" / "fleet-project.toml", 'env = { REGION = "EU" }\n'
    edited.write_text(text)
    refusal = site.json("onboard", "own", "--output", "own/fleet-project.toml", status=2)
    assert "would overwrite it" in refusal["error"]["detail"] and edited.read_text() == text
    assert "was not read" in site.json("onboard", "own", status=0)["notes"][-1]


def test_steps_of_ci_that_fleet_does_not_run_are_named(site):
    lines = ["npm ci", "pip list", "python - <<'END'\nimport shop\nEND", "npm test && codespell"]
    steps = [*({"run": line} for line in lines), {"run": "dmesg", "if": "failure()"}]
    workflow = yaml.safe_dump({"on": "push", "jobs": {"ci": {"steps": steps}}})
    files = {name.removeprefix("web/"): text for name, text in WEB.items()}
    make_repo(site.folder / "shop.git", files | {".github/workflows/ci.yml": workflow})
    notes = site.json("onboard", "shop.git", status=0)["notes"]
    assert any(note.startswith("Your CI also runs `codespell`. If") for note in notes), notes


def test_tests_that_nothing_runs_are_no_success(site):
    gem = {"Gemfile": "", "spec/a_spec.rb": "it 'adds' do\nend\n"}
    api = {"api/requirements.txt": "", "api/test_a.py": "class Sums:\n    def test_a(self): ...\n"}
    make_repo(site.folder / "shop.git", gem | api)
    make_repo(site.folder / "gem.git", gem)
    (api,) = site.json("onboard", "shop.git", status=1)["components"]
    assert "such as api/test_a.py, and `python -m pytest` ran none" in api["problem"]
    (gem,) = site.json("onboard", "gem.git", status=1)["components"]
    assert "such as spec/a_spec.rb, and Fleet knows no command" in gem["problem"]


@pytest.mark.sandboxed
def test_a_planners_proposal_counts_only_once_a_run_proves_it(site):
    proposals = [
        "[servises]",
        "[[components]]\npath = 'api'\ntest = 'true'",
        f"env.CACHE_URL = '{URL}'\nservices.cache.kind = 'redis'",
    ]
    agent = site.agent(planner=[Turn(outbox={"fleet-project.toml": each}) for each in proposals])
    site.configure(agent)
    make_repo(site.folder / "shop.git", API)
    result = site.json("onboard", "shop.git", status=0)
    assert counts(result) == [("api", "pip", 1, 0, 1)]
    assert tomllib.loads(result["project"])["services"] == {"cache": {"kind": "redis"}}
    first, second, third = (call.prompt for call in agent.calls("planner"))
    assert "KeyError" in first and "unknown key `servises`" in second
    assert "no test runner reported one as passed" in third


def test_a_planner_gets_three_tries(site):
    agent = site.agent(planner=[Turn(outbox={"fleet-project.toml": "all is well"})])
    site.configure(agent)
    make_repo(site.folder / "shop.git", API)
    assert "None of the planner's 3" in site.json("onboard", "shop.git", status=1)["notes"][-1]
    assert len(agent.calls("planner")) == 3


def test_a_wrong_project_file_is_bad_input(site):
    make_repo(site.folder / "shop.git", API | {"fleet-project.toml": "tools = 'go'"})
    error = site.json("onboard", "shop.git", status=2)["error"]
    assert error["file"] == "fleet-project.toml" and "write a list" in error["detail"]
