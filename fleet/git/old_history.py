"""A long history, packed once and then copied into each work tree's `.git`.

To pack 50,000 commits takes seconds, and every work tree needs them. So a mirror keeps the pack of
all that leads to one commit, in a folder named after it, and only newer commits are packed afresh.
"""

import os
import shutil
from pathlib import Path

from fleet.git.runner import Git
from fleet.sandbox.files import remove_tree

PACK_OPTIONS = ("--revs", "--missing=allow-any")
"""Missing objects are allowed, because a partial clone lacks old files."""

_FOLDER = "old-history"
_RECENT_COMMITS = 100
_UNTOUCHED = 0
"""The time that a pack's files are given, so that any later write to them shows."""


def share(git: Git, mirror: Path, commit: str, clone: Path) -> None:
    """Give `clone` the pack of an ancestor of `commit`, unless its history is short."""
    if pack := _find(git, mirror, commit) or _make(git, mirror, commit):
        shutil.copytree(pack, clone / _FOLDER / pack.name, copy_function=_link)


def link(git: Git, clone: Path, commit: str, packs: Path) -> str | None:
    """Link the clone's pack into the folder `packs`, and return the ancestor that it ends with.

    Untrusted code must get only copies of these files.
    """
    if pack := _find(git, clone, commit):
        shutil.copytree(pack, packs, dirs_exist_ok=True, copy_function=_link)
    return pack.name if pack else None


def discard(mirror: Path) -> None:
    remove_tree(mirror / _FOLDER)


def _find(git: Git, repository: Path, commit: str) -> Path | None:
    for pack in repository.glob(f"{_FOLDER}/[0-9a-f]*"):
        untouched = {file.suffix for file in pack.iterdir() if file.stat().st_mtime == _UNTOUCHED}
        if not untouched >= {".pack", ".idx"}:
            remove_tree(pack)
        elif git.attempt("merge-base", "--is-ancestor", pack.name, commit).code == 0:
            return pack
    return None


def _make(git: Git, mirror: Path, commit: str) -> Path | None:
    last = git.attempt("rev-parse", "--quiet", "--verify", f"{commit}~{_RECENT_COMMITS}").out
    if not last:
        return None
    pack = mirror / _FOLDER / last.strip()
    pack.mkdir(parents=True)
    git(
        "pack-objects",
        "--progress",
        *PACK_OPTIONS,
        "--delta-base-offset",
        str(pack / "pack"),
        stdin=last,
    )
    for file in pack.iterdir():
        os.utime(file, (_UNTOUCHED, _UNTOUCHED))
    return pack


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # The two folders are on different file systems.
        shutil.copy2(source, target)
