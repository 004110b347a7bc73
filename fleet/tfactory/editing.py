"""Changes files of an installed checkout for the length of one test run."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from fleet.git.checkout import Checkout
from fleet.sandbox.files import read_bytes


@contextmanager
def files_from(checkout: Checkout, commit: str, paths: Sequence[str]) -> Iterator[None]:
    """Inside the block, `paths` are as `commit` has them, or absent if it lacks them."""
    if not paths:
        yield
        return
    restore(checkout, commit, paths)
    try:
        yield
    finally:
        restore(checkout, "HEAD", paths)


def restore(checkout: Checkout, commit: str, paths: Sequence[str]) -> None:
    with _seen_as_new(checkout, paths):
        checkout.restore(commit, paths)


@contextmanager
def rewritten(checkout: Checkout, path: str, held: bytes, content: bytes) -> Iterator[bool]:
    """Inside the block the file has `content` in place of `held`. Gives whether that worked."""
    is_written = rewrite(checkout, path, held, content)
    try:
        yield is_written
    finally:
        if is_written:
            rewrite(checkout, path, content, held)


def rewrite(checkout: Checkout, path: str, expected: bytes, content: bytes) -> bool:
    """Replace a file's content. False if it is not a regular file that holds what is expected."""
    if read_bytes(checkout.path, path, len(expected) + 1) != expected:
        return False
    try:
        with _seen_as_new(checkout, [path]):
            (checkout.path / path).write_bytes(content)
    except PermissionError:
        return False
    return True


@contextmanager
def _seen_as_new(checkout: Checkout, paths: Sequence[str]) -> Iterator[None]:
    """Date the files after their earlier versions, by a whole second.

    Python reuses the bytecode of a file that has the same size and was written in the same second.
    """
    files = [checkout.path / path for path in paths]
    dates = [time.time()]
    for file in files:
        with suppress(OSError):
            dates.append(file.lstat().st_mtime + 1)
    yield
    for file in files:
        if file.resolve() == checkout.path.resolve() / file.relative_to(checkout.path):
            with suppress(OSError):
                os.utime(file, (max(dates), max(dates)))
