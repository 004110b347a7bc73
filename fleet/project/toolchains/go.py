"""Go modules."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Self

from fleet.domain.baseline import TestStatus
from fleet.project.component_shell import PackageVariables
from fleet.project.folder import Folder
from fleet.project.results import Results
from fleet.project.toolchains.base import SuiteRun, Toolchain

_TEST = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+)")
_PACKAGE = re.compile(r"(?:ok|FAIL)\s+(\S+)\s")
_STATUSES: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class Go(Toolchain):
    rank = 10
    manifests = ("go.mod",)

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if "go.mod" not in folder.files:
            return None
        return cls("go", "go", "go mod download", "go vet ./...", "go test -v ./...")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        always = {"GOPATH": str(cache / "go"), "GOCACHE": str(cache / "go-build")}
        return PackageVariables(always | {"GOFLAGS": "-modcacherw"}, {}, {"GOPROXY": "off"})

    @classmethod
    def output_reader(cls, run: SuiteRun, results: Results) -> Callable[[str], None]:
        """`go test -v` names a package only after its tests."""
        pending: list[tuple[str, TestStatus]] = []

        def read(line: str) -> None:
            if found := _TEST.match(line):
                pending.append((found[2], _STATUSES[found[1]]))
            elif found := _PACKAGE.match(line):
                for name, status in pending:
                    results.add(f"{found[1]}::{name}", status)
                if line.endswith(" failed]"):
                    results.add(found[1], "failed")
                pending.clear()

        return read
