"""The repository of `counter` with unittest and no install. It verifies in a third of the time."""

from tests.support.counter import criterion

__all__ = ["BASE", "case", "criterion", "feature"]


def case(module, condition):
    return (
        f"import unittest\n\nimport {module}\n\n\nclass Case(unittest.TestCase):\n"
        f"    def test_it(self):\n        assert {module}.{condition}\n"
    )


BASE = {
    "fleet-project.toml": '[[components]]\ntest = "python -m unittest discover -s tests"\n',
    "shared.py": "LIMIT = 1\n",
    "tests/test_shared.py": case("shared", "LIMIT > 0"),
}


def feature(value="42", name="@KEY@"):
    """A module with an ANSWER, and a test of it that passes whatever the answer is."""
    return {f"{name}.py": f"ANSWER = {value}\n", f"tests/test_{name}.py": case(name, "ANSWER")}
