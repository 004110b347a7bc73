"""Running only some tests, and measuring lines, with the runners that need no download."""

import pytest

from fleet.project.coverage_reports import read_coverage
from tests.support.components import installed, manifest, not_run, statuses

KIT = "def one():\n    return 1\ndef two():\n    return (  # pragma: no cover\n        2\n    )\n"
CASES = (
    "import unittest, kit\nclass T(unittest.TestCase):\n"
    "    def test_one(self):\n        assert kit.one() == 1\n"
    "    def test_red(self):\n        assert 0\n"
    "    def test_still_red(self):\n        assert 0\n"
)
PYTHON = {"api/kit.py": KIT, "api/test_a.py": CASES, "api/test_b.py": CASES}
ONE = "api/test_a.py::T::test_one"


@pytest.mark.parametrize("command", ["python -m pytest", "python -m unittest"])
def test_python(tmp_path, command):
    with installed(tmp_path, PYTHON, "api", test=command) as component:
        run = component.test(["api/kit.py"], only=[ONE])
        assert statuses(run) == {ONE: "passed"}
        assert not_run(run, "api/kit.py") == [4, 5]
        assert run.coverage.tests == {"api/kit.py": {2: {ONE}}}
        run = component.test(only=["api/test_b.py", "api/test_gone.py"], stop_early=True)
        assert run.having("passed") == ["api/test_b.py::T::test_one"]
        assert run.having("failed") == ["api/test_b.py::T::test_red", "api/test_gone.py"]


SERVER = "import sys, time\nprint('up', flush=True)\ntime.sleep(60)\nprint('late')\n"
STARTS = """import importlib.util, multiprocessing, subprocess, sys, kit
def test_children():
    assert importlib.util.find_spec("coverage") is None
    worker = multiprocessing.Process(target=kit.two)
    worker.start(), worker.join()
    with subprocess.Popen([sys.executable, "server.py"], env={{}}, stdout=subprocess.PIPE) as it:
        it.stdout.readline()
        it.{}()
"""


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_other_processes_are_measured_or_the_gap_is_told(tmp_path, ending):
    files = {"kit.py": KIT, "server.py": SERVER, "test_a.py": STARTS.format(ending)}
    with installed(tmp_path, files) as component:
        run = component.test(["kit.py", "server.py"])
    assert statuses(run) == {"test_a.py::test_children": "passed"}
    assert not_run(run, "kit.py") == [2]
    assert run.coverage.partial == (ending == "kill")
    assert run.coverage.lines["server.py"][2] == (ending == "terminate")


def node_test(title):
    return f"require('node:test')('{title}', () => {{}});\n"


def test_nodes_own_runner(tmp_path):
    files = {"package.json": manifest(), "a.test.js": node_test("a"), "b.test.js": node_test("b")}
    with installed(tmp_path, files) as component:
        assert statuses(component.test(only=["b.test.js::b"])) == {"b.test.js::b": "passed"}


def test_a_linter_that_objects_first_is_one_failure_and_hides_no_test(tmp_path):
    files = {
        "package.json": manifest(scripts={"test": "xo && node --test"}),
        "node_modules/.bin/xo": "#!/usr/bin/env node\nconsole.log('untidy'); process.exit(1);\n",
        "a.test.js": node_test("a"),
    }
    with installed(tmp_path, files) as component:
        run = component.test()
    assert statuses(run) == {"package.json::xo": "failed", "a.test.js::a": "passed"}
    assert run.cases["package.json::xo"].detail == "untidy\n"


def test_what_an_install_puts_in_home_is_there_for_the_tests(tmp_path):
    commands = {"install": "echo 'ok 1 - kept' > ~/tool", "test": "cat ~/tool"}
    with installed(tmp_path, {"main.c": ""}, **commands) as component:
        assert statuses(component.test()) == {"kept": "passed"}


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("SF:p/a.x\r\nDA:1,3\r\nDA:2,0\r\nDA:x,1\r\nSF:b.x\r\nDA:1,1\r\n", {1: True, 2: False}),
        ("mode: set\np/a.x:1.2,2.9 1 0\np/a.x:2.1,2.4 1 1\n", {1: False, 2: True}),
        (
            '<r><package><class filename="a.x"><line number="4" hits="1"/></class></package></r>',
            {4: True},
        ),
        (
            '<r><package name="p"><sourcefile name="a.x"><line nr="4" ci="0"/>'
            "</sourcefile></package></r>",
            {4: False},
        ),
        ("<r><package", None),
    ],
)
def test_report_formats(tmp_path, report, expected):
    (tmp_path / "report").write_text(report)
    assert (
        read_coverage([tmp_path / "report"], ["src/p/a.x"], tmp_path).get("src/p/a.x") == expected
    )
