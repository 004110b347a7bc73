"""Files in a folder that an agent can write, so any of them may be a link, a pipe or huge."""

import os
import shutil
import stat
from pathlib import Path
from typing import BinaryIO

MAX_BYTES = 2_000_000
QUESTION = "question.txt"


def open_regular(folder: Path, relative: Path | str) -> BinaryIO | None:
    """The regular file at `relative`, if no symbolic link lies on the way from `folder`."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    opened = []
    try:
        opened.append(os.open(folder, flags))
        for part in Path(relative).parts:
            opened.append(os.open(part, flags, dir_fd=opened[-1]))
        if stat.S_ISREG(os.fstat(opened[-1]).st_mode):
            return os.fdopen(opened.pop(), "rb")
        return None
    except OSError:
        return None
    finally:
        for descriptor in opened:
            os.close(descriptor)


def read_outbox(outbox: Path, name: str) -> str | None:
    """The file's text, cut at MAX_BYTES. None unless it is a regular file."""
    file = open_regular(outbox, name)
    if file is None:
        return None
    with file:
        return file.read(MAX_BYTES).decode("utf-8-sig", errors="replace")


def write_outbox(outbox: Path, name: str, text: str) -> Path:
    """Leave a file for the agent, in place of whatever has that name."""
    path = outbox / name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path
