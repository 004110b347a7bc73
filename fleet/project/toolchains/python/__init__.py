"""Python projects, installed by uv, pip or Poetry."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Self

from fleet.domain.baseline import WHOLE_COMMAND
from fleet.domain.paths import is_test_file
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.installers import with_uv
from fleet.project.python_environment import own_python_meets
from fleet.project.testrun import Coverage
from fleet.project.toolchains.base import SuiteRun, SyntaxCheck, Toolchain
from fleet.project.toolchains.python.lines import python_lines
from fleet.project.toolchains.python.manifest import (
    lists_package,
    python_install,
    required_python,
    requirement_files,
)
from fleet.sandbox.process import Result
from fleet.shell.commands import steps

_USES_PYTEST = re.compile(r"^\s*(import|from) pytest\b", re.MULTILINE)
_CACHES = {
    "UV_CACHE_DIR": "uv",
    "UV_PYTHON_INSTALL_DIR": "pythons",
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


class Python(Toolchain):
    rank = 40
    manifests = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
    brought = ("pip", "pip3", "poetry", "pytest", "coverage", "tox", "nox")
    measures = (".py",)
    syntax = SyntaxCheck("Python", (".py",), ("python3", "-I", "-S", "-c", _COMPILE))

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        files = folder.files
        if (
            "pyproject.toml" not in files
            and "setup.py" not in files
            and not requirement_files(files)
        ):
            return None
        name, command = python_install(folder)
        return cls(name, "python", command, None, _test_command(files))

    @classmethod
    def guess(cls, folder: Folder) -> Self | None:
        if not any(path.endswith(".py") for path in folder.files):
            return None
        return cls("pip", "python", test=_test_command(folder.files))

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables(
            {name: str(cache / folder) for name, folder in _CACHES.items()}
            | {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_LINK_MODE": "copy"},
            {
                "PIP_COMPILE": "false",
                "POETRY_NO_INTERACTION": "1",
                "POETRY_KEYRING_ENABLED": "false",
            },
            {"UV_NO_SYNC": "1", "UV_OFFLINE": "1"},
        )

    def prepare(self, shell: ComponentShell) -> Result | None:
        wanted, python = required_python(shell.folder), shell.python
        if own_python_meets(wanted):
            return None
        for part in ("bin", "lib"):
            shutil.rmtree(python.folder / part)
        argv = ["uv", "venv", "-q", "--no-project", "--allow-existing", "--python", wanted]
        result = shell.run([*argv, str(python.folder)], network=True, cwd=python.folder)
        if not result.ok:
            return result
        python.is_fleets_version = False
        python.connect()
        return None

    @classmethod
    def lend(cls, shell: ComponentShell, toolchain: Toolchain, named: Collection[str]) -> None:
        if "poetry" in named:
            shell.python.lend_script("poetry")
        install = toolchain.stated.install or ""
        does_something = any(words[0] not in ("true", ":", "echo") for words in steps(install))
        may_use_pip = does_something and (isinstance(toolchain, cls) or "pip" in install)
        if may_use_pip and install == with_uv(install):
            shell.fetch_tool(["uv", "pip", "install", "-q", "pip"], shell.python.folder)

    @classmethod
    def after_install(cls, shell: ComponentShell, toolchain: Toolchain) -> None:
        if toolchain.language in ("python", None):
            shell.add_tools("pytest")

    def start_steps(self, start: str) -> list[str]:
        uv = ["pip install uv"] if (self.install or "").startswith("uv pip ") else []
        return ["python3 -m venv .venv", ". .venv/bin/activate", *uv, *super().start_steps(start)]

    @classmethod
    def observe(cls, run: SuiteRun, toolchain: Toolchain) -> None:
        run.variables["PYTHONPATH"] = str(run.shell.python.plugin_folder)
        if "pytest" not in run.command:
            run.variables["FLEET_TEST_UNITTEST"] = "1"

    @classmethod
    def undeclared(cls, run: SuiteRun, toolchain: Toolchain, tests: Collection[str]) -> list[str]:
        lacks_pytest = "pytest" in run.runners and not _declares_pytest(run.shell, toolchain)
        return ["pytest"] if lacks_pytest and _needs_pytest(run, toolchain, tests) else []

    def coverage(self, run: SuiteRun) -> Coverage:
        if not any(fact.traced for fact in run.facts):
            return Coverage()
        hits: dict[str | None, set[int]] = {}
        for fact in run.facts:
            hits.setdefault(fact.file, set()).add(fact.line)
        read = run.shell.folder.checkout.read
        measured = {path: python_lines(read(path) or "", hits.get(path, ())) for path in run.cover}
        return Coverage(measured, any(fact.untraced for fact in run.facts))


def _test_command(files: Collection[str]) -> str | None:
    if not any(path.endswith(".py") and is_test_file(path) for path in files):
        return None
    is_django = "manage.py" in files and not {"conftest.py", "pytest.ini"} & set(files)
    return "python manage.py test" if is_django else "python -m pytest"


def _declares_pytest(shell: ComponentShell, toolchain: Toolchain) -> bool:
    """The builder does not answer for a brief's install command that passes a manifest by."""
    folder = shell.folder
    manifests = ["pyproject.toml", *requirement_files(folder.files)]
    return shell.declares("pytest") or (
        bool(toolchain.stated.install)
        and any(lists_package(folder.read(name) or "", "pytest") for name in manifests)
    )


def _needs_pytest(run: SuiteRun, toolchain: Toolchain, tests: Collection[str]) -> bool:
    """Tests that `python -m unittest` can run do not."""
    if any(fact.needs == "pytest" for fact in run.facts) or toolchain.stated.test:
        return True
    files = {test.partition("::")[0] for test in tests} - {WHOLE_COMMAND}
    run.shell.folder.checkout.preload(files)
    return any(_USES_PYTEST.search(run.shell.folder.checkout.read(file) or "") for file in files)
