"""How a repository is installed and tested, read from its files."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from fleet.domain.brief import Commands
from fleet.domain.paths import is_test_file
from fleet.git.checkout import Checkout
from fleet.project.python_manifest import python_install, requirement_files, table

PYTEST = "python -m pytest"

_JAVASCRIPT = (".js", ".mjs", ".cjs")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_INSTALLED_BY_NPM = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")


@dataclass(frozen=True)
class Toolchain:
    """Commands are as a user would type them in a clone; None where there is nothing to do."""

    name: str
    language: str | None = None
    install: str | None = None
    lint: str | None = None
    test: str | None = None


def detect_toolchain(checkout: Checkout, commands: Commands) -> Toolchain:
    """Of several toolchains in one repository, the first that has tests is the one."""
    files = frozenset(checkout.files())
    found = _with_manifests(checkout, files)
    if not found or (found[0].language == "node" and not found[0].install):
        found += _without_manifest(files)
    found.sort(key=lambda toolchain: toolchain.test is None)
    detected = found[0] if found else Toolchain("none")
    stated = commands.model_dump(include={"install", "lint", "test"}, exclude_none=True)
    if stated and detected.name == "none":
        stated["name"] = "custom"
    return replace(detected, **stated)


def parse_package(text: str | None) -> dict[str, Any]:
    """A package.json; empty for a broken one, since the installer says what is wrong with it."""
    try:
        return table(json.loads((text or "").removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def _with_manifests(checkout: Checkout, files: Collection[str]) -> list[Toolchain]:
    found = []
    if "go.mod" in files:
        found.append(Toolchain("go", "go", "go mod download", "go vet ./...", "go test -v ./..."))
    if "pom.xml" in files:
        maven = "./mvnw" if "mvnw" in files else "mvn"
        install, test = f"{maven} -B dependency:go-offline", f"{maven} -B test"
        found.append(Toolchain("maven", "java", install, None, test))
    if any(f"{n}.gradle{kts}" in files for n in ("build", "settings") for kts in ("", ".kts")):
        gradle = "./gradlew" if "gradlew" in files else "gradle"
        install, test = f"{gradle} testClasses", f"{gradle} test --continue"
        found.append(Toolchain("gradle", "java", install, None, test))
    if "pyproject.toml" in files or "setup.py" in files or requirement_files(files):
        name, command = python_install(checkout, files)
        found.append(Toolchain(name, "python", command, None, _python_test(files)))
    if "Cargo.toml" in files:
        found.append(Toolchain("cargo", "rust", "cargo fetch", None, "cargo test --no-fail-fast"))
    if "package.json" in files:
        found.append(_node(parse_package(checkout.read("package.json")), files))
    return found


def _without_manifest(files: Collection[str]) -> list[Toolchain]:
    found = []
    if any(path.endswith(".py") for path in files):
        found.append(Toolchain("pip", "python", test=_python_test(files)))
    if any(path.endswith(_JAVASCRIPT) for path in files):
        found.append(Toolchain("npm", "node", test=_node_test(files)))
    return found


def _python_test(files: Collection[str]) -> str | None:
    if not any(path.endswith(".py") and is_test_file(path) for path in files):
        return None
    is_django = "manage.py" in files and not {"conftest.py", "pytest.ini"} & set(files)
    return "python manage.py test" if is_django else PYTEST


def _node_test(files: Collection[str]) -> str | None:
    has_tests = any(path.endswith(_JAVASCRIPT) and is_test_file(path) for path in files)
    return "node --test" if has_tests else None


def _node(package: dict[str, Any], files: Collection[str]) -> Toolchain:
    pinned = str(package.get("packageManager", "")).partition("@")[0]
    locked = [manager for lock, manager in _LOCKS.items() if lock in files]
    name = pinned if pinned in _LOCKS.values() else next(iter(locked), "npm")
    scripts = table(package, "scripts")
    install = None
    if (
        not package
        or "pnpm-workspace.yaml" in files
        or any(map(package.get, _INSTALLED_BY_NPM))
        or any(map(scripts.get, _INSTALL_SCRIPTS))
    ):
        install = "npm ci" if name == "npm" and name in locked else f"{name} install"
    is_placeholder = "no test specified" in str(scripts.get("test", "no test specified"))
    test = _node_test(files) if is_placeholder else f"{name} test"
    return Toolchain(name, "node", install, f"{name} run lint" if "lint" in scripts else None, test)
