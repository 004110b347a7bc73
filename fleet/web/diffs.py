"""An item's change, read from git when somebody first looks at it."""

import functools
import re
import secrets
import threading
from typing import NamedTuple

from fleet.client.formatting import printable
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.item import Item
from fleet.engine.holder import Unleased
from fleet.engine.work_storage import check_out
from fleet.engine.workspaces import workspace
from fleet.ledger import items
from fleet.ledger.database import Ledger
from fleet.sandbox.bench import Bench
from fleet.settings import Settings

MAX_FILES = 300
MAX_LINES = 10_000
MAX_FILE_LINES = 1500
MAX_LINE_CHARS = 500
_CACHED = 32
_WAIT_S = 20


class FileDiff(NamedTuple):
    path: str
    added: int
    removed: int
    lines: list[str]
    left_out: int


class Diff(NamedTuple):
    files: list[FileDiff]
    files_left_out: int


class Diffs:
    """One clone at a time, so that open pages cannot crowd out the workers."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._turn = settings, threading.Lock()
        self._cached = functools.lru_cache(_CACHED)(self._read)

    def of(self, ledger: Ledger, item: Item) -> Diff:
        if not self._turn.acquire(timeout=_WAIT_S):
            raise EnvironmentBlocked("diff_busy", "Another diff is still being read. Try again.")
        try:
            return self._cached(ledger, item.id, item.base_commit, item.commit)
        finally:
            self._turn.release()

    def _read(self, ledger: Ledger, item_id: int, *_commits: str | None) -> Diff:
        """The commits only tell the cache when the item has changed."""
        with ledger.read() as db:
            holder = Unleased(ledger, items.get(db, item_id))
        with (
            workspace(self._settings, f"diff-{secrets.token_hex(4)}") as root,
            Bench(self._settings, root) as bench,
        ):
            checkout, base = check_out(bench, holder)
            return _bounded(bench.scrub(checkout.diff(base)))


def _bounded(patch: str) -> Diff:
    sections, room, files = re.split(r"^diff --git ", patch, flags=re.MULTILINE)[1:], MAX_LINES, []
    for section in sections[:MAX_FILES]:
        header, *lines = section.removesuffix("\n").split("\n")
        hunk = next((n for n, line in enumerate(lines) if line.startswith("@@")), None)
        body = (
            [line for line in lines if not line.startswith("index ")]
            if hunk is None
            else lines[hunk:]
        )
        shown = [_clipped(line) for line in body[: min(room, MAX_FILE_LINES)]]
        room -= len(shown)
        added, removed = (sum(line.startswith(sign) for line in body) for sign in "+-")
        files.append(FileDiff(_path(header), added, removed, shown, len(body) - len(shown)))
    return Diff(files, len(sections) - len(files))


def _path(header: str) -> str:
    same = re.fullmatch(r"a/(.*) b/\1", header)
    return printable(same[1] if same else header.removeprefix("a/").replace(" b/", " → ", 1))


def _clipped(line: str) -> str:
    return printable(line[:MAX_LINE_CHARS]) + " …" * (len(line) > MAX_LINE_CHARS)
