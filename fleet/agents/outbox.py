"""Files in a folder that an agent can write, so any of them may be a link, a pipe or huge."""

from pathlib import Path

from fleet.sandbox.files import read_text
from fleet.sandbox.folders import remove_tree

QUESTION = "question.txt"


def read_outbox(outbox: Path, name: str) -> str | None:
    """What the agent left under `name`, if that is a regular file."""
    return read_text(outbox, name)


def write_outbox(outbox: Path, name: str, text: str) -> Path:
    """Leave a file for the agent, in place of whatever has that name."""
    path = outbox / name
    remove_tree(path)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path
