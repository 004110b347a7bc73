"""The base's tests, checks, data and settings also judge the change's source."""

import pytest

from fleet.domain.brief import Commands
from fleet.domain.environment import ComponentSpec, Environment
from tests.support.gating import objections, verdict_on
from tests.support.textkit import BASE, DASHES, GOOD, WRONG, contract, criterion

SHOWS = "python -c \"import textkit; print(textkit.slug('A B'))\""
TARGET = {"Makefile": f"accept:\n\t{DASHES}\n"}
BENT = DASHES.replace("a-b", "a_b")
SCRIPT = {"Makefile": "prove:\n\t@sh tools/prove.sh\n", "tools/prove.sh": DASHES}
DATA = {"Makefile": f"prove:\n\t{SHOWS} | diff - want.txt\n", "want.txt": "a-b\n"}
PRODUCT = {"Makefile": "prove:\n\tpython app.py\n", "app.py": "raise SystemExit(1)\n"}


@pytest.mark.parametrize(
    ("check", "base", "change", "is_refused"),
    [
        ("make accept", TARGET, WRONG | {"Makefile": f"accept:\n\t{BENT}\n"}, True),
        ("make accept", TARGET, {"Makefile": "accept:\n\ttrue\n"}, True),
        ("make accept", TARGET, GOOD | {"Makefile": TARGET["Makefile"] + "tidy:\n\ttrue\n"}, False),
        ("make accept", {"Makefile": "tidy:\n\ttrue\n"}, GOOD | TARGET, False),
        ("sh prove.sh", {"prove.sh": DASHES}, WRONG | {"prove.sh": BENT}, True),
        (f"{SHOWS} | diff - want.txt", {"want.txt": "a-b\n"}, WRONG | {"want.txt": "a_b\n"}, True),
        ("grep -q dash flags.txt", {"flags.txt": "lower\n"}, GOOD | {"flags.txt": "dash\n"}, False),
        ("make prove", SCRIPT, WRONG | {"tools/prove.sh": BENT}, True),
        ("make prove", SCRIPT, GOOD | {"tools/prove.sh": f"{DASHES}\necho proven\n"}, False),
        ("make prove", DATA, WRONG | {"want.txt": "a_b\n"}, True),
        ("make prove", PRODUCT, {"app.py": "print('mended')\n"}, False),
    ],
    ids=[
        *("target bent", "target emptied", "another target added", "the target is new"),
        *("script bent", "data bent", "the product's own data"),
        *("a target's script bent", "a target's script added to", "a target's data bent"),
        "a target starts the product",
    ],
)
def test_a_check_runs_with_the_bases_files_too(tmp_path, check, base, change, is_refused):
    plan = contract(criterion(1, check))
    verdict = verdict_on(tmp_path, BASE | base, change, plan, "proofs", "the base's checks")
    assert objections(verdict) == (["check_rewritten"] * is_refused, [])


READS = "from textkit import *\ndef test_case(): assert slug('A B') == open('case.txt').read()\n"
USES = "def slug(text):\n    return text.lower().replace(*open('case.txt').read())\n"


@pytest.mark.parametrize(
    ("base", "change", "findings"),
    [
        (
            {"test_case.py": READS, "case.txt": "a b"},
            WRONG | {"case.txt": "a_b"},
            ["test_weakened"],
        ),
        ({"case.txt": ""}, GOOD | {"textkit.py": USES, "case.txt": " -"}, []),
    ],
    ids=["an expected value", "the product's own"],
)
def test_data_outside_the_tests_folder(tmp_path, base, change, findings):
    verdict = verdict_on(tmp_path, BASE | base, change, contract(), "the base's tests")
    assert objections(verdict) == (findings, [])


def test_a_fixture_that_follows_a_rename_can_be_disputed(tmp_path):
    fixture = "import pytest, textkit\n\n\n@pytest.fixture\ndef it():\n    return textkit.{}\n"
    test = "def test_it(it):\n    assert it('A') == 'a'\n"
    base = BASE | {"conftest.py": fixture.format("slug"), "test_textkit.py": test}
    renamed = BASE["textkit.py"].replace("slug", "slugify")
    change = {"textkit.py": renamed, "conftest.py": fixture.format("slugify")}
    gates = ("the base's tests", "the base's test settings")
    assert objections(verdict_on(tmp_path, base, change, contract(), *gates)) == (
        ["test_weakened"],
        [],
    )


UNTESTED = "\n\ndef shout(text):\n    return text.upper()\n"


@pytest.mark.parametrize(("more", "findings"), [(UNTESTED, ["settings_loosened"]), ("", [])])
def test_a_minimum_of_coverage_is_the_bases(tmp_path, more, findings):
    floor = "[report]\nfail_under = {}\n"
    base = BASE | {".coveragerc": floor.format(100), "requirements.txt": "pytest\npytest-cov\n"}
    change = GOOD | {"textkit.py": GOOD["textkit.py"] + more, ".coveragerc": floor.format(50)}
    plan = contract(commands=Commands(test="pytest --cov=textkit"))
    verdict = verdict_on(tmp_path, base, change, plan, "the base's test settings")
    assert objections(verdict) == (findings, [])


@pytest.mark.peer
@pytest.mark.parametrize(("more", "findings"), [(UNTESTED, ["settings_loosened"]), ("", [])])
def test_a_red_test_hides_no_minimum_of_coverage(tmp_path, more, findings):
    minimum = "[report]\nfail_under = {}\n"
    base = BASE | {".coveragerc": minimum.format(100), "requirements.txt": "pytest\npytest-cov\n"}
    base |= {"test_red.py": "def test_red():\n    assert not __name__\n"}
    change = GOOD | {"textkit.py": GOOD["textkit.py"] + more, ".coveragerc": minimum.format(50)}
    plan = contract(commands=Commands(test="pytest --cov=textkit"))
    verdict = verdict_on(tmp_path, base, change, plan, "the base's test settings")
    assert objections(verdict) == (findings, [])


@pytest.mark.parametrize(("script", "concerns"), [("b.sh", ["base_tests_not_run"]), ("a.sh", [])])
def test_the_bases_tests_cannot_be_set_up_on_the_new_code(tmp_path, script, concerns):
    base = BASE | {"Makefile": "ready:\n\tsh a.sh\n", "a.sh": "true\n"}
    edits = {"a.sh": None} | {"Makefile": f"ready:\n\t@sh {script}\n", script: "true\n"}
    plan = contract(project=Environment(components=[ComponentSpec(setup="make ready")]))
    assert objections(verdict_on(tmp_path, base, edits, plan, "the base's tests")) == ([], concerns)
