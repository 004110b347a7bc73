"""The parts of a test's id, which is `file::suite::name` where the runner tells the file."""


def first_part(test: str) -> str:
    """The test's file. Where the runner tells none, its package or class."""
    return test.partition("::")[0]


def without_parameters(test: str) -> str:
    """The id less pytest's `[parameters]`. In other languages a bracket is part of the title."""
    return test.partition("[")[0] if ".py::" in test else test
