"""A pytest plugin that reports what each test did, whatever other hooks make of it."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest
from fleet_startup import STOPS_EARLY, begin_test, is_wanted, relative, report, wanted_files

if TYPE_CHECKING:  # Python 3.8 cannot evaluate it
    Wrapper = Generator[None, Any, None]

_NESTED = "PYTEST_CURRENT_TEST" in os.environ
_sessions: list[Any] = []
_raised: dict[str, str] = {}
_failures: dict[str, str] = {}
_statuses: dict[str, str] = {}
_seconds: dict[str, float] = {}

if not _NESTED:
    gc.freeze()  # A third of a short run went to searching pytest's own objects for garbage.


def _is_ours(node: Any) -> bool:
    """A test may start pytest itself; those sessions are not the project's."""
    return not _NESTED and node.config is _sessions[0]


def _name(node: Any) -> str:
    file = relative(str(getattr(node, "path", None) or node.fspath))
    return "::".join([file, *node.nodeid.split("::", 1)[1:]])


def _report(node: Any, status: str, detail: str = "") -> None:
    seconds = _seconds.pop(node.nodeid, 0)
    report(runner="pytest", test=_name(node), status=status, detail=detail[-4000:], seconds=seconds)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    """pytest-cov would take over the measuring, and fail a part of the suite for its minimum."""
    if not _NESTED and {"FLEET_TEST_COVERAGE", "FLEET_TEST_ONLY"} & os.environ.keys():
        early_config.known_args_namespace.no_cov = True
    yield


def pytest_configure(config: Any) -> None:
    _sessions.append(config)
    if not _NESTED and config is _sessions[0]:
        config.option.maxfail = int(STOPS_EARLY)
        config.option.continue_on_collection_errors = True
        report(runner="pytest")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Wrapper:
    collected = (yield).get_result()
    if _is_ours(collector) and not collected.passed:
        _report(collector, collected.outcome, str(collected.longrepr))


if hasattr(pytest, "version_tuple"):  # before pytest 7, the hook had other parameters

    def pytest_ignore_collect(collection_path: Any, config: Any) -> bool | None:
        files = None if _NESTED or config is not _sessions[0] else wanted_files()
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        is_unwanted = files is not None and relative(str(collection_path)) not in files
        return True if is_module and is_unwanted else None


def pytest_collection_modifyitems(session: Any, items: list[Any]) -> None:
    if _is_ours(session):
        items[:] = [item for item in items if is_wanted(_name(item))]


def pytest_collection_finish(session: Any) -> None:
    is_first_worker = os.environ.get("PYTEST_XDIST_WORKER", "gw0") == "gw0"
    if _is_ours(session) and is_first_worker:
        report(collected=[_name(item) for item in session.items])
        case = getattr(sys.modules.get("unittest"), "TestCase", ())
        kinds = {issubclass(getattr(item, "cls", None) or object, case) for item in session.items}
        if True in kinds:
            report(runner="unittest")
        if False in kinds:
            report(needs="pytest")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: Any) -> None:
    if _is_ours(item):
        begin_test(_name(item))
    _failures.pop(item.nodeid, None)
    _statuses.pop(item.nodeid, None)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Wrapper:
    raised = (yield).excinfo
    if raised:
        _raised[item.nodeid] = f"{raised[0].__name__}: {raised[1]}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Wrapper:
    told = (yield).get_result()
    raised = _raised.pop(item.nodeid, None)
    if not _is_ours(item):
        return
    if call.when == "call":
        _seconds[item.nodeid] = max(0, told.duration)
    if told.failed:
        _failures.setdefault(item.nodeid, _cause(told, call))
    elif told.skipped:
        _statuses[item.nodeid] = "skipped"
    elif call.when == "call" and (raised or call.excinfo):
        _failures[item.nodeid] = f"a hook reported it as passed, but it raised {raised}"
    elif call.when == "call":
        _statuses.setdefault(item.nodeid, "passed")
    if call.when == "teardown":
        failure = _failures.pop(item.nodeid, None)
        status = _statuses.pop(item.nodeid, "unfinished")
        _report(item, status if failure is None else "failed", failure or "")


def _cause(told: Any, call: Any) -> str:
    """The error and where it was raised, without the test's source."""
    crash = getattr(told.longrepr, "reprcrash", None)
    if crash is None or call.excinfo is None:
        return str(told.longrepr)
    return f"{relative(crash.path)}:{crash.lineno}: {crash.message}"
