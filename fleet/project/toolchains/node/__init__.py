"""JavaScript and TypeScript packages, installed by npm, pnpm or Yarn."""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Self

from fleet.domain.paths import is_test_file
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.manifests import table
from fleet.project.python_environment import PROBES
from fleet.project.results import Results, read_json
from fleet.project.testrun import Coverage
from fleet.project.toolchains.base import SuiteRun, SyntaxCheck, Toolchain
from fleet.project.toolchains.node.jest import read_jest
from fleet.project.toolchains.node.lines import istanbul_lines, v8_lines, without_main_block
from fleet.project.toolchains.node.manifest import manager_package, node_install, read_package
from fleet.sandbox.process import Result

_JAVASCRIPT = (".js", ".mjs", ".cjs")
_OWN_REPORTER = "must match the number of specified '--test-reporter-destination'"
_CACHES = {
    "npm_config_cache": "npm",
    "PNPM_HOME": "pnpm",
    "YARN_CACHE_FOLDER": "yarn",
    "COREPACK_HOME": "corepack",
}
# A file may be a script or a module. One that trips over a tag is JSX, which is not for node.
_COMPILE = """
const fs = require("fs"), vm = require("vm");
for (const name of JSON.parse(fs.readFileSync(0, "utf8"))) {
  if (!fs.lstatSync(name, {throwIfNoEntry: false})?.isFile()) continue;
  const source = fs.readFileSync(name, "utf8").replace(/^\\uFEFF?#!.*/, "");
  const errors = [];
  try { vm.compileFunction(source, [], {filename: name}); continue; } catch (e) { errors.push(e); }
  try { new vm.SourceTextModule(source); continue; } catch (e) { errors.push(e); }
  if (source.includes("@flow") || errors.some((e) => e.message.includes("token '<'"))) continue;
  const asModule = /^\\s*(import|export)\\b/m.test(source);
  const line = asModule ? null : errors[0].stack.match(/:(\\d+)\\n/);
  const where = line ? ` (line ${line[1]})` : "";
  console.log(JSON.stringify([name, `SyntaxError: ${errors[+asModule].message}${where}`]));
}
"""


class Node(Toolchain):
    rank = 70
    manifests = ("package.json",)
    programs = ("node",)
    brought = ("pnpm", "yarn", "jest", "vitest", "mocha", "ava", "tsx", "tsc", "c8", "nyc")
    measures = (*_JAVASCRIPT, ".jsx", ".ts", ".mts", ".cts", ".tsx")
    syntax = SyntaxCheck(
        "JavaScript",
        _JAVASCRIPT,
        ("node", "--experimental-vm-modules", "--no-warnings", "-e", _COMPILE),
    )

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if "package.json" not in folder.files:
            return None
        name, install = node_install(folder)
        scripts = table(read_package(folder), "scripts")
        is_placeholder = "no test specified" in str(scripts.get("test", "no test specified"))
        test = _built_in_runner(folder) if is_placeholder else f"{name} test"
        return cls(name, "node", install, f"{name} run lint" if "lint" in scripts else None, test)

    @classmethod
    def guess(cls, folder: Folder) -> Self | None:
        if not any(path.endswith(_JAVASCRIPT) for path in folder.files):
            return None
        return cls("npm", "node", test=_built_in_runner(folder))

    @property
    def rules_out_guesses(self) -> bool:
        """Projects of any language keep a package.json for its scripts."""
        return self.install is not None

    @classmethod
    def checks_syntax(cls, folder: Folder) -> bool:
        """Node cannot parse what is written for a transpiler."""
        return not re.search(r"babel|@swc/", folder.read("package.json") or "")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables(
            {name: str(cache / folder) for name, folder in _CACHES.items()}
            | {
                "npm_config_update_notifier": "false",
                "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
                "COREPACK_ENABLE_AUTO_PIN": "0",
            },
            {
                "npm_config_audit": "false",
                "npm_config_fund": "false",
                "npm_config_prefer_offline": "true",
                "npm_config_fetch_retries": "0",
                "npm_config_store_dir": str(cache / "pnpm"),
            },
            {"npm_config_offline": "true"},
        )

    @classmethod
    def lend(cls, shell: ComponentShell, toolchain: Toolchain, named: Collection[str]) -> None:
        for manager in {"pnpm", "yarn"}.intersection(named):
            if not shutil.which(manager, path=shell.bench.variables["PATH"]):
                shell.add_node_tools(manager_package(manager, shell.folder))

    def start_steps(self, start: str) -> list[str]:
        finds_packages = start.startswith(("node ", "npm ", "pnpm ", "yarn "))
        path = [] if finds_packages else ['export PATH="$PWD/node_modules/.bin:$PATH"']
        return [*super().start_steps(start), *path]

    @classmethod
    def observe(cls, run: SuiteRun, toolchain: Toolchain) -> None:
        if toolchain.language not in ("node", None):
            return
        reporters = [json.dumps(str(PROBES / "node_reporter.cjs"), ensure_ascii=False), "spec"]
        options = [
            f"--require={json.dumps(str(PROBES / 'preload.cjs'), ensure_ascii=False)}",
            *(f"--test-reporter={name} --test-reporter-destination=stdout" for name in reporters),
            *(["--test-reporter-destination=stdout"] if _OWN_REPORTER in run.failed_before else []),
        ]
        run.variables["NODE_OPTIONS"] = " ".join(options)
        if run.cover and isinstance(toolchain, cls):
            run.variables["NODE_V8_COVERAGE"] = str(run.reports)
            run.variables["FLEET_TEST_VITEST_COVERAGE"] = str(_vitest_coverage(run.shell) or "")

    @classmethod
    def asks_again(cls, result: Result) -> bool:
        return _OWN_REPORTER in result.output

    @classmethod
    def read_reports(cls, run: SuiteRun, results: Results) -> None:
        for report in sorted(
            (*run.reports.glob("*.jest.json"), *run.reports.glob("*.vitest.json"))
        ):
            read_jest(report, run.shell.folder.checkout.path, results)

    def coverage(self, run: SuiteRun) -> Coverage:
        checkout = run.shell.folder.checkout
        sources = {path: checkout.read(path) or "" for path in run.cover}
        if {"jest", "vitest"}.intersection(run.runners):
            measured = {
                path: without_main_block(sources.get(path, ""), lines)
                for report in run.reports.glob("*.coverage/coverage-final.json")
                for path, lines in istanbul_lines(report, checkout.path).items()
            }
        else:
            measured = v8_lines(run.reports, checkout.path, sources, frozenset(checkout.files()))
        return Coverage(measured, sum(fact.processes for fact in run.facts) > 0)


def _built_in_runner(folder: Folder) -> str | None:
    has_tests = any(path.endswith(_JAVASCRIPT) and is_test_file(path) for path in folder.files)
    return "node --test" if has_tests else None


def _vitest_coverage(shell: ComponentShell) -> Path | None:
    """The coverage provider for the installed vitest, which ships without one."""
    modules = shell.folder.location / "node_modules"
    vitest = (modules / "vitest").resolve()
    if not vitest.is_relative_to(shell.folder.checkout.path):
        return None
    version = str(table(read_json(vitest / "package.json")).get("version"))
    if not re.fullmatch(r"[1-9]\d*\.\d+\.\d+", version):
        return None
    if (own := modules / "@vitest/coverage-v8").is_dir():
        return own
    lent = shell.add_node_tools(f"@vitest/coverage-v8@{version}", folder="vitest")
    if not (lent / "vitest").is_symlink():
        (lent / "vitest").symlink_to(vitest)
    return lent / "@vitest/coverage-v8"
