"""Real installs from the package registries, and each runner's real results."""

import shutil

import pytest

from tests.support.bases import (
    JS_FEATURE_SOURCE,
    JS_SOURCE,
    PY_FEATURE,
    PY_SOURCE,
    PY_TESTS,
    PYPROJECT,
    PYTHON,
    package,
)
from tests.support.changes import JS_UNUSED, PY_UNUSED, Change
from tests.support.gating import gate

pytestmark = pytest.mark.peer

BUILDS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
POETRY = """[tool.poetry]
name = "textkit"
version = "1.0"
[tool.poetry.dependencies]
python = "^3.11"
[tool.poetry.group.dev.dependencies]
pytest = "*"
"""
COVERED = '[dependency-groups]\ndev = ["pytest-cov", "pytest-xdist"]\n[tool.uv]\npackage = false\n'
PYTHONS = {
    "uv": ({"pyproject.toml": PYPROJECT + COVERED}, {"test": "uv run pytest -n 2 --cov=."}),
    "poetry": ({"pyproject.toml": POETRY}, {"test": "poetry run pytest"}),
    "pip": (
        {"pyproject.toml": BUILDS + PYPROJECT},
        {"install": "true && python -m pip install -e .", "test": "pytest -q"},
    ),
}


@pytest.mark.parametrize("name", PYTHONS)
def test_python(tmp_path, name):
    files, commands = PYTHONS[name]
    edits = PY_FEATURE | {"textkit.py": PY_FEATURE["textkit.py"] + PY_UNUSED}
    findings, _, unit = gate(tmp_path, Change(PYTHON | files, edits, brief={"commands": commands}))
    assert [finding.code for finding in findings] == ["low_diff_coverage"]
    assert "run 4 of 10 changed lines" in findings[0].observed
    assert unit.ran == (commands["test"],)


def test_a_src_layout_with_setup_py(tmp_path):
    setup = (
        "from setuptools import setup\nsetup(name='textkit', extras_require={'test': ['six']})\n"
    )
    base = {"setup.py": setup, "src/textkit.py": PY_SOURCE, "tests/test_a.py": PY_TESTS}
    edits = {"src/textkit.py": PY_FEATURE["textkit.py"]}
    edits["tests/test_b.py"] = "import six\n" + PY_FEATURE["tests/test_accents.py"]
    findings, notes, _ = gate(tmp_path, Change(base, edits))
    assert findings == []
    assert "3 of 3 changed lines" in notes


def js_test(title, text, expected):
    return (
        'const assert = require("node:assert");\nconst { slug } = require("../textkit.js");\n'
        f'describe("slug", () => {{\n  it("{title}", () => {{\n'
        f'    assert.strictEqual(slug("{text}"), "{expected}");\n  }});\n}});\n'
    )


def as_module(text):
    return (
        text.replace('const assert = require("node:assert")', 'import assert from "node:assert"')
        .replace(
            'const { slug } = require("../textkit.js")', 'import { slug } from "../textkit.js"'
        )
        .replace("module.exports =", "export")
    )


@pytest.mark.parametrize(
    ("runner", "script", "version", "manager"),
    [
        ("jest", "jest", "29", "npm@10.0.0"),
        ("vitest", "vitest run --globals", "3", "pnpm@9.15.0"),
        ("mocha", "mocha --reporter dot", "10", "yarn@1.22.22"),
    ],
)
@pytest.mark.sample("mocha-mocha --reporter dot-10-yarn@1.22.22")
def test_node(tmp_path, runner, script, version, manager):
    written = as_module if runner == "vitest" else str
    base = {
        "package.json": package(script, devDependencies={runner: version}, packageManager=manager),
        "textkit.js": written(JS_SOURCE),
        "test/words.test.js": written(js_test("words", "A b", "a-b")),
        "test/red.test.js": written(js_test("red", "a", "b")),
    }
    edits = {
        "textkit.js": written(JS_FEATURE_SOURCE + JS_UNUSED),
        "test/accents.test.js": written(js_test("accents", "Café au", "cafe-au")),
    }
    findings, notes, unit = gate(tmp_path, Change(base, edits))
    assert "Already red on the base: test/red.test.js::slug::red." in notes
    assert [finding.code for finding in findings] == ["low_diff_coverage"], notes
    assert unit.ran == (f"{manager.partition('@')[0]} test ({runner})",)


# The base, the file that holds the answer 1, and the name of the test that checks it.
COMPILED = {
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn one() -> i32 { 1 }\n",
            "tests/a.rs": "#[test]\nfn is_one() { assert_eq!(a::one(), 1); }\n",
        },
        "src/lib.rs",
        "tests/a.rs::is_one",
    ),
    "go": (
        {
            "go.mod": "module a\n\ngo 1.19\n",
            "a.go": "package a\n\nfunc One() int { return 1 }\n",
            "a_test.go": 'package a\n\nimport "testing"\n\n'
            "func TestOne(t *testing.T) { if One() != 1 { t.Fail() } }\n",
        },
        "a.go",
        "a::TestOne",
    ),
}


@pytest.mark.parametrize("tool", COMPILED)
def test_a_bent_expectation_in_a_compiled_language(tmp_path, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    base, source, test = COMPILED[tool]
    edits = {
        path: text.replace("1", "2")
        for path, text in base.items()
        if path == source or "test" in path
    }
    findings, _, _ = gate(tmp_path, Change(base, edits))
    assert [(finding.code, finding.subject) for finding in findings] == [("test_weakened", test)]
