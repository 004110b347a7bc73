"""A repository so small that a whole trip through the line takes seconds."""

BASE = {
    "pyproject.toml": '[project]\nname = "kit"\nversion = "1"\n',
    "shared.py": "LIMIT = 1\n",
    "tests/test_shared.py": "import shared\n\n\ndef test_limit():\n    assert shared.LIMIT > 0\n",
}


def feature(value="42", name="@KEY@"):
    """A module with an ANSWER, and a test of it that passes whatever the answer is."""
    return {
        f"{name}.py": f"ANSWER = {value}\n",
        f"tests/test_{name}.py": f"import {name}\n\n\ndef test_it():\n    assert {name}.ANSWER\n",
    }


def criterion(name, condition="ANSWER == 42"):
    check = f'python -c "from {name} import ANSWER; assert {condition}"'
    return {"text": f"{name}.{condition}", "check": check}
