"""What a Python project declares, and the command that installs it with its test dependencies."""

import re
import shlex
from collections.abc import Collection
from typing import Any

from fleet.project.folder import Folder
from fleet.project.manifests import parse_ini, parse_toml, table

_FOR_TESTS = r"(?:dev|devel|develop|development|tests?|testing|lint|typing)"
_REQUIREMENTS = re.compile(
    rf"(?:requirements(?:[-_.]{_FOR_TESTS})?|{_FOR_TESTS}[-_]requirements"
    rf"|requirements/(?:base|common|main|{_FOR_TESTS})|tests?/requirements)\.txt"
)


def requirement_files(files: Collection[str]) -> list[str]:
    return sorted(filter(_REQUIREMENTS.fullmatch, files), key=len)


def lists_package(manifest: str, package: str) -> bool:
    """In a requirements file or a pyproject.toml."""
    requirement = rf"""(?im)(^|["']){re.escape(package)}(?![\w-])\s*($|["'<>=~\[;])"""
    return re.search(requirement, manifest) is not None


def python_install(folder: Folder) -> tuple[str, str | None]:
    """The installer's name, and its command unless there is nothing to install."""
    files, text = folder.files, folder.read("pyproject.toml")
    pyproject = parse_toml(text)
    extras = _for_tests(table(pyproject, "project", "optional-dependencies"))
    groups = _for_tests(table(pyproject, "dependency-groups"))
    poetry = table(pyproject, "tool", "poetry")
    if "uv.lock" in files or (table(pyproject, "tool", "uv") and "project" in pyproject):
        words = ["uv", "sync", *_flags("--extra", extras), *_flags("--group", groups)]
        if table(pyproject, "tool", "uv", "workspace"):
            words.append("--all-packages")
        return "uv", shlex.join(words)
    if "poetry.lock" in files or poetry:
        extras = extras or _for_tests(table(poetry, "extras"))
        groups = _for_tests(table(poetry, "group")) or groups
        words = ["poetry", "install", *_flags("--extras", extras), *_flags("--with", groups)]
        if not _has_named_package(pyproject, files):
            words.append("--no-root")
        return "poetry", shlex.join(words)

    words = _flags("-r", requirement_files(files))
    builds = "setup.py" in files or ("build-system" in pyproject and "setup.cfg" in files)
    if builds or {"build-system", "project"} <= pyproject.keys():
        extras = extras or (_setuptools_extras(folder) if builds else [])
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif "project" in pyproject or (text and not pyproject and _is_broken(text)):
        words += ["-r", "pyproject.toml", *_flags("--extra", extras)]
    words += _flags("--group", groups)
    if "pyproject.toml" in words or groups:
        return "uv", shlex.join(["uv", "pip", "install", *words])
    return "pip", shlex.join(["pip", "install", *words]) if words else None


def required_python(folder: Folder) -> str:
    """A version specifier, or nothing."""
    project = table(parse_toml(folder.read("pyproject.toml")), "project")
    return str(project.get("requires-python", ""))


def _is_broken(text: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in text.splitlines())


def _has_named_package(pyproject: dict[str, Any], files: Collection[str]) -> bool:
    """Poetry refuses to install a root package that it cannot find by the project's name."""
    poetry = table(pyproject, "tool", "poetry")
    name = str((table(pyproject, "project") | poetry).get("name", ""))
    module = re.sub(r"[-.]", "_", name).lower()
    places = (f"{module}/", f"{module}.py", f"src/{module}/", f"src/{module}.py")
    return "packages" in poetry or any(path.startswith(places) for path in files)


def _setuptools_extras(folder: Folder) -> list[str]:
    stated = parse_ini(folder.read("setup.cfg")).get("options.extras_require", {})
    in_code = (folder.read("setup.py") or "").partition("extras_require")[2]
    return _for_tests({*stated, *re.findall(r"""(\w+)["']?\s*[:=]""", in_code)})


def _for_tests(names: Collection[str]) -> list[str]:
    return sorted(name for name in names if re.fullmatch(_FOR_TESTS, name, re.IGNORECASE))


def _flags(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]
