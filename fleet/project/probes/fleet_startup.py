"""Loaded by every Python process of a test run: reports unittest results and lines run.

Each fact is appended to the report at once, so a process that is killed loses none.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from types import FrameType
from typing import Any

REPORT = os.environ.get("FLEET_TEST_REPORT", "")
ROOT = os.environ.get("FLEET_TEST_ROOT", "") + os.sep

# Tests patch these; the report must still be written.
_open, _write, _close, _dumps, _absolute = os.open, os.write, os.close, json.dumps, os.path.abspath
_watched: set[str] = set()
_seen: dict[str, tuple[str, set[int]] | None] = {}


def report(**fact: Any) -> None:
    try:
        file = _open(REPORT, os.O_WRONLY | os.O_APPEND)
    except OSError:
        return
    _write(file, (_dumps(fact) + "\n").encode())
    _close(file)


def relative(path: str) -> str:
    path = _absolute(path)
    return path[len(ROOT) :] if path.startswith(ROOT) else path


def keep_tracing() -> None:
    """Take up tracing where it was dropped, and report it where another tracer took over."""
    if _watched and sys.gettrace() is None:
        sys.settrace(_on_call)
    elif _watched and sys.gettrace() is not _on_call:
        report(untraced=True)


def is_tracing() -> bool:
    return bool(_watched)


def _in_checkout(name: str) -> str:
    """After `pip install .` it is a copy of the project's file that runs."""
    _, is_installed, tail = name.rpartition("/site-packages/")
    if not is_installed:
        return relative(name)
    return next((path for path in (tail, f"src/{tail}", f"lib/{tail}") if path in _watched), name)


def _follow_children() -> None:
    """A test that gives a program an environment of its own would leave that program untraced."""
    import subprocess

    names = ("FLEET_TOOLS", "FLEET_TEST_REPORT", "FLEET_TEST_ROOT", "FLEET_TEST_WATCH")
    needed = {name: os.environ[name] for name in names if name in os.environ}
    start = subprocess.Popen.__init__

    def started(*arguments: Any, **options: Any) -> None:
        if options.get("env") is not None:
            options["env"] = {**needed, **options["env"]}
        start(*arguments, **options)

    subprocess.Popen.__init__ = started  # type: ignore[method-assign]


def _on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
    name = frame.f_code.co_filename
    try:
        return _seen[name] and _on_line
    except KeyError:
        path = _in_checkout(name)
        _seen[name] = (path, set()) if path in _watched else None
        return _seen[name] and _on_line
    except TypeError:  # the interpreter is shutting down
        return None


def _on_line(frame: FrameType, event: str, _argument: Any) -> Any:
    file = _seen and _seen.get(frame.f_code.co_filename)
    if file and event == "line" and frame.f_lineno not in file[1]:
        file[1].add(frame.f_lineno)
        report(file=file[0], line=frame.f_lineno)
    return _on_line


def _report_unittest() -> None:
    from unittest import TextTestResult

    def name(test: Any) -> str:
        case = getattr(test, "test_case", test)
        module = sys.modules.get(type(case).__module__)
        file = relative(getattr(module, "__file__", None) or "")
        if os.path.isabs(file) or not hasattr(case, "_testMethodName"):  # noqa: PTH117
            return str(case.id())
        return f"{file}::{type(case).__name__}::{case._testMethodName}"

    def observe(method: str, status: str) -> None:
        original = getattr(TextTestResult, method)

        def observed(result: Any, test: Any, *rest: Any) -> None:
            is_failure = status == "failed" and rest and rest[-1]
            detail = result._exc_info_to_string(rest[-1], test) if is_failure else ""
            if is_failure or method != "addSubTest":
                report(runner="unittest", test=name(test), status=status, detail=detail[-4000:])
            original(result, test, *rest)

        setattr(TextTestResult, method, observed)

    observe("startTest", "unfinished")
    observe("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        observe(method, "skipped")
    for method in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        observe(method, "failed")


if REPORT:
    if os.environ.get("FLEET_TEST_UNITTEST") and "PYTEST_CURRENT_TEST" not in os.environ:
        _report_unittest()
    if os.environ.get("FLEET_TEST_WATCH"):
        with open(os.environ["FLEET_TEST_WATCH"], encoding="utf-8") as listing:  # noqa: PTH123
            _watched.update(json.load(listing))
        _follow_children()
        threading.settrace(_on_call)
        sys.settrace(_on_call)
        report(traced=True)
