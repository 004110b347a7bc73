"""Keeps SQLite files closed across a fork.

SQLite tracks its file locks for each process. A child that inherits an open connection believes
that it holds its parent's locks, and Celery forks pool children from a process with threads.
"""

import os
import threading
import weakref

from sqlalchemy import Engine

in_use = threading.RLock()
"""Held for as long as a thread uses a SQLite connection."""

_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


def guard(engine: Engine) -> None:
    _engines.add(engine)


def _before() -> None:
    in_use.acquire()
    for engine in _engines:
        if engine.name == "sqlite":
            engine.dispose()


def _in_child() -> None:
    for engine in _engines:
        engine.dispose(close=False)
    in_use.release()


os.register_at_fork(before=_before, after_in_parent=in_use.release, after_in_child=_in_child)
