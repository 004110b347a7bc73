"""The gates under the install and test commands that a brief states."""

import pytest

from fleet.domain.contract import BuiltIn, Criterion, Lane
from fleet.domain.failure import EnvironmentBlocked
from tests.support.bases import PY_FEATURE, PY_SOURCE
from tests.support.changes import CLI, CLI_TEST, Change
from tests.support.gating import gate

SAYS = '[ "$(sh greet.sh)" = %s ]\n'
GREETER = {"greet.sh": "echo hi\n", "check.sh": SAYS % "hi"}
TESTED_BY_SCRIPT = {"commands": {"test": "sh check.sh"}}
COPYING_INSTALL = 'cp src/*.py "$VIRTUAL_ENV"/lib/*/site-packages/'


def codes(tmp_path, base, edits, **brief):
    change = Change(base, edits, brief=TESTED_BY_SCRIPT | brief)
    return [finding.code for finding in gate(tmp_path, change)[0]]


def test_the_test_script_is_a_test_whatever_its_name(tmp_path):
    edits = {"part.sh": "echo bye\n", "check.sh": SAYS % "hi" + '[ "$(sh part.sh)" = bye ]\n'}
    assert codes(tmp_path, GREETER, edits) == []


def test_the_test_script_cannot_be_emptied(tmp_path):
    edits = {"greet.sh": "echo ho\n", "check.sh": "true\n", "tests/token.sh": "true\n"}
    assert codes(tmp_path, GREETER, edits) == ["test_weakened"]


def test_a_waiver_names_the_test_script(tmp_path):
    edits = {"greet.sh": "echo ho\n", "check.sh": SAYS % "ho"}
    assert codes(tmp_path, GREETER, edits, changes_tests=["check.sh"]) == []


def test_a_test_script_that_the_base_lacks_was_not_red_there(tmp_path):
    edits = {"check.sh": SAYS % "ho"}
    assert codes(tmp_path, {"greet.sh": "echo hi\n"}, edits) == ["test_command_failed"]


def test_a_command_that_hangs_without_any_code_is_not_the_builders_fault(tmp_path):
    change = Change({"README.md": "New.\n"}, GREETER, brief={"commands": {"test": "sleep 600"}})
    with pytest.raises(EnvironmentBlocked, match="hung"):
        gate(tmp_path, change, settings={"limits": {"command_s": {"test": 1}}})


def test_lines_count_in_an_installed_copy_and_in_a_child_with_its_own_environment(tmp_path):
    edits = {
        "src/textkit.py": PY_FEATURE["textkit.py"],
        "cli.py": CLI,
        "tests/test_cli.py": CLI_TEST.replace("text=True", "text=True, env={}"),
    }
    brief = {"commands": {"install": COPYING_INSTALL, "test": "pytest -q"}}
    findings, notes, _ = gate(tmp_path, Change({"src/textkit.py": PY_SOURCE}, edits, brief=brief))
    assert findings == []
    assert "8 of 8 changed lines" in notes


def test_a_runner_is_declared_even_if_the_stated_install_passes_it_by(tmp_path):
    declares = Criterion(
        id="AC1",
        text="Declared",
        source="implicit",
        lane=Lane.UNIT,
        probe=BuiltIn.DEPENDENCIES,
    )
    edits = PY_FEATURE | {"requirements-dev.txt": "pytest>=8\n"}
    change = Change({}, edits, brief={"commands": {"install": "true"}})
    assert gate(tmp_path, change, criteria=(declares,))[0] == []
