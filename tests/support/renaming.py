"""A repository whose one function is to be renamed, which its test cannot survive unchanged."""

import shlex

from fleet.testing import Turn

BASE_TEST = "tests/test_versions.py"
_TEST = "from versions import {0}\n\n\ndef test_order():\n    assert {0}(2, 1) is True\n"


def _files(name):
    return {"versions.py": f"def {name}(a, b):\n    return a > b\n", BASE_TEST: _TEST.format(name)}


BASE = {"pyproject.toml": '[project]\nname = "kit"\nversion = "1"\n', **_files("newer")}
RENAME = _files("is_newer")
RENAMED = {
    "text": "is_newer(2, 1) is true",
    "check": 'python -c "from versions import is_newer; assert is_newer(2, 1)"',
}


def dispute_all(argument):
    """A fixer's turn that changes no code, and disputes every finding that it is handed."""
    program = (
        "import json, os; found = json.load(open(os.environ['FLEET_HANDBACK']))['findings']; "
        f"print(json.dumps([dict(signature=f['signature'], argument={argument!r}) for f in found]))"
    )
    return Turn(shell=f'python3 -c {shlex.quote(program)} > "$FLEET_OUTBOX/dispute.json"')
