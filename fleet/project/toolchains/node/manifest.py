"""What a package.json and its lock file say about the package manager."""

import re
from typing import Any

from fleet.project.folder import Folder
from fleet.project.manifests import parse_package, table

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_INSTALLED_BY_NPM = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
_PNPM_BY_LOCKFILE = {"5": "7", "6": "8"}


def read_package(folder: Folder) -> dict[str, Any]:
    return parse_package(folder.read("package.json"))


def node_install(folder: Folder) -> tuple[str, str | None]:
    """The package manager's name, and its command unless there is nothing to install."""
    package = read_package(folder)
    pinned = str(package.get("packageManager", "")).partition("@")[0]
    locked = [manager for lock, manager in _LOCKS.items() if lock in folder.files]
    name = pinned if pinned in _LOCKS.values() else next(iter(locked), "npm")
    if (
        not package
        or "pnpm-workspace.yaml" in folder.files
        or any(map(package.get, _INSTALLED_BY_NPM))
        or any(map(table(package, "scripts").get, _INSTALL_SCRIPTS))
    ):
        return name, "npm ci" if name == "npm" and name in locked else f"{name} install"
    return name, None


def manager_package(name: str, folder: Folder) -> str:
    """The npm package of the pnpm or yarn that the repository was made with."""
    pinned = str(read_package(folder).get("packageManager", ""))
    stated = re.match(rf"{name}@(\d+\.\d+\.\d+)", pinned)
    if name == "pnpm":
        lock = re.search(r"lockfileVersion: '?(\d+)", folder.read("pnpm-lock.yaml") or "")
        return (
            f"pnpm@{stated[1] if stated else _PNPM_BY_LOCKFILE.get(lock[1] if lock else '', '10')}"
        )
    is_modern = "\n__metadata:" in (folder.read("yarn.lock") or "")
    version = stated[1] if stated else "4" if is_modern else "1"
    return f"{'yarn' if version.split('.')[0] == '1' else '@yarnpkg/cli-dist'}@{version}"
