"""Rust crates and workspaces."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Self

from fleet.domain.baseline import TestStatus
from fleet.project.component_shell import PackageVariables
from fleet.project.folder import Folder
from fleet.project.results import Results
from fleet.project.toolchains.base import SuiteRun, Toolchain

_TEST = re.compile(r"test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED|ignored)")
_STATUSES: dict[str, TestStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


class Cargo(Toolchain):
    rank = 60
    manifests = ("Cargo.toml",)

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if "Cargo.toml" not in folder.files:
            return None
        return cls("cargo", "rust", "cargo fetch", None, "cargo test --no-fail-fast")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        always = {"CARGO_HOME": str(cache / "cargo")}
        return PackageVariables(always, {}, {"CARGO_NET_OFFLINE": "true"})

    @classmethod
    def output_reader(cls, run: SuiteRun, results: Results) -> Callable[[str], None]:
        def read(line: str) -> None:
            if found := _TEST.match(line):
                results.add(found[1], _STATUSES[found[2]])

        return read
