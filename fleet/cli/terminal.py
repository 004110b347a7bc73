"""The two consoles. What users and agents wrote is printed as text, never as markup."""

import contextlib
import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from fleet.client.formatting import printable

_NARROWEST_COLUMN = 20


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


def columns(headings: Sequence[str], rows: Iterable[Sequence[Text]]) -> Text:
    """A table that cuts and breaks no word. Only its last column wraps, if there is room to."""
    table = [[Text(heading, "dim") for heading in headings], *rows]
    widths = [max(row[place].cell_len for row in table) + 2 for place in range(len(headings) - 1)]
    room = output.width - sum(widths)
    lines = []
    for *cells, last in table:
        wrapped = textwrap.wrap(
            last.plain,
            room if room >= _NARROWEST_COLUMN else len(last) + 1,
            break_long_words=False,
            break_on_hyphens=False,
        )
        padded = (cell + " " * (w - cell.cell_len) for cell, w in zip(cells, widths, strict=True))
        line = Text.assemble(*padded, Text(f"\n{' ' * sum(widths)}".join(wrapped), last.style))
        line.rstrip()
        lines.append(line)
    return Text("\n").join(lines)


def print_json(document: Any) -> None:
    if isinstance(document, BaseModel):
        document = document.model_dump(mode="json")
    print(json.dumps(document, indent=2))
