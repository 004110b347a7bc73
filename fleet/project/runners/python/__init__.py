"""Runs Python's installers and test runners."""

import os
import re
import shlex
import shutil
import sys
from importlib import metadata
from itertools import takewhile
from pathlib import Path

from packaging.version import Version

from fleet.domain.document import table
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.shell.commands import real_steps, steps
from fleet.onboarding.manifests import parse_toml
from fleet.onboarding.toolchains import Toolchain
from fleet.onboarding.toolchains.python.interpreter import PYTHON
from fleet.onboarding.toolchains.python.manifest import (
    lists_package,
    read_pyproject,
    requirement_files,
    uv_workspace,
)
from fleet.onboarding.versions import Versions
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.index_settings import IndexSettings
from fleet.project.installers import with_uv
from fleet.project.results import Results
from fleet.project.runners.base import Runner, SuiteRun, SyntaxCheck
from fleet.project.runners.python.indexes import PUBLIC_HOSTS, for_uv_too, python_index_settings
from fleet.project.runners.python.lines import python_coverage
from fleet.project.testrun import Coverage
from fleet.sandbox.process import Result
from fleet.source import imports

_MANAGER = """[ "$1" = run ] && shift && exec "$@"
exec uv tool run --quiet --python "$VIRTUAL_ENV/bin/python" {} "$@\""""
_ADDRESSES = re.compile(
    r'(registry|url|path) = "[^"]*"|^(sdist|wheels) = .*|^ +\{ (url|path) .*', re.M
)
_CACHES = {
    "UV_CACHE_DIR": "uv",
    "UV_PYTHON_INSTALL_DIR": "pythons",
    "PDM_CACHE_DIR": "pdm",
    "PIP_CACHE_DIR": "pip",
    "POETRY_CACHE_DIR": "poetry",
}
_COMPILE = """
import json, os, sys, warnings
warnings.simplefilter("ignore")
for name in json.load(sys.stdin):
    if os.path.isfile(name) and not os.path.islink(name):
        try:
            compile(open(name, "rb").read(), name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            print(json.dumps([name, type(error).__name__ + ": " + str(error)]))
"""


class PythonRunner(Runner):
    serves = ("pip", "uv", "poetry", "pdm", "pipenv")
    public_hosts = PUBLIC_HOSTS
    sharing_cache = ("pip", "uv")
    syntax = SyntaxCheck("Python", (".py",), ("python3", "-I", "-S", "-c", _COMPILE))

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables(
            {name: str(cache / folder) for name, folder in _CACHES.items()}
            | {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_LINK_MODE": "copy"}
            | {"TOX_DEVELOP": "true", "TOX_SKIP_MISSING_INTERPRETERS": "true"},
            {
                "PIP_COMPILE": "false",
                "POETRY_NO_INTERACTION": "1",
                "POETRY_KEYRING_ENABLED": "false",
                "PDM_CHECK_UPDATE": "false",
            },
            {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "TOX_SKIP_PKG_INSTALL": "true"},
        )

    @classmethod
    def index_settings(cls) -> IndexSettings:
        return python_index_settings()

    def prepare(self) -> Result | None:
        shell = self.shell
        if self.is_own:
            shell.variables.installing.update(for_uv_too(shell.shared.variables(installing=True)))
            _use_pinned_uv(shell)
            if failed := _use_pinned_python(shell):
                return failed
        for name in filter(self._starts, ("poetry", "pdm", "pipenv")):
            shell.add_script(name, _MANAGER.format(name))
        install = self.toolchain.stated.install or ""
        does_something = any(words[0] not in ("true", ":", "echo") for words in steps(install))
        may_use_pip = does_something and (self.is_own or "pip" in install)
        if may_use_pip and install == with_uv(install):
            shell.fetch_tool(["uv", "pip", "install", "-q", "pip"], shell.python.folder)
        return None

    def locked(self, text: str) -> object:
        """With a mirror of the index, uv writes the same packages under other addresses."""
        return _ADDRESSES.sub("", text.partition("[[package]]")[2]).split()

    def after_install(self) -> Result | None:
        """tox installs as it goes, so its environments are made while there is a network."""
        shell, toolchain = self.shell, self.toolchain
        for words in real_steps(toolchain.test or ""):
            if words[0] == "tox":
                shell.add_tools("tox")
                own = takewhile(lambda word: word != "--", words[1:])
                line = shlex.join(["python", "-m", "tox", *own, "--notest"])
                if not (result := shell.fetch(line, tools=True)).ok:
                    return result
        if toolchain.language in ("python", None):
            shell.add_tools("pytest")
        return None

    def observe(self, run: SuiteRun, line: str) -> str:
        run.extend("PYTHONPATH", str(run.shell.python.plugin_folder), separator=os.pathsep)
        if "pytest" not in run.command:
            run.variables["FLEET_TEST_UNITTEST"] = "1"
        if run.cover and self.is_own:
            try:
                folder = run.shell.add_tools("coverage", folder="coverage")
            except EnvironmentBlocked:
                run.shell.executor.note(
                    "coverage.py could not be installed for the project's Python."
                )
            else:
                run.variables["FLEET_TEST_COVERAGE"] = str(folder)
        return line

    def read_reports(self, run: SuiteRun, results: Results) -> None:
        lacks_pytest = (
            "pytest" in run.runners
            and "tox" not in run.command
            and not _declares_pytest(run.shell, self.toolchain)
        )
        if lacks_pytest and _needs_pytest(run, self.toolchain):
            run.undeclared.append("pytest")

    def coverage(self, run: SuiteRun) -> Coverage:
        return python_coverage(run)


def _use_pinned_python(shell: ComponentShell) -> Result | None:
    """Make the environment again, with the Python that was found. Returns a failure."""
    wanted, python = shell.runtimes.get(PYTHON.package), shell.python
    if wanted is None:
        return None
    for part in ("bin", "lib"):
        shutil.rmtree(python.folder / part)
    argv = ["uv", "venv", "-q", "--no-project", "--allow-existing", "--python", str(wanted)]
    result = shell.run([*argv, str(python.folder)], cwd=python.folder, tools=False)
    python.is_fleets_version = (
        python.folder / "lib/python{}.{}".format(*sys.version_info)
    ).is_dir()
    python.connect()
    return None if result.ok else result


def _use_pinned_uv(shell: ComponentShell) -> None:
    root = uv_workspace(shell.folder) or shell.folder
    settings = parse_toml(root.read("uv.toml")) or table(read_pyproject(root), "tool", "uv")
    wanted = Versions.parse(str(settings.get("required-version", "")))
    if Version(metadata.version("uv")) not in wanted:
        folder = shell.add_tools(f"uv{wanted.alternatives[0]}", folder="uv")
        shell.programs.insert(0, folder / "bin")


def _declares_pytest(shell: ComponentShell, toolchain: Toolchain) -> bool:
    """The builder does not answer for a brief's install command that passes a manifest by."""
    folder = shell.folder
    manifests = ["pyproject.toml", *requirement_files(folder.files)]
    return shell.declares("pytest") or (
        bool(toolchain.stated.install)
        and any(lists_package(folder.read(name) or "", "pytest") for name in manifests)
    )


def _needs_pytest(run: SuiteRun, toolchain: Toolchain) -> bool:
    """Tests that `python -m unittest` can run do not."""
    if any(fact.needs == "pytest" for fact in run.facts) or toolchain.stated.test:
        return True
    files = {fact.test.partition("::")[0] for fact in run.facts if fact.test}
    run.shell.folder.checkout.preload(files)
    loaded = (imports(file, run.shell.folder.checkout.read(file)) for file in files)
    return any(name.partition(".")[0] == "pytest" for names in loaded for name in names)
