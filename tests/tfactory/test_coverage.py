"""Which changed lines the tests must run."""

import pytest

from tests.support.gating import objections, verdict_on
from tests.support.textkit import contract

BASE = {
    "api/requirements.txt": "",
    "api/price.py": "NET = 1\n",
    "api/test_price.py": "import price\n\ndef test_net():\n    assert price.NET == 1\n",
    "web/package.json": '{"scripts": {"test": "node --test"}}',
    "web/label.js": "exports.label = 'Price';\n",
    "common/tax.py": "RATE = 1\n",
}
GROSS = {
    "api/price.py": "NET = 1\nGROSS = 2\n",
    "api/test_gross.py": "import price\n\ndef test_gross():\n    assert price.GROSS == 2\n",
}
TAX = {"common/tax.py": "RATE = 2\n"}
TAX_TEST = """import runpy

def test_tax():
    assert runpy.run_path("../common/tax.py")["RATE"] == 2
"""


@pytest.mark.parametrize(
    ("edits", "unrun"),
    [
        ({"web/label.js": "exports.label = 'Cost';\n"}, "web/label.js: 1"),
        (TAX, "common/tax.py: 1"),
        (TAX | {"api/test_tax.py": TAX_TEST}, None),
    ],
    ids=["a component with no tests", "no component", "another component tests it"],
)
def test_the_tests_of_one_component_do_not_stand_for_another(tmp_path, edits, unrun):
    verdict = verdict_on(tmp_path, BASE, GROSS | edits, contract(), "coverage")
    assert objections(verdict) == (["low_diff_coverage"] if unrun else [], [])
    assert all(finding.observed.endswith(unrun) for finding in verdict.findings)


@pytest.mark.parametrize(("cents", "codes"), [(100, []), (10, ["low_diff_coverage"])])
def test_a_function_that_only_has_another_place_needs_no_test(tmp_path, cents, codes):
    moved = "def cents(price):\n    whole = int(price)\n    return whole * %d\n"
    rest = "".join(f"RATE_{number} = {number}\n" for number in range(9)) + "NET = 1\n"
    base = {"price.py": moved % 100 + rest, "test_price.py": BASE["api/test_price.py"]}
    verdict = verdict_on(tmp_path, base, {"price.py": rest + moved % cents}, contract(), "coverage")
    assert objections(verdict) == (codes, [])


FEE = "def fee():\n    low = %d\n    high = low + 1\n    return high\n"
VIEW = "def view():\n" + "    print(1)\n" * 9


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FEE % 1 + VIEW + FEE % 2, VIEW + FEE % 2 + FEE % 1),
        (f"@staticmethod\n{FEE % 1}{VIEW}", f"@staticmethod\n{VIEW}{FEE % 1}"),
    ],
    ids=["another of its name wins", "it leaves its decorator"],
)
def test_one_whose_place_matters_does(tmp_path, before, after):
    base = {"price.py": f"NET = 1\n{before}", "test_price.py": BASE["api/test_price.py"]}
    verdict = verdict_on(tmp_path, base, {"price.py": f"NET = 1\n{after}"}, contract(), "coverage")
    assert objections(verdict) == (["low_diff_coverage"], [])


ROWS = "".join(f"    {number},\n" for number in range(20))
WORDS = "".join(f"            'word {number}',\n" for number in range(20))
PYTHON = {"price.py": "NET = 1\n", "test_price.py": BASE["api/test_price.py"]}
NODE = {
    "package.json": BASE["web/package.json"],
    "price.js": "exports.net = 1;\n",
    "price.test.js": "require('node:test')('net', () => require('./price'));\n",
}
STEPS = "    .filter((row) => row.price)\n    .map((row) => row.price)\n    .find((price) => price)"
CALLED = "".join(f"    net += {number}\n" for number in range(9))


@pytest.mark.parametrize(
    ("base", "path", "added", "share"),
    [
        (PYTHON, "price.py", f"ROWS = [\n{ROWS}]\ndef tax():\n    return 2\n", "2 of 3"),
        (
            NODE,
            "price.js",
            f"const rows = [\n{ROWS}];\nif (!rows) {{\n  exports.tax = 2;\n}}\n",
            "2 of 3",
        ),
        (NODE, "price.js", f"if (!exports)\n  []\n{STEPS};\n", "1 of 5"),
        (
            PYTHON,
            "price.py",
            f"for net in [1]:\n{CALLED}    if not net:\n        raise OSError(\n{WORDS}        )\n",
            "11 of 12",
        ),
    ],
    ids=["a table in Python", "a table in JavaScript", "callbacks", "a long message"],
)
def test_a_statement_counts_once_however_it_is_wrapped(tmp_path, base, path, added, share):
    verdict = verdict_on(tmp_path, base, {path: base[path] + added}, contract(), "coverage")
    said = [*verdict.notes, *(finding.observed for finding in verdict.findings)]
    assert any(f"run {share} changed lines" in each for each in said), said
    assert objections(verdict) == (["low_diff_coverage"] if share != "11 of 12" else [], [])
