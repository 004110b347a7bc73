"""The form in which words are searched, since a database may know the case of only A to Z."""

import unicodedata


def folded(text: str) -> str:
    """The Turkish i's, with and without a dot, all become the one that other languages have."""
    lower = unicodedata.normalize("NFKC", text).casefold()
    return lower.replace("i\u0307", "i").replace("\u0131", "i")


def search_text(key: str, title: str, place: str) -> str:
    """Of the repository's address only the last part counts: the rest is not shown."""
    name = place.rstrip("/").rpartition("/")[2].removesuffix(".git")
    return folded(f"{key} {title} {name}")
