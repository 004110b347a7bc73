"""An item's changes, read from git when somebody first looks at them."""

import contextlib
import functools
import re
import secrets
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fleet.client.formatting import printable
from fleet.domain.event import SavedCommit
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.work import WorkPack
from fleet.engine.lease_holder import Unleased
from fleet.engine.work_storage import check_out, load, load_earlier
from fleet.engine.workspaces import workspace
from fleet.git.checkout import Checkout
from fleet.git.rebase import Rebase
from fleet.ledger import documents, items, journal
from fleet.ledger.database import Ledger
from fleet.sandbox.executor import Executor
from fleet.settings import Settings

MAX_FILES = 300
MAX_LINES = 10_000
MAX_FILE_LINES = 1500
MAX_LINE_CHARS = 500
_CACHED = 32
_WAIT_S = 20
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class Line(NamedTuple):
    """`number` counts in the old file for a removed line. What git itself says has none."""

    text: str
    number: int | None = None


class FileDiff(NamedTuple):
    path: str
    added: int
    removed: int
    lines: list[Line]
    left_out: int


class Diff(NamedTuple):
    files: list[FileDiff]
    files_left_out: int
    base_moved: bool = False
    """Whether the two commits have different bases, so that some lines may be the base's."""


class Diffs:
    """One clone at a time, so that open pages cannot crowd out the workers."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._turn = settings, threading.Lock()
        self._cached = functools.lru_cache(_CACHED)(self._read)
        self._tried = functools.lru_cache(_CACHED)(self._try_merge)

    def of(self, ledger: Ledger, item: Item, commit: str = "", since: str = "") -> Diff:
        """How `commit`, or else the item's newest, differs from its base or from `since`."""
        with self._in_turn():
            return self._cached(ledger, item.id, commit or str(item.commit), since)

    def conflicts(self, ledger: Ledger, item: Item, other: Item) -> tuple[str, ...]:
        """The files in which the item's change does not fit on top of the other's."""
        with self._in_turn():
            return self._tried(ledger, item, other)

    @contextlib.contextmanager
    def _in_turn(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=_WAIT_S):
            raise EnvironmentBlocked("diff_busy", "Another diff is still being read. Try again.")
        try:
            yield
        finally:
            self._turn.release()

    @contextlib.contextmanager
    def _executor(self) -> Iterator[Executor]:
        with (
            workspace(self._settings, f"diff-{secrets.token_hex(4)}") as root,
            Executor(self._settings, root) as executor,
        ):
            yield executor

    def _try_merge(self, ledger: Ledger, item: Item, other: Item) -> tuple[str, ...]:
        with ledger.read() as db:
            pack = documents.find(db, other.id, WorkPack)
        with self._executor() as executor:
            checkout, base = check_out(executor, Unleased(ledger, item))
            if other.state is State.MERGED:
                checkout.repository.obtain(str(other.commit))
            _, onto = load(checkout.repository, other, pack)
            return tuple(Rebase(checkout, base, onto).conflicts)

    def _read(self, ledger: Ledger, item_id: int, commit: str, since: str) -> Diff:
        with ledger.read() as db:
            holder = Unleased(ledger, items.get(db, item_id))
            bases = {e.body.commit: e.body.base for e in journal.of_item(db, item_id, SavedCommit)}
        with self._executor() as executor:
            checkout, newest_base = check_out(executor, holder)
            for earlier in {commit, since} - {"", holder.item.commit}:
                if not load_earlier(checkout.repository, holder, earlier):
                    raise EnvironmentBlocked("commit_gone", f"{earlier[:12]} is no longer kept.")
            base = newest_base
            if commit != holder.item.commit:
                checkout, base = checkout.copy(commit), bases.get(commit, newest_base)
            if (old_base := bases.get(since, base)) == base:
                return _bounded(executor.scrub(checkout.diff(since or base)))
            own = _touched(checkout, (old_base, since), (base, checkout.head))
            return _bounded(executor.scrub(checkout.diff(since, *own)))._replace(base_moved=True)


def _touched(checkout: Checkout, *changes: tuple[str, str]) -> set[str]:
    """The paths in these changes, each given by its base and its commit."""
    files = (file for change in changes for file in checkout.history.changes(*change))
    return {path for file in files for path in (file.path, file.old_path) if path}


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
        shown = list(islice(_numbered(body), min(room, MAX_FILE_LINES)))
        room -= len(shown)
        added, removed = (sum(line.startswith(sign) for line in body) for sign in "+-")
        files.append(FileDiff(_path(header), added, removed, shown, len(body) - len(shown)))
    return Diff(files, len(sections) - len(files))


def _numbered(lines: Sequence[str]) -> Iterator[Line]:
    old = new = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        sign = line[:1]
        yield Line(_clipped(line), {"-": old, "+": new, " ": new}.get(sign))
        old, new = old + (sign in ("-", " ")), new + (sign in ("+", " "))


def _path(header: str) -> str:
    same = re.fullmatch(r"a/(.*) b/\1", header)
    return printable(same[1] if same else header.removeprefix("a/").replace(" b/", " → ", 1))


def _clipped(line: str) -> str:
    return printable(line[:MAX_LINE_CHARS]) + " …" * (len(line) > MAX_LINE_CHARS)
