"""The one write that each step of the bare chain and of the DBOS workflow makes."""

import functools
import os
import sqlite3


@functools.cache
def _connection(pid):
    path = os.path.join(os.environ["FLEET_HOME"], "rows.db")  # noqa: PTH118
    db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS steps (key, step)"
    )
    return db


def write(key, step):
    _connection(os.getpid()).execute("INSERT INTO steps VALUES (?, ?)", (key, step))


def finished():
    return (
        _connection(os.getpid()).execute("SELECT count(*) FROM steps WHERE step = 3").fetchone()[0]
    )
