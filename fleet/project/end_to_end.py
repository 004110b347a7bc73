"""Tells a package whose only tests drive a browser against a deployed application."""

from fleet.domain.document import table
from fleet.project.folder import Folder
from fleet.project.manifests import parse_package
from fleet.project.toolchains import Toolchain
from fleet.shell.commands import programs

MAX_PACKAGES = 50

_RUNNERS = {"playwright": "Playwright", "cypress": "Cypress"}
_PACKAGES = {"@playwright/test": "playwright", "cypress": "cypress"}
_ONLY_PASS_IT_ON = {
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "bunx",
    "turbo",
    "cross-env",
    "echo",
    "exit",
}


def end_to_end_runner(folder: Folder, toolchain: Toolchain) -> str | None:
    """The runner's name, if the `test` scripts in and below `folder` start nothing else.

    Where there is no such script, it is the only runner that the packages declare.
    """
    manifests = [name for name in folder.files if name.rpartition("/")[2] == "package.json"]
    if toolchain.language != "node" or len(manifests) > MAX_PACKAGES:
        return None
    packages = [parse_package(folder.read(name)) for name in manifests]
    scripts = (table(package, "scripts").get("test") for package in packages)
    started = {name for script in scripts for name in programs(str(script or ""))}
    started -= {*_ONLY_PASS_IT_ON, "test"}
    if not started and toolchain.test in (None, "node --test"):
        declared = {name for package in packages for name in table(package, "devDependencies")}
        started = {runner for name, runner in _PACKAGES.items() if name in declared}
    return _RUNNERS[min(started)] if started and started <= _RUNNERS.keys() else None
