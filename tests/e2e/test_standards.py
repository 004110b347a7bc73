"""House standards through the whole line. A scripted agent stands in for the model."""

import json

import pytest

from fleet.domain.standards.conformance import self_check
from fleet.testing import Turn
from tests.support.backstage import TOKEN, free_port, running_backstage
from tests.support.fleet import Site
from tests.support.repos import git, make_repo
from tests.support.standards import component, template

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

BASE = {
    "ruff.toml": 'lint.select = ["F", "T20"]\n',
    "shop.py": "def price():\n    return 1\n",
    "tests/test_price.py": "from shop import price\n\n\ndef test_price():\n    assert price()\n",
    "catalog-info.yaml": json.dumps(component("shop")),
}
CLEAN = {
    "tax.py": "def tax(amount):\n    return amount // 5\n",
    "tests/test_tax.py": "from tax import tax\n\n\ndef test_tax():\n    assert tax(10) == 2\n",
}
NOISY = CLEAN | {"tax.py": "def tax(amount):\n    print(amount)\n    return amount // 5\n"}
CHECK = 'python -c "from tax import tax; assert tax(100) == 20"'


def brief(site, key):
    repo = make_repo(site.folder / f"{key}.git", BASE)
    return site.brief(key, repo=repo, criteria=[{"text": "Tax is a fifth", "check": CHECK}])


@pytest.fixture(scope="module")
def wave(tmp_path_factory):
    """Three builders in one run, with a Backstage that is down."""
    site = Site(tmp_path_factory.mktemp("standards"))
    loosened = {"ruff.toml": "lint.select = []\n"}
    scripts = {
        "follows": {"coder": [Turn(CLEAN)]},
        "repairs": {"coder": [Turn(NOISY)], "fixer": [Turn(CLEAN)]},
        "ignores": {"coder": [Turn(NOISY)], "fixer": [Turn(NOISY | loosened)]},
    }
    agent = site.agent(by_key=scripts)
    down = {"url": f"http://127.0.0.1:{free_port()}", "timeout_s": 180}
    gates = {"min_mutation_score": 0}
    site.configure(agent, merge="auto", backstage=down, limits={"lease_s": 60}, gates=gates)
    result = site.json("run", *(brief(site, key) for key in scripts), status=1)
    return site, agent, {item["key"]: item for item in result["items"]}


def handbacks(agent, key):
    calls = (call for call in agent.calls("fixer") if call.key == key)
    return [[finding["signature"] for finding in call.handback["findings"]] for call in calls]


def test_a_build_that_follows_the_standards_merges(wave):
    _, agent, items = wave
    item = items["follows"]
    assert (item["state"], item["conformance"]["status"]) == ("merged", "pass")
    assert item["conformance"]["checks"][3]["detail"] == "ran and passed: ruff, pytest"
    assert handbacks(agent, "follows") == []


def test_one_that_ignores_them_is_refused_repaired_and_merged(wave):
    _, agent, items = wave
    item = items["repairs"]
    assert handbacks(agent, "repairs") == [["static:standard_not_met:ruff:T201:tax.py"]]
    assert (item["state"], item["conformance"]["status"]) == ("merged", "pass")
    assert "print" not in git(item["repo"], "show", "main:tax.py")


def test_one_that_keeps_ignoring_them_never_merges(wave):
    _, _, items = wave
    item = items["ignores"]
    assert (item["state"], item["reason"]) == ("human_required", "forever_loop")
    assert item["conformance"]["status"] == "fail"
    assert git(item["repo"], "rev-list", "--count", "main") == "1"


def test_agents_are_told_the_standards_and_the_report_says_what_was_missing(wave):
    site, agent, _ = wave
    assert all("linter ruff" in call.prompt for call in agent.calls())
    assert "Backstage could not be reached" in site.cli("report", "--json").stdout


def test_the_doctor_tries_the_gate_both_ways(tmp_path):
    said = " ".join(Site(tmp_path).cli("doctor", "--json").stdout.split())
    assert all(case in said for case, _ in self_check())


def test_an_agent_can_read_techdocs_but_neither_change_nor_commit_them(tmp_path):
    entities = [
        component("shop", tags=["python"], techdocs_ref="dir:./shop"),
        template("py", "python"),
    ]
    docs = {
        "shop/mkdocs.yml": "site_name: Shop\n",
        "shop/docs/index.md": "# Money\n\nNever a float.\n",
    }
    site = Site(tmp_path)
    own = site.folder / "agents/scripted"
    pages = f"$(grep -ohE '/[[:alnum:]_./-]*techdocs-[[:alnum:]_-]*' {own}/calls/coder*/*)/*"
    reads = f'for page in {pages}; do echo Changed >> "$page"; cat "$page" > {own}/seen; done'
    agent = site.agent(coder=[Turn(CLEAN, shell=reads)])
    with running_backstage(tmp_path / "backstage", entities, docs) as url:
        site.configure(
            agent,
            merge="auto",
            limits={"lease_s": 60},
            backstage={"url": url, "token": TOKEN, "timeout_s": 180},
        )
        item = site.run(brief(site, "reads"), status=0)
    assert (own / "seen").read_text() == "# Money\n\nNever a float."
    assert "template:default/py" in agent.calls("coder")[0].prompt
    assert set(git(item["repo"], "ls-tree", "-r", "--name-only", "main").split()) == {*BASE, *CLEAN}
