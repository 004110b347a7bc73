"""Work that is right only where it was written."""

import os

import pytest

from fleet.domain.environment import Environment
from tests.support.bases import PYPROJECT
from tests.support.gating import objections, verdict_on
from tests.support.textkit import BASE, contract, criterion

DAY = "import datetime as dt\n\n\ndef day(stamp):\n    return dt.datetime.fromtimestamp({}).day\n"
LOCAL, UTC = DAY.format("stamp"), DAY.format("stamp, dt.timezone.utc")
REFUSED = ["passes_in_one_setting"]


def change(source, claim):
    return {
        "days.py": source,
        "test_days.py": f"import days\n\n\ndef test_it():\n    assert {claim}\n",
    }


@pytest.mark.parametrize(
    ("source", "stamp", "env", "findings"),
    [
        (LOCAL, 80000, {}, REFUSED),
        (LOCAL, 0, {}, REFUSED),
        (UTC, 0, {}, []),
        (LOCAL, 0, {"TZ": "UTC"}, []),
    ],
    ids=[
        "wrong in the east",
        "wrong in the west",
        "right everywhere",
        "the project states its zone",
    ],
)
def test_another_time_zone(tmp_path, source, stamp, env, findings):
    edits, plan = change(source, f"days.day({stamp}) == 1"), contract(project=Environment(env=env))
    verdict = verdict_on(tmp_path, BASE, edits, plan, "other settings")
    assert objections(verdict) == (findings, [])
    assert all("TZ=" in each.observed for each in verdict.findings)


def test_another_date(tmp_path):
    source = "import datetime\n\n\ndef now():\n    return datetime.datetime.now().timestamp()\n"
    edits = change(source, "days.now() < __import__('os').stat('.').st_mtime + 86400")
    verdict = verdict_on(tmp_path, BASE, edits, contract(), "other settings")
    assert objections(verdict) == (REFUSED, [])
    assert "400 days from now" in verdict.findings[0].observed


def test_a_failure_that_does_not_repeat_is_not_blamed_on_the_setting(tmp_path):
    once = (
        "import os\n\n\ndef fine():\n"
        "    is_first = os.getenv('TZ') == 'Pacific/Chatham' and not os.path.exists(MARK)\n"
        "    return not (is_first and open(MARK, 'w'))\n\n\n"
        f"MARK = os.environ['UV_CACHE_DIR'] + '-{tmp_path.name}-{os.getpid()}'\n"
    )
    verdict = verdict_on(tmp_path, BASE, change(once, "days.fine()"), contract(), "other settings")
    assert objections(verdict) == ([], ["newly_flaky"])


FOR_USERS = PYPROJECT + 'dependencies = ["six"]\n'
FOR_WORK = PYPROJECT + '[dependency-groups]\ndev = ["six"]\n'
LATE = "def late():\n    from six import moves\n"
OPTIONAL = "def late():\n    try:\n        import six\n    except ImportError:\n        pass\n"
IMPORTING = {"textkit.py": "import six\n" + BASE["textkit.py"]}


@pytest.mark.parametrize(
    ("base", "edits", "findings"),
    [
        ({"pyproject.toml": FOR_WORK}, IMPORTING, ["development_dependency"]),
        ({"pyproject.toml": FOR_WORK}, IMPORTING | {"pyproject.toml": FOR_USERS}, []),
        (
            IMPORTING | {"pyproject.toml": FOR_USERS},
            {"pyproject.toml": FOR_WORK},
            ["development_dependency"],
        ),
        (IMPORTING | {"pyproject.toml": FOR_WORK}, {"textkit.py": "import six\nX = 1\n"}, []),
        ({"pyproject.toml": FOR_WORK}, {"late.py": LATE}, ["development_dependency"]),
        ({"pyproject.toml": FOR_WORK}, {"late.py": OPTIONAL}, []),
    ],
    ids=[
        *("imported", "declared", "moved to the development group", "the base's fault"),
        *("imported by a function", "optional"),
    ],
)
def test_the_runtime_dependencies_alone(tmp_path, base, edits, findings):
    verdict = verdict_on(tmp_path, BASE | base, edits, contract(), "runtime imports")
    assert objections(verdict) == (findings, [])


def test_imports_that_could_not_be_tried_are_a_concern(tmp_path):
    breaks_the_loader = IMPORTING | {"signal.py": "raise SystemExit('no signals here')\n"}
    base = BASE | {"pyproject.toml": FOR_WORK}
    verdict = verdict_on(tmp_path, base, breaks_the_loader, contract(), "runtime imports")
    assert objections(verdict) == ([], ["imports_not_checked"])


@pytest.mark.parametrize(("needs_change", "unproven"), [(False, ["prose"]), (True, [])])
def test_the_builders_own_test_does_not_stand_for_prose(tmp_path, needs_change, unproven):
    check = "test -f days.py" if needs_change else "python -m pytest -q"
    plan = contract(criterion(1, check), intent="Count days.", prose_verified=False)
    edits = change(UTC, "days.day(0) == 1")
    verdict = verdict_on(tmp_path, BASE, edits, plan, "proofs", "on the base")
    assert [each.ac_id for each in verdict.verification.unproven] == unproven


def test_a_file_that_loads_in_one_time_zone_only(tmp_path):
    edits = change(LOCAL + "\n\nNAME = {1: 'first'}[day(80000)]\n", "days.NAME == 'first'")
    verdict = verdict_on(tmp_path, BASE, edits, contract(), "other settings")
    assert objections(verdict) == (REFUSED, [])
    assert "KeyError" in verdict.findings[0].observed
    assert "also pass" not in " ".join(verdict.notes)
