"""Runs coverage.py in each Python process of a test run. As a program, it writes the report."""

from __future__ import annotations

import atexit
import contextlib
import gc
import json
import os
import signal
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fleet_startup import ROOT, report

WATCH = Path(os.environ["FLEET_TEST_WATCH"])
WATCHED: list[str] = json.loads(WATCH.read_text(encoding="utf-8"))
DATA = WATCH.parent / "python"

# A `pragma: no cover` is not among these, since a change could excuse itself with it.
_NEEDS_NO_TEST = [
    r"^\s*if (__name__ == .__main__.|(\w+\.)?TYPE_CHECKING):",
    r"^\s*(pass|\.\.\.)\s*(#.*)?$",
]
_QUIET = ["trace-changed", "no-data-collected", "already-imported", "no-ctracer", "no-sysmon"]

# After `pip install .` it is a copy of the project's file that runs.
_COPIES = {"/site-packages/" + path.rpartition("src/")[2]: ROOT + path for path in WATCHED}
_FILES = {ROOT + path for path in WATCHED}


def _original(name: str) -> str | None:
    return name if name in _FILES else _COPIES.get("".join(name.rpartition("/site-packages/")[1:]))


class Measurement:
    """Fleet's own copy of coverage.py is kept out of sight, so that no test finds it installed."""

    def __init__(self) -> None:
        self._hidden: dict[str, Any] = {}
        self._theirs: Any = None
        self._counted = 0
        spec = find_spec("coverage")
        is_fleets_copy = spec is None or spec.origin is None
        if is_fleets_copy:
            sys.path.insert(0, os.environ["FLEET_TEST_COVERAGE"])
        import coverage

        self._kind = coverage.Coverage
        patterns = [*_FILES, *("*" + copy for copy in _COPIES)]
        self._own = self._kind(
            data_file=str(DATA),
            data_suffix=True,
            config_file=False,
            include=[name.replace("[", "?").replace("]", "?") for name in patterns],
        )
        options: dict[str, Any] = {"disable_warnings": _QUIET, "core": "ctrace"}
        if find_spec("greenlet") and coverage.version_info >= (6, 2):
            options["concurrency"] = ["greenlet", "thread"]
        for name, value in options.items():
            # An older release lacks the option. The error's class differs from release to release.
            with contextlib.suppress(Exception):
                self._own.set_option("run:" + name, value)
        self._own.start()
        if is_fleets_copy:
            del sys.path[0]
            names = [name for name in sys.modules if name.partition(".")[0] == "coverage"]
            self._hidden = {name: sys.modules.pop(name) for name in names}
        self._save_at_any_exit()
        if "FLEET_TEST_MEASURED" in os.environ:
            self._watch_for_being_ended()
        os.environ["FLEET_TEST_MEASURED"] = "1"

    def begin_test(self, test: str) -> None:
        """Lines that run from now on belong to `test`. The project may be measuring too."""
        if self._kind.current() not in (self._own, None):
            self._theirs = self._kind.current()
            return
        if sys.gettrace() is None:
            self._own.stop()
            self._own.start()
        self._own.switch_context(test)

    def _save(self) -> None:
        sys.modules.update(self._hidden)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._own.save()
            if self._theirs:
                self._take_theirs(self._theirs.get_data())
        if self._counted == os.getpid():
            self._counted = -1
            report(processes=-1)

    def _take_theirs(self, data: Any) -> None:
        lines = {str(Path(name).resolve()): data.lines(name) for name in data.measured_files()}
        self._own.get_data().add_lines({n: ran for n, ran in lines.items() if _original(n)})
        loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        if loaded.intersection(_FILES).difference(lines):
            report(untraced=True)

    def _save_at_any_exit(self) -> None:
        """multiprocessing's workers leave through `os._exit`, which runs no exit handler."""
        leave = os._exit

        def saving_first(status: int) -> Any:
            try:
                self._save()
            finally:
                leave(status)

        atexit.register(self._save)
        os._exit = saving_first

    def _watch_for_being_ended(self) -> None:
        """Tests end the programs that they start. The count shows whether a kill left a gap."""

        def notice(event: str, arguments: Any) -> None:
            is_news = event == "exec" and not self._counted
            if is_news and _original(getattr(arguments[0], "co_filename", "")):
                self._counted = os.getpid()
                report(processes=1)

        def terminated(number: int, _frame: Any) -> None:
            self._save()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)

        if sys.version_info >= (3, 8):  # noqa: UP036
            sys.addaudithook(notice)
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, terminated)


def write_report() -> None:
    """Cobertura for the lines, and beside it the tests that ran each line."""
    sys.path.append(os.environ["FLEET_TEST_COVERAGE"])
    import coverage

    tests: dict[str, dict[int, set[str]]] = {name: {} for name in _FILES}
    for part in DATA.parent.glob("python.*"):
        data = coverage.CoverageData(str(part))
        with contextlib.suppress(coverage.CoverageException):  # its process died while writing
            data.read()
            for name in filter(_original, data.measured_files()):
                for line, contexts in data.contexts_by_lineno(name).items():
                    tests[_original(name) or ""].setdefault(line, set()).update(contexts)
    whole = coverage.Coverage(data_file=None, config_file=False)
    whole.set_option("report:exclude_lines", _NEEDS_NO_TEST)
    whole.get_data().add_lines({name: list(lines) for name, lines in tests.items()})
    present = [name for name in _FILES if Path(name).is_file()]
    whole.xml_report(present, str(DATA.parent / "cobertura.xml"), ignore_errors=True)

    ids: dict[str, int] = {}
    groups: dict[tuple[int, ...], int] = {}
    files: dict[str, dict[int, int]] = {}
    for name, lines in tests.items():
        for line, ran_it in lines.items():
            if "" not in ran_it:  # it also ran outside any test, so any test may depend on it
                group = tuple(sorted(ids.setdefault(test, len(ids)) for test in ran_it))
                files.setdefault(name[len(ROOT) :], {})[line] = groups.setdefault(
                    group, len(groups)
                )
    contexts_file = DATA.parent / "contexts.json"
    contexts_file.write_text(json.dumps({"tests": [*ids], "groups": [*groups], "files": files}))


if __name__ == "__main__":
    gc.disable()
    write_report()
    gc.freeze()
