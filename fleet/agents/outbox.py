"""Files in a folder that an agent can write, such as the JSON document with which it answers.

Any of them may be a link, a pipe or huge.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from fleet.sandbox.files import read_text, remove_tree

QUESTION = "question.txt"
M = TypeVar("M", bound=BaseModel)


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


def find_answer(outbox: Path, name: str, output: str, keys: Sequence[str]) -> str:
    """The file `name`; else the object that ends the agent's output, if a key opens it."""
    if written := (read_outbox(outbox, name) or "").strip():
        return written
    openings = list(re.finditer(rf'\{{\s*"({"|".join(keys)})"\s*:', output))
    if not openings:
        return ""
    text = output[openings[-1].start() :].rstrip().removesuffix("```").rstrip()
    return text if text.endswith("}") else ""


def answer_json(name: str, written: str) -> Any:
    """Raises ValueError. A code fence is allowed, and a field that is null is not stated."""
    unfenced = written.removeprefix("```json").removeprefix("```").removesuffix("```")
    try:
        return json.loads(
            unfenced, object_hook=lambda found: {k: v for k, v in found.items() if v is not None}
        )
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None


def parse_answer(model: type[M], name: str, written: str) -> M:
    """Raises ValueError with what the agent must correct."""
    try:
        return model.model_validate_json(json.dumps(answer_json(name, written)))
    except ValidationError as error:
        problems = (
            f"{json.dumps('.'.join(map(str, found['loc']))[:80] or name)}: {found['msg']}"
            for found in error.errors()[:5]
        )
        raise ValueError("; ".join(problems)) from None
