"""Go modules and workspaces."""

import posixpath
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Self

from fleet.domain.baseline import TestStatus
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.coverage_reports import code_lines, read_coverage
from fleet.project.folder import Folder
from fleet.project.index_settings import (
    IndexSettings,
    configuration_folder,
    worker_file,
    worker_variables,
)
from fleet.project.results import Results
from fleet.project.runtimes import Pin, Runtime
from fleet.project.testrun import Coverage
from fleet.project.toolchains.base import SuiteRun, Toolchain
from fleet.project.versions import Versions
from fleet.sandbox.files import read_text

GO = Runtime(
    "go",
    "go",
    ("sdk/go*/bin/go", "/usr/lib/go-*/bin/go"),
    2,
    "version",
    ("golang", "go"),
    "requires go >= ",
)

_INDEX_VARIABLES = r"GO(PROXY|SUMDB|NOSUMDB|PRIVATE|NOPROXY|INSECURE|AUTH)"
_STARTED = re.compile(r"=== (RUN|CONT|NAME) +(\S+)")
_ENDED = re.compile(r"--- (PASS|FAIL|SKIP): (\S+)")
_PACKAGE = re.compile(r"(ok|FAIL)\s+(\S+)\s")
_STATUSES: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_TEST_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)


class Go(Toolchain):
    rank = 10
    manifests = ("go.mod", "go.work")
    runtimes = (GO,)
    lock_files = ("go.sum",)
    public_hosts = ("proxy.golang.org", "sum.golang.org", "storage.googleapis.com")
    measures = (".go",)

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if folder.files.isdisjoint(cls.manifests):
            return None
        packages = shlex.join(_all_packages(folder))
        install = None if "vendor/modules.txt" in folder.files else "go mod download"
        return cls("go", "go", install, f"go vet {packages}", f"go test -v {packages}")

    def is_member(self, folder: Folder, below: Folder) -> bool:
        return below in _modules(folder)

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

    def pins(self, folder: Folder) -> list[Pin]:
        """The `go` line is a minimum, and so is the `toolchain` line."""
        text = "\n".join(folder.texts(self.manifests).values())
        oldest = re.findall(r"^(?:go |toolchain go)(\d+(?:\.\d+)*)", text, re.MULTILINE)
        wanted = Versions.parse(" ".join(f">={version}" for version in oldest))
        return [Pin(GO, wanted, folder.from_root("go.mod"))]

    def prepare(self, shell: ComponentShell) -> None:
        """Go would count its own use in HOME, which would look like a changed installation."""
        mode = shell.home / ".config/go/telemetry/mode"
        mode.parent.mkdir(parents=True, exist_ok=True)
        mode.write_text("off")
        if shell.programs:
            shell.variables.always.update(GOROOT="", CC="cc", CXX="c++")

    def install_command(self, shell: ComponentShell) -> str | None:
        """Listing what the tests import also completes go.sum, and compiles it into the cache."""
        if self.stated.install or not self.install or "go.work" in shell.folder.files:
            return self.install
        in_workspace = any("go.work" in above.files for above in shell.folder.upwards())
        listing = (
            f"go list {'' if in_workspace else '-mod=mod '}-e -export -deps -test ./... >/dev/null"
        )
        return f"{self.install} && {listing}"

    @classmethod
    def observe(cls, run: SuiteRun, toolchain: Toolchain) -> None:
        """GOFLAGS reaches `go test` in a Makefile too. `-count=1` keeps cached results out."""
        if not isinstance(toolchain, cls):
            return
        flags = ["-count=1", *(["-failfast"] if run.stop_early else [])]
        flags += [] if "go test -v" in run.command else ["-v"]
        if chosen := _chosen(run):
            flags.append(f"-run=^({'|'.join(sorted(set().union(*chosen.values())))})$")
        if packages := {posixpath.dirname(name) for name in _import_paths(run)}:
            flags.append(f"-coverpkg={','.join(sorted(packages))}")
            flags.append(f"'-coverprofile={run.reports / 'go.out'}'")
        run.extend("GOFLAGS", *flags)

    def test_command(self, run: SuiteRun) -> str:
        everything = shlex.join(_all_packages(run.shell.folder))
        if (chosen := _chosen(run)) and run.command == f"go test -v {everything}":
            return shlex.join(["go", "test", "-v", *sorted(chosen)])
        return run.command

    @classmethod
    def output_reader(cls, run: SuiteRun, results: Results) -> Callable[[str], None]:
        return _Reader(results).read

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


def _modules(folder: Folder) -> list[Folder]:
    """Those that its go.work uses, or else itself."""
    text = re.sub(r"//.*", "", folder.read("go.work") or "")
    used = " ".join(map("".join, re.findall(r"^use\s*\(([^)]*)\)|^use\s+(.+)", text, re.MULTILINE)))
    return [folder.at(folder.from_root(name.strip('"'))) for name in used.split()] or [folder]


def _all_packages(folder: Folder) -> list[str]:
    places = (posixpath.relpath(f"/{each.path}", f"/{folder.path}") for each in _modules(folder))
    return ["./..." if place == "." else f"./{place}/..." for place in places]


def _import_path(folder: Folder, path: str) -> str | None:
    """A file's module path and place, as Go names it. None if another module holds the file."""
    holder = next(
        (f for f in folder.at(posixpath.dirname(path)).upwards() if "go.mod" in f.files), None
    )
    if holder is None or holder not in _modules(folder):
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
        on_disk = read_text(folder.checkout.path, path) or ""
        if (file := _import_path(folder, path)) and (functions := _TEST_FUNCTION.findall(on_disk)):
            chosen.setdefault(posixpath.dirname(file), set()).update(functions)
    return chosen
