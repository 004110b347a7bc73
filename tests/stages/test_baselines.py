"""What the base's tests excuse, and how often the whole suite runs."""

import os

import pytest

from fleet.project.component import Component
from fleet.testing import ScriptedAgent, Turn
from tests.support.gating import objections, verdict_on
from tests.support.repos import make_repo, write_files
from tests.support.stages import Stages
from tests.support.textkit import contract

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


def check(name, condition):
    return f"import os, shutil, shop\n\ndef test_{name}():\n    assert {condition}\n"


BASE = {"shop.py": "NET = 1\n", "test_net.py": check("net", "shop.NET == 1")}
GROSS = {"shop.py": "NET = 1\nGROSS = 2\n", "test_gross.py": check("gross", "shop.GROSS == 2")}
NEEDS_SETTING = {"test_net.py": "import os\nos.environ['SHOP_URL']\n" + BASE["test_net.py"]}


@pytest.fixture
def start(tmp_path):
    def started(base, *keys, **script):
        agent = ScriptedAgent(tmp_path / "agent", **{"fixer": [Turn()]} | script)
        line = Stages(tmp_path / "home", agent, merge="auto")
        repo = make_repo(tmp_path / "shop.git", base)
        for key in keys or ["GROSS"]:
            line.add(key.lower(), repo, {"text": key, "check": f"grep {key} shop.py"})
        return line, agent

    return started


def test_a_suite_that_passes_nothing_blocks_and_after_a_retry_is_a_concern(start):
    line, agent = start(BASE | NEEDS_SETTING, coder=[Turn(write=GROSS)])
    item = line.drive("gross")
    assert (item.state, item.reason) == ("blocked_environment", "base_tests_fail")
    assert "KeyError: 'SHOP_URL'" in item.detail.splitlines()[0]
    assert "fleet-project.toml" in item.detail and "fleet retry gross" in item.detail
    assert agent.calls() == []

    line.fleet.retry("gross")
    item = line.drive("gross")
    assert (item.state, item.reason) == ("final_review", "concerns")
    assert "suite_still_red" in [each.code for each in item.concerns]


def test_no_coverage_is_asked_of_a_suite_that_cannot_run(tmp_path):
    base = BASE | {"conftest.py": "import os\nos.environ['SHOP_URL']\n"}
    verdict = verdict_on(tmp_path, base, GROSS, contract(), "coverage", "components")
    assert objections(verdict) == ([], ["suite_still_red"])
    assert verdict.concerns[0].heading == "suite still red"
    assert "KeyError: 'SHOP_URL'" in verdict.concerns[0].detail


def test_a_brief_that_mends_the_suite_merges_after_a_retry(start):
    line, _ = start(BASE | {"shop.py": ""}, "NET", coder=[Turn(write=GROSS)])
    assert line.drive("net").reason == "base_tests_fail"
    line.fleet.retry("net")
    assert line.drive("net").state == "merged"


def test_an_excuse_lapses_once_the_missing_tool_is_installed(start, tmp_path, monkeypatch):
    tools = tmp_path / "tools"
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    tools.mkdir()
    write_files(tools, {"other": "#!/bin/sh\n"})
    base = BASE | {"shop.py": "NET = 1\nTAX = 0\n"}
    base["test_tax.py"] = check("tax", "shutil.which('abacus') and shop.TAX == 0")
    line, _ = start(base, coder=[Turn(write=GROSS)])
    line.drive("gross", until="verify")
    write_files(tools, {"abacus": "#!/bin/sh\n"})
    line.step("gross")
    assert line["gross"].stage == "repair"
    assert "unit:test_failed:test_tax.py::test_tax" in line["gross"].detail


def test_two_briefs_in_a_row_run_the_whole_suite_three_times(start, monkeypatch):
    runs, real = [], Component.test

    def counted(self, *arguments, **options):
        run = real(self, *arguments, **options)
        runs.append({test.partition("::")[0] for test in run.cases})
        return run

    monkeypatch.setattr(Component, "test", counted)
    vat = {
        "shop.py": GROSS["shop.py"] + "VAT = 3\n",
        "test_gross.py": GROSS["test_gross.py"] + "\ndef test_vat():\n    assert shop.VAT == 3\n",
    }
    script = {"gross": {"coder": [Turn(write=GROSS)]}, "vat": {"coder": [Turn(write=vat)]}}
    line, _ = start(BASE, "GROSS", "VAT", by_key=script)
    assert [line.drive(key).state for key in ("gross", "vat")] == ["merged", "merged"]
    assert sum("test_net.py" in files for files in runs) == 3


def test_neither_an_agent_nor_a_change_can_write_the_verifiers_cache(start, tmp_path):
    def plant(name):
        return f"mkdir -p $UV_CACHE_DIR && touch $UV_CACHE_DIR/planted-by-{name}"

    sees_none = "not os.popen('ls $UV_CACHE_DIR | grep planted-by-agent').read()"
    work = GROSS | {
        "install.sh": plant("install"),
        "test_cache.py": check("cache", f"{sees_none} and os.system('{plant('test')}') == 0"),
    }
    project = "[[components]]\ninstall = 'mkdir -p $UV_CACHE_DIR/fetched; sh install.sh'"
    base = BASE | {"fleet-project.toml": project, "install.sh": ""}
    line, _ = start(base, coder=[Turn(write=work, shell=plant("agent"))])
    assert line.drive("gross").state == "merged"
    caches = tmp_path / "home/cache"
    [clean] = caches.glob("clean-*")
    assert (clean / "uv/fetched").is_dir()
    planted = {path.parents[1].name.partition("-")[0] for path in caches.glob("*/uv/planted-*")}
    assert planted == {"aifactory"}
