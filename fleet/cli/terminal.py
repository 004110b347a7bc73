"""The two consoles. What users and agents wrote is printed as text, never as markup."""

import contextlib
import json
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from fleet.client.formatting import printable


class _Progress(Console):
    """Holds back what cannot be written, so that a log on a full disk does not stop the fleet."""

    def print(self, *objects: Any, **options: Any) -> None:
        with contextlib.suppress(OSError):
            super().print(*objects, **options)


output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = _Progress(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def narrate(text: str) -> None:
    errors.print(plain(text, "dim"), end="")


def print_json(document: Any) -> None:
    if isinstance(document, BaseModel):
        document = document.model_dump(mode="json")
    print(json.dumps(document, indent=2))
