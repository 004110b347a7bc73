"""Shortens long output and long lists for people to read."""

from collections.abc import Sequence

GAP = "\n[…]\n"


def both_ends(text: str, limit: int) -> str:
    """At most `limit` characters. The first error is at the start, and the summary at the end."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return text[:head] + GAP + text[head + len(GAP) - limit :]


def first_few(names: Sequence[str], most: int) -> str:
    """As in `a, b and 3 more`."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
