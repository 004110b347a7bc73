"""Runs npm, pnpm, Yarn and bun, and Node's test runners."""

import re
import shlex
import shutil
from pathlib import Path

from fleet.onboarding.toolchains.node import manifest
from fleet.onboarding.toolchains.node.scripts import JAVASCRIPT
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.index_settings import IndexSettings, worker_file, worker_variables
from fleet.project.python_environment import PLUGINS
from fleet.project.results import Results
from fleet.project.runners.base import Runner, SuiteRun, SyntaxCheck
from fleet.project.runners.node import reports
from fleet.project.testrun import Coverage

_INDEX_VARIABLES = (
    r"NPM_CONFIG_(@[\w.-]+:)?REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?|YARN_UNSAFE_HTTP_WHITELIST"
    r"|BUN_CONFIG_REGISTRY|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)"
)
_ABOUT_REGISTRIES = re.compile(
    r"^[ \t]*(?://.*|(?:(?:@[\w.-]+:)?registry|_auth\w*|always-auth|ca|cafile|strict-ssl"
    r"|(?:https-|no)?proxy)(?:\[\])?[ \t]*=.*)",
    re.MULTILINE,
)
_CACHES = {
    "npm_config_cache": "npm",
    "PNPM_HOME": "pnpm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "BUN_INSTALL_CACHE_DIR": "bun",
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


class NodeRunner(Runner):
    serves = ("npm", "pnpm", "yarn", "bun")
    public_hosts = ("registry.npmjs.org", "registry.yarnpkg.com")
    sharing_cache = ("npm", "pnpm")
    without_scripts = (
        *(("npm_config_ignore_scripts", "true"), ("pnpm_config_ignore_scripts", "true")),
        ("YARN_ENABLE_SCRIPTS", "0"),
    )
    syntax = SyntaxCheck(
        "JavaScript",
        JAVASCRIPT,
        ("node", "--experimental-vm-modules", "--no-warnings", "-e", _COMPILE),
        # Node cannot parse what is written for a transpiler.
        lambda folder: not re.search(r"babel|@swc/", folder.read("package.json") or ""),
    )

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables(
            {name: str(cache / folder) for name, folder in _CACHES.items()}
            | {
                "npm_config_store_dir": str(cache / "pnpm"),
                "pnpm_config_store_dir": str(cache / "pnpm"),
                "npm_config_update_notifier": "false",
                "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
                "COREPACK_ENABLE_AUTO_PIN": "0",
            },
            {
                "npm_config_audit": "false",
                "npm_config_fund": "false",
                "npm_config_prefer_offline": "true",
                "npm_config_fetch_retries": "0",
                "HUSKY": "0",
            },
            {"npm_config_offline": "true", "pnpm_config_verify_deps_before_run": "false"},
        )

    @classmethod
    def index_settings(cls) -> IndexSettings:
        """The rest of an .npmrc, such as its `prefix`, describes the worker's own installation."""
        named = next(iter(worker_variables("NPM_CONFIG_USERCONFIG").values()), None)
        npmrc = "\n".join(_ABOUT_REGISTRIES.findall(worker_file(named, ".npmrc")))
        files = {name: worker_file(name) for name in (".yarnrc", ".yarnrc.yml", ".bunfig.toml")}
        variables = worker_variables(_INDEX_VARIABLES)
        if registry := next(iter(worker_variables("NPM_CONFIG_REGISTRY").values()), None):
            npmrc += f"\nregistry={registry}"
        return IndexSettings(variables, files | {".npmrc": f"{npmrc}\n"})

    def prepare(self) -> None:
        shell = self.shell
        if self.is_own:
            self._prepare_own(shell)
        for manager in filter(self._starts, ("pnpm", "yarn")):
            package, is_needed = manifest.manager_package(manager, shell.folder)
            if is_needed or not shutil.which(manager, path=shell.executor.variables["PATH"]):
                shell.add_node_tools(package)

    def _prepare_own(self, shell: ComponentShell) -> None:
        prefix = shell.runtimes[manifest.NODE.package].resolve().parents[1]
        if (prefix / "include/node/node.h").is_file():  # which node-gyp would otherwise download
            shell.variables.installing["npm_config_nodedir"] = str(prefix)
        if bun := shell.runtimes.get(manifest.BUN.package):
            paths = {
                "plugin": shlex.quote(str(PLUGINS / "bun_test.cjs")),
                "bun": shlex.quote(str(bun)),
            }
            shell.add_script("bun", reports.BUN_SCRIPT.format(**paths))
        # Yarn refuses to run any script while a variable that its settings name is unset.
        named = "\n".join(map(self.toolchain.declared_indexes, shell.folder.upwards()))
        for name in shell.shared.install_env if self.toolchain.name == "yarn" else ():
            if f"${{{name}" in named:
                shell.variables.offline[name] = ""

    def locked(self, text: str) -> object:
        return re.sub(r"(?m)^\s*(\"?resolved|integrity).*", "", text).split()

    def observe(self, run: SuiteRun, line: str) -> str:
        if self.toolchain.language in ("node", None):
            reports.observe_runners(run, measuring=bool(run.cover) and self.is_own)
        return line

    def read_reports(self, run: SuiteRun, results: Results) -> None:
        run.must_repeat |= reports.OWN_REPORTER in run.output
        for report in sorted(
            (*run.reports.glob("*.jest.json"), *run.reports.glob("*.vitest.json"))
        ):
            reports.read_jest(report, run.shell.folder.checkout.path, results)

        for fact in run.facts:
            if fact.junit:
                results.read_junit(run.reports / Path(fact.junit).name, fact.file or "")

    def coverage(self, run: SuiteRun) -> Coverage:
        return reports.node_coverage(run)
