"""A component's virtual environment, and the verifier's own packages beside it."""

import compileall
import functools
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PLUGINS = Path(__file__).parent / "plugins"

# Runs at each start of the environment's Python. Without the variable it adds nothing.
_STARTUP = (
    "import os, sys; _ = os.environ.get('FLEET_TOOLS'); "
    "_ and (sys.path.extend(_.split(os.pathsep)), __import__('fleet_startup'))\n"
)
_ENTRY_POINTS = "[pytest11]\nfleet = fleet_pytest\n[tox]\nfleet = fleet_tox\n"
_PYTEST = (
    'exec python -c \'import sys; sys.path.remove(""); import pytest; '
    'sys.exit(pytest.console_main())\' "$@"'
)


class PythonEnvironment:
    """Project code can write `folder`, and only read `tools`."""

    def __init__(self, folder: Path, tools: Path) -> None:
        self.folder, self.tools = folder, tools
        self.interpreter = folder / "bin" / "python"
        self.plugin_folder = tools / "plugins"
        self.is_fleets_version = True

    def create(self) -> None:
        """With the fleet's own version of Python, and no package."""
        venv.EnvBuilder(symlinks=True).create(self.folder)
        plugin = self.plugin_folder / "fleet_plugins-1.dist-info"
        plugin.mkdir(parents=True)
        (plugin / "METADATA").write_text("Metadata-Version: 2.1\nName: fleet-plugins\nVersion: 1\n")
        (plugin / "entry_points.txt").write_text(_ENTRY_POINTS)
        (self.plugin_folder / "sitecustomize.py").write_text("import fleet_startup\n")
        for script in PLUGINS.glob("fleet_*.py"):
            (self.plugin_folder / script.name).symlink_to(script)
        self.connect()

    def connect(self) -> None:
        """Let the interpreter find the tools. Only before any project code has run."""
        for packages in self.folder.glob("lib/*/site-packages"):
            (packages / "zz_fleet.pth").write_text(_STARTUP)

    def link_own(self, package: str, target: Path) -> bool:
        """Link the fleet's own pytest or coverage.py, which costs no download, if it fits."""
        if package not in ("pytest", "coverage") or not self.is_fleets_version:
            return False
        target.mkdir(exist_ok=True)
        for entry in installed_files(package):
            if not (target / entry.name).exists():
                (target / entry.name).symlink_to(entry)
            if entry.name.lstrip("_") == package:  # a sandbox could not keep what it compiled
                compileall.compile_dir(entry, quiet=2)
        if package == "pytest":
            self.write_script(target / "bin/pytest", _PYTEST)
        return True

    def write_script(self, path: Path, script: str) -> None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def imported(self) -> list[Path]:
        """The installed modules that have bytecode, which an install does not write."""
        found = self.folder.glob("lib/*/site-packages/**/__pycache__/*.pyc")
        return [path.parent.with_name(f"{path.name.partition('.')[0]}.py") for path in found]

    def declared(self) -> set[str]:
        """The distributions that the project's own install brought."""
        found = self.folder.glob("lib/*/site-packages/*.dist-info")
        return {canonicalize_name(path.name.partition("-")[0]) for path in found}

    def pins(self) -> set[str]:
        """The same, each as `name==version`."""
        found = self.folder.glob("lib/*/site-packages/*.dist-info")
        return {path.stem.replace("-", "==", 1).lower() for path in found}


@functools.cache
def installed_files(name: str) -> frozenset[Path]:
    """The top-level files and folders of one of the fleet's distributions and its dependencies."""
    distribution = metadata.distribution(name)
    tops = {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}
    found = {Path(str(distribution.locate_file(top))) for top in tops}
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            found |= installed_files(requirement.name)
    return frozenset(found)
