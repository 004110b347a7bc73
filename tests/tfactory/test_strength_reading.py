"""The gates on evidence that only read a change."""

import pytest

from fleet.change.model import Change, Policy
from fleet.git.checkout import Checkout
from fleet.tfactory.strength.assertion_free import assertion_free
from fleet.tfactory.strength.changed_code import ChangedCode
from fleet.tfactory.strength.removed_functions import removed_but_used
from tests.support.repos import make_bench
from tests.support.textkit import changed

OLD, NEW = "def old():\n    return 1\n", "def new():\n    return 2\n"
PYTHON = {"src/kit/text.py": OLD + NEW, "src/kit/cli.py": "from kit.text import old\n"}
JS = {
    "lib/text.js": "exports.old = () => 1;\nexports.other = () => 2;\n",
    "cli.js": "const text = require('./lib/text');\ntext.old();\n",
}


@pytest.fixture
def code_of(tmp_path):
    with make_bench(tmp_path) as bench:

        def read(base, edits):
            repo, base_commit, head = changed(tmp_path, edits, base)
            checkout = Checkout.clone(bench, repo, "work")
            return ChangedCode(Change(checkout, base_commit, head, Policy(bench.settings.gates)))

        yield read


@pytest.mark.parametrize(
    ("base", "edits", "subject"),
    [
        (PYTHON, {"src/kit/text.py": NEW}, "src/kit/text.py::old"),
        (PYTHON, {"src/kit/text.py": None, "src/kit/words.py": OLD + NEW}, "src/kit/text.py::old"),
        (JS, {"lib/text.js": "exports.other = () => 2;\n"}, "lib/text.js::old"),
    ],
    ids=["python", "its file moved", "javascript"],
)
def test_a_removed_function_that_is_still_used(code_of, base, edits, subject):
    assert [each.subject for each in removed_but_used(code_of(base, edits))] == [subject]


@pytest.mark.parametrize(
    "edits",
    [
        {"src/kit/text.py": NEW, "src/kit/cli.py": "from kit.text import new  # not old\n"},
        {"src/kit/text.py": f"from kit.legacy import old\n{NEW}", "src/kit/legacy.py": OLD},
        {"src/kit/text.py": f"{NEW}old = new\n"},
        {"src/kit/text.py": None, "src/kit/text/__init__.py": OLD},
        {"src/kit/text.py": NEW, "src/kit/cli.py": "from other import old\n"},
    ],
    ids=["with its use", "imported back", "an alias", "now a package", "a namesake"],
)
def test_a_removal_that_breaks_nobody(code_of, edits):
    assert removed_but_used(code_of(PYTHON, edits)) == []


ASSERTS_NEW = "def test_new():\n    assert new() == 2\n"


@pytest.mark.parametrize(
    ("tests", "refused"),
    [
        (ASSERTS_NEW + "def test_old():\n    old()\n", ["test_old"]),
        (ASSERTS_NEW + "def test_both():\n    assert old() == 1 or True\n", ["test_both"]),
        (ASSERTS_NEW + "def test_twice():\n    new()\n    new()\n", []),
        ("def test_old(same):\n    same(old(), 1)\n", []),
    ],
    ids=["unchecked function", "cannot fail", "checked elsewhere", "a fixture asserts"],
)
def test_tests_without_assertions(code_of, tests, refused):
    base = {"tests/conftest.py": "def same():\n    def go(a, b):\n        assert a == b\n"}
    findings, _ = assertion_free(code_of(base, {"kit.py": OLD + NEW, "tests/test_a.py": tests}), {})
    assert [each.subject.rpartition("::")[2] for each in findings] == refused
