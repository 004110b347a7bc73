"""Whether a silent process is working: it uses real CPU time, or its files change."""

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from fleet.machine.clock import awake

_BUSY_SHARE = 0.10
_STARVED_SHARE = 0.01
_MOST_ENTRIES = 100_000


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


class Activity:
    def __init__(self, pid: int, folders: Sequence[Path]) -> None:
        self._pid, self._folders = pid, folders
        self._sampled, self._cpu = awake(), 0.0
        self._runnable: set[int] = set()
        self._changed = time.time()

    def seen(self) -> bool:
        """Whether there was work since the last call."""
        return self._computed() or self._wrote()

    def _computed(self) -> bool:
        """A poller uses little CPU. So does a worker on a crowded machine, but it never sleeps."""
        cpu, runnable = 0.0, set()
        for process in descendants(self._pid):
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                if process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                    runnable.add(process.pid)
        now = awake()
        share = (cpu - self._cpu) / (now - self._sampled)
        needed = _STARVED_SHARE if runnable & self._runnable else _BUSY_SHARE
        self._sampled, self._cpu, self._runnable = now, cpu, runnable
        return share >= needed

    def _wrote(self) -> bool:
        pending, left = [str(folder) for folder in self._folders], _MOST_ENTRIES
        while pending and left > 0:
            with contextlib.suppress(OSError), os.scandir(pending.pop(0)) as entries:
                for entry in entries:
                    left -= 1
                    if self._changed < entry.stat(follow_symlinks=False).st_ctime <= time.time():
                        self._changed = time.time()
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        return False
