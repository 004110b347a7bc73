"""Runs Go's tests, and reads the results that it prints."""

import contextlib
import posixpath
import re
import shlex
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from fleet.domain.baseline import TestStatus
from fleet.git.folder import Folder
from fleet.onboarding.toolchains.go import all_packages, modules
from fleet.project.component_shell import PackageVariables
from fleet.project.coverage_reports import code_lines, read_coverage
from fleet.project.index_settings import (
    IndexSettings,
    configuration_folder,
    worker_file,
    worker_variables,
)
from fleet.project.results import Results
from fleet.project.runners.base import Runner, SuiteRun
from fleet.project.testrun import Coverage
from fleet.sandbox.files import read_text
from fleet.source import parse

_INDEX_VARIABLES = r"GO(PROXY|SUMDB|NOSUMDB|PRIVATE|NOPROXY|INSECURE|AUTH)"
_STARTED = re.compile(r"=== (RUN|CONT|NAME) +(\S+)")
_ENDED = re.compile(r"--- (PASS|FAIL|SKIP): (\S+)")
_PACKAGE = re.compile(r"(ok|FAIL)\s+(\S+)\s")
_STATUSES: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class GoRunner(Runner):
    serves = sharing_cache = ("go",)
    public_hosts = ("proxy.golang.org", "sum.golang.org", "storage.googleapis.com")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        always = {"GOPATH": str(cache / "go"), "GOCACHE": str(cache / "go-build")}
        always |= {"GOFLAGS": "-modcacherw -buildvcs=false", "GOTOOLCHAIN": "local"}
        return PackageVariables(always, {}, {"GOPROXY": "off"})

    @classmethod
    def index_settings(cls) -> IndexSettings:
        """`go env -w` keeps them in a file, which variables outrank."""
        lines = worker_file(configuration_folder() / "go/env").splitlines()
        written = (line.partition("=") for line in lines)
        kept = {name: value for name, _, value in written if re.fullmatch(_INDEX_VARIABLES, name)}
        return IndexSettings(kept | worker_variables(_INDEX_VARIABLES))

    def prepare(self) -> None:
        """Go would count its own use in HOME, which would look like a changed installation."""
        if not self.is_own:
            return
        shell = self.shell
        mode = shell.home / ".config/go/telemetry/mode"
        mode.parent.mkdir(parents=True, exist_ok=True)
        mode.write_text("off")
        if shell.programs:
            shell.variables.always.update(GOROOT="", CC="cc", CXX="c++")

    def install_command(self) -> str | None:
        """Listing what the tests import also completes go.sum, and compiles it into the cache."""
        shell, install = self.shell, self.toolchain.install
        if self.toolchain.stated.install or not install or "go.work" in shell.folder.files:
            return install
        in_workspace = any("go.work" in above.files for above in shell.folder.upwards())
        listing = (
            f"go list {'' if in_workspace else '-mod=mod '}-e -export -deps -test ./... >/dev/null"
        )
        return f"{install} && {listing}"

    def observe(self, run: SuiteRun, line: str) -> str:
        """GOFLAGS reaches `go test` in a Makefile too. `-count=1` keeps cached results out."""
        run.readers += [_Reader(run.printed).read, _EventReader(run.printed).read]
        if not self.is_own:
            return line
        flags = ["-count=1", *(["-failfast"] if run.stop_early else [])]
        flags += [] if "go test -v" in run.command else ["-v"]
        if chosen := _chosen(run):
            flags.append("-vet=off")  # The whole run has it.
            flags.append(f"-run=^({'|'.join(sorted(set().union(*chosen.values())))})$")
        if packages := {posixpath.dirname(name) for name in _import_paths(run)}:
            flags.append(f"-coverpkg={','.join(sorted(packages))}")
            flags.append(f"'-coverprofile={run.reports / 'go.out'}'")
        run.extend("GOFLAGS", *flags)
        if chosen and line == shlex.join(["go", "test", "-v", *all_packages(run.shell.folder)]):
            return shlex.join(["go", "test", "-v", *sorted(chosen)])
        return line

    def coverage(self, run: SuiteRun) -> Coverage:
        paths, checkout = _import_paths(run), run.shell.folder.checkout
        measured = read_coverage([run.reports / "go.out"], paths, checkout.path)
        return Coverage(
            {
                paths[name]: code_lines(checkout.read(paths[name]) or "", lines)
                for name, lines in measured.items()
            }
        )


class _Reader:
    """`go test -v` names a package only after its tests."""

    def __init__(self, results: Results) -> None:
        self._results, self._current = results, ""
        self._statuses: dict[str, TestStatus] = {}
        self._printed: dict[str, str] = {}

    def read(self, line: str) -> None:
        if line.startswith("{") and '"Action":' in line:
            return
        if found := _STARTED.match(line):
            self._current = found[2]
            self._statuses.setdefault(found[2], "unfinished")
        elif found := _ENDED.search(line):
            self._current, self._statuses[found[2]] = found[2], _STATUSES[found[1]]
        elif found := _PACKAGE.match(line):
            self._end_package(found[2], failed=found[1] == "FAIL")
        elif line != "FAIL" and len(known := self._printed.get(self._current, "")) < 3000:
            self._printed[self._current] = f"{known}{line.strip()}\n"

    def _end_package(self, package: str, *, failed: bool) -> None:
        for name, status in self._statuses.items():
            detail = self._printed.get(name, "") if status == "failed" else ""
            self._results.add(f"{package}::{name}", status, detail)
        if failed and "failed" not in self._statuses.values():
            self._results.add(package, "failed")
        self._statuses, self._printed, self._current = {}, {}, ""


class _Event(BaseModel):
    """A TestEvent or a BuildEvent: see `go doc cmd/test2json` and `go help buildjson`."""

    Action: str
    Package: str = ""
    Test: str = ""
    Elapsed: float = Field(0, ge=0, allow_inf_nan=False)
    Output: str = ""
    ImportPath: str = ""
    FailedBuild: str = ""


class _EventReader:
    """`go test -json`, in which the events of several packages are interlaced."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._printed: dict[str, str] = {}
        self._with_failures: set[str] = set()

    def read(self, line: str) -> None:
        if line.startswith("{"):
            with contextlib.suppress(ValidationError):
                self._take(_Event.model_validate_json(line))

    def _take(self, event: _Event) -> None:
        name = event.ImportPath or "::".join(filter(None, (event.Package, event.Test)))
        status = _STATUSES.get(event.Action.upper())
        if event.Output:
            self._printed[name] = (self._printed.get(name, "") + event.Output)[-3000:]
        elif event.Action == "run" and not event.Test.startswith("Benchmark"):
            self._results.add(name, "unfinished")  # A benchmark that passes has no last event.
        elif status and event.Test:
            said = self._printed.pop(name, "")
            self._results.add(name, status, said if status == "failed" else "", event.Elapsed)
            self._with_failures.update([event.Package] if status == "failed" else ())
        elif status == "failed" and event.Package not in self._with_failures:
            self._results.add(name, status, self._printed.get(event.FailedBuild or name, ""))


def _import_path(folder: Folder, path: str) -> str | None:
    """A file's module path and place, as Go names it. None if another module holds the file."""
    holder = next(
        (f for f in folder.at(posixpath.dirname(path)).upwards() if "go.mod" in f.files), None
    )
    if holder is None or holder not in modules(folder):
        return None
    module = re.search(r'^module\s+"?([\w./~-]+)', holder.read("go.mod") or "", re.MULTILINE)
    return f"{module[1]}/{holder.local(path)}" if module else None


def _import_paths(run: SuiteRun) -> dict[str, str]:
    named = ((_import_path(run.shell.folder, path), path) for path in run.cover)
    return {name: path for name, path in named if name and not re.search(r"[\s,]", name)}


def _chosen(run: SuiteRun) -> dict[str, set[str]]:
    """The test functions to run, by package. Empty for all."""
    folder, chosen = run.shell.folder, dict[str, set[str]]()
    for test in run.only.tests:
        package, _, name = test.partition("::")
        if not (re.fullmatch(r"\w[\w./~-]*", package) and (function := re.match(r"\w+", name))):
            return {}
        chosen.setdefault(package, set()).add(function[0])
    for path in run.only.files:
        source = parse(path, read_text(folder.checkout.path, path))
        names = (each.label for each in (source.functions if source else ()))
        functions = [n for n in names if n.startswith(("Test", "Example", "Fuzz")) and "." not in n]
        if (file := _import_path(folder, path)) and functions:
            chosen.setdefault(posixpath.dirname(file), set()).update(functions)
    return chosen
