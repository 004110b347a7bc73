"""Repositories with a Python half and a Node half, through the real stages."""

import pytest

from fleet.domain.contract import Contract
from fleet.ledger import documents
from fleet.testing import ScriptedAgent, Turn
from tests.support.repos import make_repo
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

API = {
    "api/requirements.txt": "",
    "api/price.py": "NET = 1\n",
    "api/test_price.py": "import price\n\ndef test_net():\n    assert price.NET == 1\n",
}
WEB = {
    "web/package.json": '{"scripts": {"test": "node --test"}}',
    "web/label.js": "exports.label = 'Price';\n",
    "web/label.test.js": (
        "require('node:test')('label', () =>\n"
        "  require('node:assert').equal(require('./label').label, 'Price'));\n"
    ),
}
GROSS = {
    "api/price.py": "NET = 1\nGROSS = 2\n",
    "api/test_gross.py": "import price\n\ndef test_gross():\n    assert price.GROSS == 2\n",
}
BROKEN_WEB = {"web/label.js": "exports.label = 'Cost';\n"}
CRITERION = {"text": "gross", "check": "cd api && python -c 'from price import GROSS'"}


@pytest.fixture
def build(tmp_path):
    def built(base, work, fix=None, criterion=CRITERION):
        script = {"coder": [Turn(write=work)], "fixer": [Turn(write=fix or {})]}
        built.agent = ScriptedAgent(tmp_path / "agent", **script)
        repo = make_repo(tmp_path / "shop.git", base)
        entry = {"url": f"file://{repo}/", "merge": "auto"}
        built.line = Stages(tmp_path / "home", built.agent, repositories=[entry])
        built.line.add("gross", repo, criterion)
        return built.line.drive("gross")

    return built


def refused(build):
    findings = build.agent.calls("fixer")[0].handback["findings"]
    return [(finding["code"], finding["subject"]) for finding in findings]


def test_a_change_that_breaks_the_other_halfs_test_goes_back(build):
    item = build(API | WEB, GROSS | BROKEN_WEB, {"web/label.js": WEB["web/label.js"]})
    assert refused(build) == [("test_failed", "web/label.test.js::label")]
    assert item.state == "merged"
    assert {
        "Assumed that the components are api (pip), web (npm).",
        "Component api (pip): 2 passed, 0 failed, 0 skipped.",
        "Component web (npm): 1 passed, 0 failed, 0 skipped.",
    } <= set(item.notes)


def test_a_component_that_the_change_adds_is_tested_though_the_file_lacks_it(build):
    base = API | {"fleet-project.toml": "[[components]]\npath = 'api'"}
    item = build(base, GROSS | WEB | BROKEN_WEB, {"web/label.js": WEB["web/label.js"]})
    assert refused(build) == [("test_failed", "web/label.test.js::label")]
    assert item.state == "merged"


def test_a_change_to_a_component_that_is_left_out_waits_for_a_person(build):
    item = build(
        API | WEB | {"fleet-project.toml": "[[components]]\npath = 'api'"}, GROSS | BROKEN_WEB
    )
    assert (item.state, item.reason) == ("final_review", "concerns")
    assert [(each.code, each.subject) for each in item.concerns] == [
        ("component_not_tested", "web")
    ]
    assert "Component web was not tested: fleet-project.toml does not list it." in item.notes


def test_the_project_file_is_the_bases_and_a_broken_setup_is_the_changes_fault(build):
    stated = (
        "env = {REGION = 'EU'}\nservices.cache.kind = 'redis'\n"
        "[[components]]\npath = 'api'\nsetup = 'sh seed.txt'\n"
    )
    base = API | {"fleet-project.toml": stated, "api/seed.txt": "redis-cli set region $REGION"}
    check = {"text": "gross", "check": f"{CRITERION['check']} && test $(redis-cli get region) = EU"}
    script = [GROSS | {"api/seed.txt": "exit 1"}, {"api/seed.txt": base["api/seed.txt"]}]
    item = build(base, *script, criterion=check)
    assert refused(build) == [("setup_failed", "api")]
    assert item.state == "merged"
    with build.line.ledger.read() as db:
        contract = documents.find(db, build.line["gross"].id, Contract)
    assert contract.project.services["cache"].kind == "redis"


def test_a_wrong_project_file_blocks_before_any_agent_is_called(build):
    item = build(API | {"fleet-project.toml": "[servises.db]"}, GROSS)
    assert (item.state, item.reason) == ("blocked_environment", "bad_project_file")
    assert "did you mean `services`?" in item.detail
    assert build.agent.calls() == []


def test_tests_that_no_command_runs_block_and_then_hold_the_change(build):
    gem = {"lib/price.rb": "NET = 1\n", "spec/price_spec.rb": "it 'is net' do\nend\n"}
    criterion = {"text": "gross", "check": "grep GROSS lib/price.rb"}
    work = {"lib/price.rb": "NET = 2\nGROSS = 2\n", "spec/gross_spec.rb": "it 'is 2' do\nend\n"}
    item = build(gem, work, criterion=criterion)
    assert (item.state, item.reason) == ("blocked_environment", "base_tests_fail")
    assert "spec/price_spec.rb" in item.detail and build.agent.calls() == []
    build.line.fleet.retry("gross")
    item = build.line.drive("gross")
    assert item.state == "final_review"
    assert "component_not_tested" in [each.code for each in item.concerns]
