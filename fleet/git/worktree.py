"""A work tree that untrusted code writes: making it safe to commit, and the `.git` it is shown."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from fleet.git import old_history
from fleet.git.agent_repository import shown_settings
from fleet.git.leftovers import CACHES, ENVIRONMENTS, LEFTOVERS
from fleet.git.runner import Git
from fleet.sandbox.files import remove_tree

LARGEST_FILE_BYTES = 50 * 1024 * 1024
_PACKAGES = re.compile(r"((?!node_modules/)[^/]+/)*node_modules/")


class Survey(NamedTuple):
    """Paths in a work tree. Environments and caches are known by what they hold, not by name."""

    environments: list[str]
    caches: list[str]
    oversized: list[str]


def make_safe(tree: Path) -> Survey:
    """Remove what git would run or hang on: inner repositories, with their settings, and pipes."""
    survey = Survey([], [], [])
    tree.mkdir(exist_ok=True)
    pending = [(tree, "")]
    while pending:
        folder, prefix = pending.pop()
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(0o755)
        with os.scandir(folder) as listing:
            entries = list(listing)
        names = {entry.name for entry in entries}
        if prefix and ("pyvenv.cfg" in names or _PACKAGES.fullmatch(prefix)):
            survey.environments.append(prefix)
        elif prefix and "CACHEDIR.TAG" in names:
            survey.caches.append(prefix)
        for entry in entries:
            facts, name = entry.stat(follow_symlinks=False), prefix + entry.name
            if entry.name.lower() == ".git" or len(os.fsencode(entry.path)) > 3500:
                remove_tree(Path(entry))
            elif stat.S_ISDIR(facts.st_mode):
                pending.append((Path(entry), f"{name}/"))
            elif stat.S_ISREG(facts.st_mode):
                if not facts.st_mode & stat.S_IRUSR:
                    Path(entry).chmod(facts.st_mode | stat.S_IRUSR)
                if facts.st_size > LARGEST_FILE_BYTES:
                    survey.oversized.append(name)
            elif not entry.is_symlink():
                Path(entry).unlink()
    return survey


def exclusions(patterns: Iterable[str], paths: Sequence[str] = ()) -> bytes:
    """An exclude file for these patterns and exact paths."""
    exact = ("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in paths)
    return os.fsencode("".join(f"{line}\n" for line in (*patterns, *exact)))


def pack_history(git: Git, clone: Path, folder: Path, commits: Sequence[str], *more: str) -> None:
    """Fill `folder` with the objects of `commits`, and the tags that the first of them reaches."""
    form = "--format=%(objectname) %(refname)"
    tags = git("for-each-ref", form, f"--merged={commits[0]}", "refs/tags")
    (folder / "packed-refs").write_bytes(os.fsencode(tags))
    packs = folder / "objects/pack"
    packs.mkdir(parents=True)
    wanted = [*commits, *(line.split()[0] for line in tags.splitlines())]
    if packed := old_history.link(git, clone, commits[0], packs):
        wanted.append(f"^{packed}")
    options = ("-q", *old_history.PACK_OPTIONS, *more)
    git("pack-objects", *options, str(packs / "pack"), stdin="\n".join(wanted) + "\n")


def show_history(history: Path, control: Path, tree: Path, commits: Sequence[str]) -> None:
    """Give `tree` a `.git` of its own, at the first of `commits` and merging any second one.

    It holds a copy of their packed `history` and nothing else: no other branch, no remote, no
    credentials. The fleet reads it only from inside the sandbox.
    """
    shown = tree / ".git"
    remove_tree(shown)
    shutil.copytree(history, shown)
    for folder in ("refs/heads", "info", "hooks"):
        (shown / folder).mkdir(parents=True)
    texts = {
        "HEAD": "ref: refs/heads/work\n",
        "refs/heads/work": f"{commits[0]}\n",
        "config": shown_settings(commits[0]),
    }
    if commits[1:]:
        texts["MERGE_HEAD"] = f"{commits[1]}\n"
    for name, text in texts.items():
        (shown / name).write_bytes(os.fsencode(text))
    (shown / "info/exclude").write_bytes(exclusions([*CACHES, *ENVIRONMENTS, *LEFTOVERS]))
    for source in (control / "index", control.parent / "shallow"):
        if source.exists():
            shutil.copy2(source, shown)
