"""Shortens a program's output. The first error is at its start, and the summary at its end."""

GAP = "\n[…]\n"


def both_ends(text: str, limit: int) -> str:
    """At most `limit` characters, of which a third come from the start."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return text[:head] + GAP + text[head + len(GAP) - limit :]
