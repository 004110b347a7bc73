"""Decides which files of a work tree belong in a commit, and says why the others do not."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from fleet.git.agent_repository import AgentsGit
from fleet.git.history import Entry, fields
from fleet.git.leftovers import CACHES, ENVIRONMENTS, leftovers
from fleet.git.runner import Git
from fleet.git.worktree import LARGEST_FILE_BYTES, exclusions, make_safe
from fleet.sandbox.files import read_bytes, read_text

IGNORED = "ignored by .gitignore; `git add -f` keeps such a file"


def stage(
    git: Git,
    tree: Path,
    scratch: Path,
    tracked: Mapping[str, Entry],
    agents: AgentsGit,
    generated: Collection[str] = (),
) -> dict[str, str]:
    """Put the work in `tree` into the index. Returns what is left out, with reasons, less caches.

    `tracked` are the files of the commit that the work began from. `generated` is what Fleet's own
    install left there, which is nobody's work.
    """
    survey = make_safe(tree)
    excluded = scratch / "exclude"
    excluded.write_bytes(exclusions([*CACHES, *ENVIRONMENTS], survey.caches + survey.environments))

    def untracked(*options: str) -> list[str]:
        return fields(git("-c", f"core.excludesFile={excluded}", "ls-files", "-zo", *options))

    new = set(untracked("--exclude-standard"))
    ignored = set(untracked(f"--exclude-from={excluded}")) - new
    unasked = {*generated} - agents.added
    new, ignored = new - unasked, ignored - unasked
    new |= ignored & agents.added
    folders = dict.fromkeys(_copies(tree, new | ignored, tracked), "another copy of the checkout")
    declared = read_text(tree, ".gitmodules") or ""
    for path in agents.submodules.difference(tracked):
        if f"path = {path}\n" in declared:
            folders[f"{path}/"] = "a new submodule, which a person must add"
    inside = {path for path in new | ignored if path.startswith(tuple(folders))}
    new, ignored = new - inside, ignored - inside - new

    left_out = folders | dict.fromkeys(ignored, IGNORED) | leftovers(ignored, (), ())
    left_out |= leftovers(new, tracked, agents.added)
    too_large = _outside_lfs(git, new.intersection(survey.oversized))
    left_out |= dict.fromkeys(too_large, f"over {LARGEST_FILE_BYTES >> 20} MB, and not in Git LFS")
    if environments := [path for path in survey.environments if path not in generated]:
        options = ("-zo", "--directory", "--exclude-standard", "--", *environments)
        left_out |= dict.fromkeys(fields(git("ls-files", *options)), "installed packages")

    git("add", "--update")
    if kept := "".join(f"{path}\0" for path in sorted(new.difference(left_out))):
        git("update-index", "--add", "--replace", "-z", "--stdin", stdin=kept)
    return left_out


def _outside_lfs(git: Git, paths: Collection[str]) -> list[str]:
    if not paths:
        return []
    answer = fields(git("check-attr", "-z", "--stdin", "filter", stdin="\0".join(paths)))
    return [path for path, value in zip(answer[::3], answer[2::3], strict=True) if value != "lfs"]


def _copies(tree: Path, new: Collection[str], tracked: Mapping[str, Entry]) -> Iterator[str]:
    """New folders that repeat most of the repository's files, while the originals remain."""
    repeated = defaultdict(list)
    for path in new:
        for end, char in enumerate(path, 1):
            if char == "/" and path[end:] in tracked:
                repeated[path[:end]].append(path[end:])
    visible = sum(not path.startswith(".") for path in tracked)
    for folder, paths in repeated.items():
        if len(paths) >= 0.8 * visible and not any(path.startswith(folder) for path in tracked):
            same = sum(_is_copy(tree, folder, path, tracked[path]) for path in paths)
            if same >= max(2, len(paths) / 2):
                yield folder


def _is_copy(tree: Path, folder: str, path: str, entry: Entry) -> bool:
    """Of the file as it is now, or as it was committed."""
    content = read_bytes(tree, folder + path, LARGEST_FILE_BYTES)
    if not content or not os.path.lexists(tree / path):
        return False
    name = hashlib.new("sha1" if len(entry.id) == 40 else "sha256", b"blob %d\0" % len(content))
    name.update(content)
    return name.hexdigest() == entry.id or content == read_bytes(tree, path, LARGEST_FILE_BYTES)
