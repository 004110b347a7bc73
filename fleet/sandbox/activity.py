"""What a command uses: CPU time and files, which show that it works, and memory and processes."""

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from fleet.sandbox.clock import awake
from fleet.settings.sections import Limits

_BUSY_SHARE = 0.10
_STARVED_SHARE = 0.01
_MOST_ENTRIES = 100_000


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


class Usage:
    """Holds all that a process has started to the limits, by looking at it again and again.

    An unprivileged container has no cgroup to give. Of the kernel's other limits, one counts the
    address space that Java, Go and Chromium only reserve, and one counts all of a user's processes.
    """

    def __init__(self, limits: Limits) -> None:
        """Make it before the command starts: no process that exists by then is the command's."""
        self._limits = limits
        self._known: dict[int, psutil.Process | None] = dict.fromkeys(psutil.pids())
        """Each process of the machine, or None if it is not the command's."""

    def excess(self, first: int) -> str | None:
        """A sentence that names the limit that the processes below `first` have passed."""
        limits, processes = self._limits, self._processes(first)
        if len(processes) > limits.processes:
            return f"Ended: it had more processes than limits.processes = {limits.processes}."
        most = limits.memory_mb * 1024**2
        if sum(map(_resident, processes)) > most and sum(map(_share, processes)) > most:
            return f"Ended: it used more memory than limits.memory_mb = {limits.memory_mb}."
        return None

    def _processes(self, first: int) -> list[psutil.Process]:
        """An orphan stays below the command's first process, so only a new one needs a look."""
        present = set(psutil.pids())
        known = self._known = {pid: each for pid, each in self._known.items() if pid in present}
        children: dict[int, list[psutil.Process]] = {}
        for pid in present - known.keys():
            with contextlib.suppress(psutil.Error):
                children.setdefault((new := psutil.Process(pid)).ppid(), []).append(new)
        parents = [first, *(pid for pid, each in known.items() if each)]
        for parent in parents:
            for child in children.pop(parent, []):
                known[child.pid] = child
                parents.append(child.pid)
        # One whose parent came or went while we looked stays unknown, for the next look.
        strangers = [0, *(pid for pid, each in known.items() if not each)]
        for parent in strangers:
            for child in children.pop(parent, []):
                known[child.pid] = None
                strangers.append(child.pid)
        return [each for each in known.values() if each]


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _share(process: psutil.Process) -> int:
    """Memory that processes share is counted once. That is slow to read."""
    try:
        return int(process.memory_full_info().pss)
    except (psutil.Error, AttributeError):
        return _resident(process)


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
