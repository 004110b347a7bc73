"""Stages' temporary folders.

Each is locked while in use, so an unlocked one was left by a dead stage.
"""

import contextlib
import fcntl
import time
from collections.abc import Iterator
from pathlib import Path

from fleet.sandbox.files import remove_tree
from fleet.settings import Settings
from fleet.settings.state_folder import keep_private

_UNLOCKED_WHILE_NEW_S = 1


@contextlib.contextmanager
def workspace(settings: Settings, name: str) -> Iterator[Path]:
    keep_private(settings.home)
    folder = settings.home / "work" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    marker = folder.with_suffix(".lock")
    with marker.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield folder
        finally:
            marker.unlink(missing_ok=True)


def remove_abandoned(settings: Settings) -> None:
    for marker in (settings.home / "work").glob("*.lock"):
        with contextlib.suppress(BlockingIOError, FileNotFoundError), marker.open() as lock:
            if marker.stat().st_mtime < time.time() - _UNLOCKED_WHILE_NEW_S:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_tree(marker.with_suffix(""))
                marker.unlink()


def remove_unused_caches(settings: Settings) -> None:
    horizon = time.time() - settings.limits.keep_days * 86400
    for cache in (settings.home / "cache").glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if cache.stat().st_mtime < horizon:
                remove_tree(cache)
