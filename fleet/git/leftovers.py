"""Which new files of a work tree are no part of the work: what tools and agents leave behind."""

import re
from collections.abc import Collection, Iterable
from fnmatch import translate
from typing import NamedTuple

CACHES = (
    *("__pycache__/", "*.py[co]", "*.egg-info/", ".eggs/", ".pytest_cache/", ".mypy_cache/"),
    *(".ruff_cache/", ".hypothesis/", ".coverage", "htmlcov/", ".nyc_output/", ".gradle/"),
    *(".pnpm-store/", ".DS_Store"),
)
ENVIRONMENTS = (".venv", "node_modules", ".tox/", ".nox/")

_FIXTURES = re.compile(r"(^|/)_*(fixtures?|test_?data)_*/")


class Kind(NamedTuple):
    """`may_be_data`: a test could want such a file, so a fixture or `git add -f` keeps it."""

    reason: str
    patterns: tuple[str, ...]
    may_be_data: bool = False


KINDS = (
    Kind("a leftover of a patch or a merge", ("*.orig", "*.rej")),
    Kind("a backup or scratch file", ("*.bak", "*~", ".*.sw[nop]", "*.tmp")),
    Kind("a leftover of a process", ("*.pid", "nohup.out", "dump.rdb")),
    Kind("local settings, which may hold secrets", (".env", ".env.local", ".env.*.local")),
    Kind("an agent's own state", (".aider.*.history*", "CLAUDE.local.md")),
    Kind("a log", ("*.log", "*.log.[0-9]"), may_be_data=True),
    Kind("a database", ("*.db", "*.sqlite", "*.sqlite3"), may_be_data=True),
    Kind("a database's journal", ("*.db-[jws]*[lm]", "*.sqlite*-[jws]*[lm]")),
)
LEFTOVERS = {pattern: kind for kind in KINDS for pattern in kind.patterns}
"""Each kind, by pattern."""
_ANY = re.compile("|".join(f"(?P<p{n}>{translate(each)})" for n, each in enumerate(LEFTOVERS)))


def leftovers(
    new: Iterable[str], tracked: Iterable[str], forced: Collection[str]
) -> dict[str, str]:
    """Those of the `new` paths to leave out, each with the reason.

    A file stays if the repository tracks its like: the same pattern, in the same top-level folder.
    `forced` are the paths that the agent added to git by name.
    """
    suspects = {path: pattern for path in new if (pattern := _pattern(path))}
    usual = {(_top_folder(path), _pattern(path)) for path in tracked} if suspects else set()
    found = {}
    for path, pattern in suspects.items():
        kind, signs_of_intent = LEFTOVERS[pattern], (path in forced, bool(_FIXTURES.search(path)))
        is_wanted = any(signs_of_intent) if kind.may_be_data else all(signs_of_intent)
        if not is_wanted and (_top_folder(path), pattern) not in usual:
            found[path] = kind.reason
    return found


def _pattern(path: str) -> str | None:
    match = _ANY.match(path.rpartition("/")[2])
    return list(LEFTOVERS)[int(str(match.lastgroup)[1:])] if match else None


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
