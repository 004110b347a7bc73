"""Reading a brief's files: bounded in size, and never outside its folder."""

import os
import re
import stat
from pathlib import Path

from fleet.domain.failure import BadInput

MAX_FILE_BYTES = 10_000_000
URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput("is not a regular file", str(path))
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}", str(path)) from None
    if len(raw) > limit:
        raise BadInput(f"is too large: the limit is {limit:,} bytes", str(path))
    try:
        return plain_lines(raw.decode("utf-8"), str(path))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise BadInput("is not UTF-8 text: save it as UTF-8", str(path), line) from None


def plain_lines(text: str, name: str) -> str:
    """The text without a byte order mark, and with one kind of line end."""
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise BadInput("is not UTF-8 text: it holds a NUL character", name, line)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def referenced_file(reference: str, beside: Path, folder: Path | None) -> Path:
    """The file that `beside` refers to. Raises ValueError, saying why it may not be read."""
    if URL.match(reference):
        raise ValueError("is a URL, and nothing is fetched: put the file in the brief's folder")
    if folder is None:
        raise ValueError("names a file, but this brief came without a folder")
    if reference.startswith("/"):
        raise ValueError("is an absolute path: name a file in the brief's folder relatively")
    path = Path(os.path.normpath(beside.parent / reference))
    if not is_inside(path, folder):
        raise ValueError("leaves the brief's folder")
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise ValueError("names a file that does not exist")
    return path
