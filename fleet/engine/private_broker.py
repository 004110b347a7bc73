"""How processes find the Redis that `fleet up` runs for their state folder.

The address is valid only while `fleet up` holds a lock on its file, so a crash cannot leave a stale
one.
"""

import contextlib
import fcntl
import tempfile
from collections.abc import Iterator
from pathlib import Path

_FILE = "redis.url"


def address(home: Path) -> str | None:
    with contextlib.suppress(FileNotFoundError), (home / _FILE).open() as record:
        try:
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return record.read()
    return None


@contextlib.contextmanager
def announced(home: Path, url: str) -> Iterator[None]:
    with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        print(url, end="", file=record, flush=True)
        Path(record.name).replace(home / _FILE)
        try:
            yield
        finally:
            (home / _FILE).unlink(missing_ok=True)
