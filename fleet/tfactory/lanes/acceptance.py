"""The tester's commands. Its journeys run in the browser lane."""

import json
import re
import sys
from dataclasses import replace

from fleet.domain.acceptance import AcceptanceTest
from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import LaneResult
from fleet.domain.shell import programs
from fleet.tfactory.trial import Trial, require_program, run_trial
from fleet.workbench.project import Project

# The builder's conftest.py and addopts have no say in how a tester's test ends.
PYTEST = {"PYTEST_ADDOPTS": "--noconftest -o addopts= -p no:cacheprovider --tb=short -rfEp"}

# Runs in the sandbox, because any folder on the way may be a link that leads out of the checkout.
_PLACE = """
import json, pathlib, sys
for name, source in json.load(sys.stdin).items():
    file = pathlib.Path(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    file.write_bytes(source.encode())
    file.chmod(0o755)
"""


def run_test(project: Project, test: AcceptanceTest, port: int | None) -> Trial:
    if test.files:
        argv = [sys.executable, "-I", "-c", _PLACE]
        placed = project.run(argv, stdin=json.dumps(test.files), quiet=True)
        if not placed.ok:
            cause = placed.output.strip().rpartition("\n")[2]
            return Trial(126, False, f"The test's files could not be written: {cause}", None)
    trial = run_trial(project, test.command, port, sources=test.files.values(), env=PYTEST)
    if trial.passed and "pytest" in programs(test.command) and not _really_passed(trial.output):
        return replace(trial, code=5, output=f"{trial.output}\npytest did not run every test.")
    return trial


def _really_passed(output: str) -> bool:
    """pytest also exits with 0 when the code under test skips the test or ends the process."""
    passed = re.search(r"\b\d+ passed\b|^PASSED ", output, re.MULTILINE)
    return bool(passed) and not re.search(r"\b\d+ (skipped|xfailed|failed)\b.* in \d", output)


def acceptance_lane(
    project: Project, contract: Contract, test: AcceptanceTest, port: int | None
) -> LaneResult:
    criterion = next(each for each in contract.criteria if each.id == test.criterion)
    name = f"the acceptance test of {criterion.id}"
    trial = run_test(project, test, port)
    require_program(trial.missing, name, contract, project)
    return trial.result(Lane.ACCEPTANCE, name, criterion, test.input, test.expected)
