"""A work tree that untrusted code writes: making it safe to commit, and the `.git` it is shown."""

import os
import re
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from fleet.git import old_history
from fleet.git.runner import Git
from fleet.sandbox.folders import remove_tree

LARGEST_FILE_BYTES = 50 * 1024 * 1024
_DATABASES = ("*.db", "*.sqlite", "*.sqlite3")
LEFT_OUT = (
    *(".venv", "node_modules", "__pycache__/", "*.py[co]", "*.egg-info/", ".eggs/", ".tox/"),
    *(".nox/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage"),
    *("htmlcov/", ".nyc_output/", ".gradle/", ".pnpm-store/", ".DS_Store", "nohup.out"),
    *(name + part for name in _DATABASES for part in ("", "-journal", "-wal", "-shm")),
    *(f"!**/{folder}/**/{name}" for folder in ("fixtures", "testdata") for name in _DATABASES),
)
_GENERATED_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}


def make_safe(tree: Path) -> tuple[list[str], list[str]]:
    """Remove what git would run or hang on: inner repositories, with their settings, and pipes.

    Returns the paths to leave out: environments and caches by any name, and oversized files.
    """
    generated, oversized = [], []
    tree.mkdir(exist_ok=True)
    pending = [(tree, "")]
    while pending:
        folder, prefix = pending.pop()
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(0o755)
        with os.scandir(folder) as listing:
            entries = list(listing)
        if prefix and _GENERATED_MARKS.intersection(entry.name for entry in entries):
            generated.append(prefix)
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
                    oversized.append(name)
            elif not entry.is_symlink():
                Path(entry).unlink()
    return generated, oversized


def exclusions(paths: Sequence[str] = ()) -> bytes:
    """An exclude file for the usual leftovers and `paths`."""
    exact = ("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in paths)
    return os.fsencode("".join(f"{line}\n" for line in (*LEFT_OUT, *exact)))


def show_history(git: Git, control: Path, tree: Path, commits: Sequence[str], tags: str) -> None:
    """Give `tree` a `.git` of its own, at the first of `commits` and merging any second one.

    It holds their history and nothing else: no other branch, no remote, no credentials.
    The fleet never reads it.
    """
    shown = tree / ".git"
    remove_tree(shown)
    for folder in ("objects/pack", "refs/heads", "info", "hooks"):
        (shown / folder).mkdir(parents=True)
    sha256 = len(commits[0]) == 64
    texts = {
        "HEAD": "ref: refs/heads/work\n",
        "refs/heads/work": f"{commits[0]}\n",
        "packed-refs": tags,
        "config": f"[core]\n\trepositoryformatversion = {int(sha256)}\n"
        + ("[extensions]\n\tobjectformat = sha256\n" if sha256 else "")
        + "[user]\n\tname = Fleet\n\temail = fleet@localhost\n",
        **{"MERGE_HEAD": f"{commit}\n" for commit in commits[1:]},  # noqa: B035
    }
    for name, text in texts.items():
        (shown / name).write_bytes(os.fsencode(text))
    (shown / "info/exclude").write_bytes(exclusions())
    for source in (control / "index", control.parent / "shallow"):
        if source.exists():
            shutil.copy2(source, shown)
    wanted = [*commits, *(line.split()[0] for line in tags.splitlines())]
    if packed := old_history.copy(git, control.parent, commits[0], shown / "objects/pack"):
        wanted.append(f"^{packed}")
    pack = str(shown / "objects/pack/pack")
    git("pack-objects", "-q", "--revs", "--indexed-objects", pack, stdin="\n".join(wanted) + "\n")
