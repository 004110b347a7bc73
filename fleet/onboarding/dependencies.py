"""The dependencies that a manifest lists, and the versions that it asks for or a lock file pins."""

import re
from collections.abc import Iterable, Iterator

from packaging.utils import canonicalize_name

from fleet.domain.document import table
from fleet.onboarding.manifests import entries, parse_ini, parse_package, parse_toml
from fleet.source.python_scripts import keyword_values

Listed = list[tuple[str, str]]
"""Packages with their versions. A version may be empty, and a package may come twice."""

_REQUIREMENT = re.compile(
    r"[\s\ufeff]*([A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?(.*?)(?:\s[#\\]|\s--|;|$)"
)
_LISTED = {
    "go.mod": r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)[ \t]*\r?$",
    "pom.xml": r"(?s)<dependency>.*?<artifactId>\s*(.*?)\s*<()",
    "build.gradle": r"""["']([\w.-]+:[\w.-]+)(?::([^"']*))?["']""",
}
# Beyond what is listed: indirect modules, plugins and locked packages.
_PINNED = {
    "go.mod": r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)",
    "pom.xml": r"<artifactId>\s*([^<\s]+)\s*</artifactId>\s*<version>\s*([^<\s]+)",
    "yarn.lock": r'(?m)^"?(@?[^@\s"]+)@.*\n\s+version:? "?([^"\s]+)',
    "pnpm-lock.yaml": r"(?m)^  '?/?(@?[^@\s']+)@(\d[^:('\s]*)",
}


def dependencies_in(path: str, text: str) -> dict[str, set[str]]:
    """By the section that lists them. Empty for a file that is no manifest."""
    return {place: {name for name, _ in listed} for place, listed in _manifest(path, text).items()}


def versions_in(path: str, text: str) -> dict[str, str]:
    """By package. Empty for a format that is not known."""
    found: dict[str, set[str]] = {}
    for listed in (*_manifest(path, text).values(), _pinned(path.rpartition("/")[2], text)):
        for name, version in listed:
            found.setdefault(name, set()).add(version)
    return {name: " and ".join(sorted(each - {""})) or "any" for name, each in found.items()}


def _manifest(path: str, text: str) -> dict[str, Listed]:
    name = path.rpartition("/")[2].removesuffix(".kts")
    if name in _LISTED:
        return {"": re.findall(_LISTED[name], text)}
    if name == "package.json":
        return dict(_sections(parse_package(text)))
    if name in ("Cargo.toml", "pyproject.toml", "Pipfile"):
        return dict(_sections(parse_toml(text)))
    if name == "setup.cfg":
        sections = parse_ini(text)
        lists = {"": sections.get("options", {}).get("install_requires", "")}
        lists |= sections.get("options.extras_require", {})
        return {place: _requirements(lines.split("\n")) for place, lines in lists.items()}
    if name == "setup.py":
        extras = (table(each).items() for each in keyword_values(text, "extras_require"))
        required = keyword_values(text, "install_requires")
        return {
            place: _requirements(entries(lines)) for each in extras for place, lines in each
        } | {"": _requirements(line for each in required for line in entries(each))}
    is_list = name.endswith((".txt", ".in")) and "requirements" in path
    return {"": _requirements(text.splitlines())} if is_list else {}


def _pinned(name: str, text: str) -> Listed:
    if name in _PINNED:
        return re.findall(_PINNED[name], text)
    if name.endswith((".txt", ".in")):  # Such as constraints.
        return _requirements(text.splitlines())
    if name == "package-lock.json":
        locked = table(parse_package(text), "packages").items()
        return [(key.rpartition("node_modules/")[2], _version(each)) for key, each in locked if key]
    packages = parse_toml(text).get("package") if name.endswith(".lock") else None
    found = map(table, packages if isinstance(packages, list) else [])
    return [(str(each.get("name")), _version(each)) for each in found]


def _sections(document: object, place: str = "") -> Iterator[tuple[str, Listed]]:
    """A section is a table of packages, a list of requirements, or a table of such lists."""
    for key, value in table(document).items():
        here = f"{place}.{key}"
        if not key.lower().endswith(("dependencies", "dependency-groups", "packages")):
            yield from _sections(value, here)
        elif isinstance(value, list):
            yield from [(here, _requirements(entries(value)))] if key != "packages" else []
        elif key.startswith(("optional-", "dependency-")):
            yield from ((f"{here}.{n}", _requirements(entries(v))) for n, v in table(value).items())
        elif key != "packages" or not place:
            yield here, [(n, _version(v)) for n, v in table(value).items() if n != "python"]


def _requirements(lines: Iterable[str]) -> Listed:
    found = filter(None, map(_REQUIREMENT.match, lines))
    return [(canonicalize_name(each[1]), "".join(each[2].split())) for each in found]


def _version(entry: object) -> str:
    return entry if isinstance(entry, str) else str(table(entry).get("version", ""))
