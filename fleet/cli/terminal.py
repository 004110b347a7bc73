"""The two consoles. What users and agents wrote is printed as text, never as markup."""

import json
import re
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_json(document: Any) -> None:
    if isinstance(document, BaseModel):
        document = document.model_dump(mode="json")
    print(json.dumps(document, indent=2))
