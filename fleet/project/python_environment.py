"""A project's virtual environment, and the verifier's own packages beside it."""

import compileall
import functools
import platform
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

PROBES = Path(__file__).parent / "probes"

# Runs at each start of the environment's Python. Without the variable it adds nothing.
_STARTUP = (
    "import os, sys; _ = os.environ.get('FLEET_TOOLS'); "
    "_ and (sys.path.extend(_.split(os.pathsep)), __import__('fleet_startup'))\n"
)
_UVX_POETRY = 'exec uv tool run --quiet --python "$VIRTUAL_ENV/bin/python" poetry "$@"'
_SCRIPTS = {
    "pytest": 'exec python -c \'import sys; sys.path.remove(""); import pytest; '
    'sys.exit(pytest.console_main())\' "$@"',
    "poetry": f'[ "$1" = run ] && shift && exec "$@"\n{_UVX_POETRY}',
}


class PythonEnvironment:
    """Project code can write `folder`, and only read `tools`."""

    def __init__(self, folder: Path, tools: Path) -> None:
        self.folder, self.tools = folder, tools
        self.interpreter = folder / "bin" / "python"
        self.plugin_folder, self.lent = tools / "probe", tools / "lent"
        self.is_fleets_version = True

    def create(self) -> None:
        """With the fleet's own version of Python, and no package."""
        venv.EnvBuilder(symlinks=True).create(self.folder)
        plugin = self.plugin_folder / "fleet_probe-1.dist-info"
        plugin.mkdir(parents=True)
        (plugin / "METADATA").write_text("Metadata-Version: 2.1\nName: fleet-probe\nVersion: 1\n")
        (plugin / "entry_points.txt").write_text("[pytest11]\nfleet_probe = fleet_pytest\n")
        for name in ("fleet_startup.py", "fleet_pytest.py"):
            (self.plugin_folder / name).symlink_to(PROBES / name)
        (self.lent / "bin").mkdir(parents=True)
        self.connect()

    def connect(self) -> None:
        """Let the interpreter find the tools. Only before any project code has run."""
        for packages in self.folder.glob("lib/*/site-packages"):
            (packages / "zz_fleet.pth").write_text(_STARTUP)

    def lend_pytest(self) -> None:
        """Link the fleet's own copy, which costs no download."""
        for entry in _installed_files("pytest"):
            (self.lent / entry.name).symlink_to(entry)
            if entry.name == "_pytest":  # read-only in a sandbox, where each run would compile it
                compileall.compile_dir(entry, quiet=2)
        self.lend_script("pytest")

    def lend_script(self, name: str) -> None:
        script = self.lent / "bin" / name
        script.write_text(f"#!/bin/sh\n{_SCRIPTS[name]}\n")
        script.chmod(0o755)

    def declared(self) -> set[str]:
        """The distributions that the project's own install brought."""
        found = self.folder.glob("lib/*/site-packages/*.dist-info")
        return {canonicalize_name(path.name.partition("-")[0]) for path in found}


def own_python_meets(specifier: str) -> bool:
    """A specifier that cannot be read is left to the installer to refuse."""
    try:
        return SpecifierSet(specifier).contains(platform.python_version(), prereleases=True)
    except InvalidSpecifier:
        return True


@functools.cache
def _installed_files(name: str) -> frozenset[Path]:
    """The top-level files and folders of one of the fleet's distributions and its dependencies."""
    distribution = metadata.distribution(name)
    tops = {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}
    found = {Path(str(distribution.locate_file(top))) for top in tops}
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            found |= _installed_files(requirement.name)
    return frozenset(found)
