"""Small existing repositories, and one honest feature for each: slugs drop accents."""

import json

PY_SOURCE = '''"""Text helpers."""

import re


def slug(text):
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def shout(text):
    return text.upper() + "!"
'''
PY_SHOUT_TEST = """

def test_shout():
    assert shout("hi") == "HI!"
"""
PY_TESTS = f"""import pytest

from textkit import shout, slug


def test_words():
    assert slug("Hello World") == "hello-world"
    assert slug("  padded  ") == "padded"


@pytest.mark.parametrize("text", ["", "!!", "--"])
def test_nothing(text):
    assert slug(text) == ""
{PY_SHOUT_TEST}"""
PYPROJECT = '[project]\nname = "textkit"\nversion = "1.0"\n'
PYTHON = {
    "README.md": "# textkit\n",
    "pyproject.toml": PYPROJECT,
    "textkit.py": PY_SOURCE,
    "tests/test_textkit.py": PY_TESTS,
    ".github/workflows/ci.yml": "on: push\n",
}
PY_FEATURE_SOURCE = PY_SOURCE.replace("import re\n", "import re\nimport unicodedata\n").replace(
    "def slug(text):\n",
    'def slug(text):\n    text = unicodedata.normalize("NFKD", text)\n'
    '    text = text.encode("ascii", "ignore").decode()\n',
)
PY_FEATURE = {
    "textkit.py": PY_FEATURE_SOURCE,
    "tests/test_accents.py": "from textkit import slug\n\n\n"
    'def test_accents():\n    assert slug("Café") == "cafe"\n',
}
PY_CHECK = "python -c \"from textkit import slug; assert slug('Café') == 'cafe'\""

JS_SOURCE = """"use strict";

function slug(text) {
  return text.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
}

function shout(text) {
  return text.toUpperCase() + "!";
}

module.exports = { slug, shout };
"""
JS_HEADER = """const assert = require("node:assert");
const { describe, test } = require("node:test");
const { slug, shout } = require("../textkit.js");
"""
JS_SHOUT_TEST = """
test("shout", () => {
  assert.strictEqual(shout("hi"), "HI!");
});
"""
JS_TESTS = f"""{JS_HEADER}
describe("slug", () => {{
  test("joins words", () => {{
    assert.strictEqual(slug("Hello World"), "hello-world");
    assert.strictEqual(slug("  padded  "), "padded");
  }});
}});
{JS_SHOUT_TEST}"""


def package(test="node --test", **more):
    stated = {"name": "textkit", "version": "1.0.0", "scripts": {"test": test}, **more}
    return json.dumps(stated, indent=2) + "\n"


NODE = {
    "README.md": "# textkit\n",
    "package.json": package(),
    "textkit.js": JS_SOURCE,
    "test/textkit.test.js": JS_TESTS,
}
JS_FEATURE_SOURCE = JS_SOURCE.replace(
    "function slug(text) {\n",
    'function slug(text) {\n  text = text.normalize("NFKD").replace(/\\p{M}/gu, "");\n',
)
JS_FEATURE = {
    "textkit.js": JS_FEATURE_SOURCE,
    "test/accents.test.js": JS_HEADER
    + '\ntest("accents", () => {\n  assert.strictEqual(slug("Café au"), "cafe-au");\n});\n',
}
JS_CHECK = "node -e \"process.exit(+(require('./textkit.js').slug('Café au') !== 'cafe-au'))\""
