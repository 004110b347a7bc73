"""Tells a package whose only tests drive a browser against a deployed application."""

from fleet.project.folder import Folder
from fleet.project.manifests import parse_package, table
from fleet.project.toolchains import Toolchain
from fleet.shell.commands import programs

MAX_PACKAGES = 50

_RUNNERS = {"playwright": "Playwright", "cypress": "Cypress"}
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
    """The runner's name, if the `test` scripts in and below `folder` start nothing else."""
    manifests = [name for name in folder.files if name.rpartition("/")[2] == "package.json"]
    if toolchain.language != "node" or len(manifests) > MAX_PACKAGES:
        return None
    scripts = (table(parse_package(folder.read(name)), "scripts").get("test") for name in manifests)
    started = {name for script in scripts for name in programs(str(script or ""))}
    started -= {*_ONLY_PASS_IT_ON, "test"}
    return _RUNNERS[min(started)] if started and started <= _RUNNERS.keys() else None
