"""The two consoles. What users and agents wrote is printed as text, never as markup."""

import json
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from fleet.client.formatting import printable

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_json(document: Any) -> None:
    if isinstance(document, BaseModel):
        document = document.model_dump(mode="json")
    print(json.dumps(document, indent=2))
