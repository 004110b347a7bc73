"""Real interpreters fail real checks; what is left of their output has no source in it."""

import shutil
import subprocess
import sys

import pytest

from fleet.tfactory.redaction import without_source

PYTHON = sys.executable
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


def redacted(command, folder, files=None):
    for name, source in (files or {}).items():
        (folder / name).write_text(source)
    ran = subprocess.run(
        command, shell=True, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return without_source(ran.stdout, command, (files or {}).values())


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (f"{PYTHON} -c \"hidden = 3; assert hidden == 4, 'got %d' % hidden\"", "got 3"),
        (f'{PYTHON} -c "assert hidden(3 == 4"', "SyntaxError"),
        (f"{PYTHON} - <<'END'\nhidden = 1\nassert hidden / 0\nEND", "ZeroDivisionError"),
        (
            f"{PYTHON} -c \"import sys; hidden = 1; sys.exit(repr(sys.orig_argv) + '\\nno luck')\"",
            "no luck",
        ),
        ("set -x; hidden=3; test $hidden = 4 || { echo wrong number; exit 1; }", "wrong number"),
        ("bash -c 'if hidden; then ) fi'", "syntax error"),
        ("bash -vc 'hidden=3; echo \"the total is wrong\"; exit 1'", "the total is wrong"),
        pytest.param(
            "node -e \"const hidden = 3; if (hidden !== 4) throw new Error('got ' + hidden)\"",
            "got 3",
            marks=needs_node,
        ),
        pytest.param(
            "node -e \"const hidden = 3; require('assert').strictEqual(hidden, 4)\"",
            "3 !== 4",
            marks=needs_node,
        ),
    ],
)
def test_a_check_keeps_its_message_and_loses_its_source(command, kept, tmp_path):
    output = redacted(command, tmp_path)
    assert kept in output
    assert "hidden" not in output


def test_the_traceback_of_a_newer_python_is_cleaned():
    command = "python -c \"from textkit import slug; assert slug('Café') == 'cafe'\""
    output = (
        "Traceback (most recent call last):\n"
        '  File "<string>", line 1, in <module>\n'
        "    from textkit import slug; assert slug('Café') == 'cafe'\n"
        "                                     ^^^^^^^^^^^^^^^^^^^^^^\n"
        "AssertionError\n"
    )
    assert without_source(output, command).splitlines()[1:] == [
        '  File "<string>", line 1, in <module>',
        "AssertionError",
    ]


def test_pytest_shows_values_but_no_source(tmp_path):
    source = (
        "def test_slug():\n"
        "    # the hidden reason\n"
        "    hidden = 'caf'\n"
        "    if hidden:\n"
        "        assert hidden == 'cafe'\n"
    )
    output = redacted(f"{PYTHON} -m pytest test_it.py", tmp_path, {"test_it.py": source})
    assert "'caf' == 'cafe'" in output
    assert "hidden" not in output
    assert "def test_slug" not in output


@needs_node
def test_node_shows_no_asserted_expression(tmp_path):
    source = (
        "const assert = require('assert');\nconst hidden = 3;\nif (1) assert.ok(hidden === 4);\n"
    )
    output = redacted("node it.js", tmp_path, {"it.js": source})
    assert "AssertionError" in output
    assert "hidden" not in output


def test_an_observed_value_that_the_check_also_holds_is_kept(tmp_path):
    assert redacted("echo 'Hello World (x=1)'; exit 1", tmp_path) == "Hello World (x=1)"
