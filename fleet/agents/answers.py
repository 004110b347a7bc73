"""The JSON document with which a planner, a tester or a reviewer answers."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from fleet.agents.outbox import read_outbox

M = TypeVar("M", bound=BaseModel)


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
