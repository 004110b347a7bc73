"""Tells whether a repository on this machine's disk has gone."""

import os
from pathlib import Path

from fleet.domain.item import Item


def is_lost(item: Item) -> bool:
    """Whether the item was planned in a local repository, and its folder now holds none."""
    place = item.repo.removeprefix("file://")
    if not (item.base_commit and place.startswith("/")):
        return False
    # As git does, also try the name with `.git` added.
    signs = (Path(f"{place}{end}", name) for end in ("", ".git") for name in ("HEAD", ".git"))
    return not any(map(os.path.exists, signs))
