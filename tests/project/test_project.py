import socket

import pytest

from fleet.domain.baseline import WHOLE_COMMAND, Baseline
from fleet.domain.environment import Environment
from fleet.domain.failure import EnvironmentBlocked, NetworkUnavailable
from fleet.git.checkout import Checkout
from fleet.project import installers
from fleet.project.baseline import measure_baseline
from fleet.project.project import Project
from fleet.project.reruns import settle_tests
from fleet.project.testrun import judge_tests, undeclared_tools
from tests.support.bases import PYPROJECT, PYTHON, package
from tests.support.changes import FLIP_OUTCOME, RED
from tests.support.repos import make_executor, make_repo

IMPATIENT = {"limits": {"command_s": {"install": 1}}}


@pytest.fixture
def open_project(tmp_path):
    executors = []

    def opened(files, settings=None, **commands):
        executors.append(executor := make_executor(tmp_path, **(settings or {})))
        repo = make_repo(tmp_path / f"repo-{len(executors)}.git", files)
        return Project(
            executor, Checkout.clone(executor, repo, "main"), Environment(commands=commands)
        )

    yield opened
    for executor in executors:
        executor.__exit__()


def statuses(project):
    assert project.install() is None
    return {test: case.status for test, case in project.test().cases.items()}


def blocked(project):
    with pytest.raises(EnvironmentBlocked) as raised:
        measure_baseline(project.executor, project.checkout, project.environment)
    return raised.value


def test_the_environment_holds_only_what_is_declared(open_project):
    project = open_project(PYTHON)
    assert project.install() is None
    assert project.run("python -c 'import textkit, pytest' && pytest -q").ok
    assert not project.run("python -c 'import pydantic'").ok
    assert not project.run("python -c 'import pytest'", tools=False).ok
    assert not project.installed_folders[0].is_relative_to(project.checkout.path)


def test_pytest_that_fleet_had_to_add_is_named(open_project):
    project = open_project(PYTHON)
    project.install()
    run = project.test()
    assert judge_tests(run, None) == []
    assert [found.signature for found in undeclared_tools(run)] == [
        "unit:missing_dependency:pytest"
    ]


def test_an_undeclared_import_is_a_missing_dependency_and_an_own_module_is_not(open_project):
    project = open_project(
        {"test_a.py": "import httpx", "test_b.py": "import httpx", "test_c.py": "import lib"}
        | {"deep/lib.py": ""}
    )
    project.install()
    found = [finding.signature for finding in judge_tests(project.test(), None)]
    assert found == ["unit:missing_dependency:httpx", "unit:test_failed:test_c.py"]


def test_a_hook_cannot_turn_a_failure_into_a_pass(open_project):
    project = open_project(PYTHON | {"conftest.py": FLIP_OUTCOME, "tests/test_red.py": RED})
    assert statuses(project)["tests/test_red.py::test_red"] == "failed"


def test_stopping_at_the_first_failure_hides_no_test(open_project):
    project = open_project(PYTHON | {"tests/test_red.py": RED}, test="pytest -x || true")
    found = statuses(project)
    assert found["tests/test_red.py::test_red"] == "failed"
    assert found["tests/test_textkit.py::test_shout"] == "passed"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("exit 3", {WHOLE_COMMAND: "failed"}),
        (
            r"printf 'ok 1 - a\nnot ok 2 - b\nok 3 - c # SKIP\n'",
            {"a": "passed", "b": "failed", "c": "skipped"},
        ),
        (
            r"printf -- '--- PASS: TestA (0s)\n--- FAIL: TestB (0s)\nFAIL\tx/y\t0.1s\n'",
            {"x/y::TestA": "passed", "x/y::TestB": "failed"},
        ),
        (
            """echo '<testsuite><testcase classname="A" name="b"><failure/></testcase>"""
            "</testsuite>' > $FLEET_JUNIT",
            {"A::b": "failed"},
        ),
        ("echo '<testsuite' > junit.xml; mkfifo $FLEET_JUNIT", {WHOLE_COMMAND: "passed"}),
    ],
)
def test_results_of_other_commands(open_project, command, expected):
    assert statuses(open_project({"main.c": ""}, test=command)) == expected


def test_a_broken_manifest_is_a_finding_but_blocks_on_the_base(open_project):
    project = open_project({"pyproject.toml": PYPROJECT + "dependencies = [\n"})
    assert project.install().code == "install_failed"
    assert blocked(project).reason == "base_install_failed"


def test_a_dead_index_is_tried_four_times(open_project, monkeypatch):
    monkeypatch.setattr(installers, "BACKOFF_S", (0, 0, 0))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        install = f"UV_HTTP_RETRIES=0 uv pip install --default-index {index} six"
        project = open_project({"main.c": ""}, install=install)
        with pytest.raises(NetworkUnavailable):
            project.install()
    assert project.executor.watch.text.count("trying again") == 3


@pytest.mark.parametrize(
    "said",
    [
        "ERR_PNPM_FETCH_502  GET https://index.example/a.tgz: Bad Gateway - 502",
        "Response Code: 503 (Service Unavailable)",
        "error: GET https://index.example/a - 504",
    ],
)
def test_a_failing_index_is_not_the_codes_fault(open_project, monkeypatch, said):
    monkeypatch.setattr(installers, "BACKOFF_S", ())
    with pytest.raises(NetworkUnavailable):
        open_project({"main.c": ""}, install=f"echo '{said}'; exit 1").install()


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({}, {"test": "no-such-tool check"}),
        (PYTHON, {"test": "no-such-tool check"}),
        (PYTHON, {"install": "no-such-tool get"}),
        ({"package.json": package("no-such-tool")}, {}),
    ],
)
def test_a_missing_tool_blocks_before_anything_is_spent(open_project, files, commands):
    error = blocked(open_project(files, **commands))
    assert error.reason == "missing_tool"
    assert "no-such-tool" in error.detail


def test_an_empty_repository_is_neither_installed_nor_tested(open_project):
    project = open_project({"README.md": ""}, install="pip install -e .", test="pytest -q")
    baseline = measure_baseline(project.executor, project.checkout, project.environment)
    assert baseline == Baseline(commit=project.checkout.head)


def test_a_hang_is_the_changes_fault_only_if_the_base_has_none(open_project):
    project = open_project({"main.c": ""}, {"limits": {"command_s": {"test": 1}}}, test="sleep 600")
    assert blocked(project).reason == "command_hung"
    findings = judge_tests(project.test(), Baseline(commit="0"))
    assert [finding.code for finding in findings] == ["tests_hung"]


def test_an_install_hang_is_the_changes_fault_only_if_the_base_installed(open_project):
    project = open_project({"main.c": ""}, IMPATIENT, install="sleep 600")
    assert blocked(project).reason == "command_hung"
    assert project.install(Baseline(commit="0", toolchain="custom")).code == "install_hung"


def test_a_test_that_the_baseline_took_for_green_is_run_again_before_it_is_blamed(open_project):
    project = open_project(PYTHON | {"tests/test_red.py": RED})
    project.install()
    lucky = Baseline(
        commit=project.checkout.head, results={"tests/test_red.py::test_red": "passed"}
    )
    findings, notes, concerns = settle_tests(project, project.test(), lucky)
    assert concerns == []
    assert findings == []
    assert notes == ["Flaky when run again: tests/test_red.py::test_red."]
