"""Runs a function with a small disk of its own: a tmpfs that only that function can see."""

import contextlib
import importlib
from pathlib import Path

from tests.support.isolation import isolated


def on_small_disk(function, folder, megabytes=64):
    """`function(disk)`, where `disk` is a folder in `folder` with that much room."""
    disk = Path(folder, "disk")
    disk.mkdir()
    mounts = ["--size", str(megabytes * 1024**2), "--tmpfs", str(disk)]
    return isolated(_call, function.__module__, function.__name__, disk, mounts=mounts)


def _call(module, name, disk):
    return getattr(importlib.import_module(module), name)(disk)


def fill(disk):
    """Take all the room that is left, and return the file that holds it."""
    filler = Path(disk, "filler")
    with contextlib.suppress(OSError), filler.open("ab", buffering=0) as file:
        while file.write(bytes(65536)):
            pass
    return filler
