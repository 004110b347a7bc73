"""Runs one house tool on a throwaway copy of a commit, and reads what it objects to."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from fleet.git.checkout import Checkout
from fleet.project.house_tools import Tool
from fleet.project.project import Project

MAX_OBJECTIONS = 200_000

_BASES = "--explicit-package-bases"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Objection:
    path: str
    rule: str
    message: str
    line: str


@dataclass
class Inspection:
    passed: bool = False
    objections: list[Objection] = field(default_factory=list)
    breakdown: str | None = None
    """Why the tool gave no verdict on the whole tree."""
    is_missing: bool = False


class Inspector:
    """Runs tools on other checkouts in this project's environment, installing any that it lacks."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def inspect(self, tool: Tool, command: str, tree: Checkout) -> Inspection:
        self._bring(tool, command)
        self._link_packages(tree)
        reader = _Reader(tool, tree, self._project.bench.scrub, strict="--max-warnings" in command)
        result = self._project.run(
            f"exec 2>&1; {command}",
            cwd=tree.path,
            readable=[self._project.checkout.path],
            on_line=reader.read,
            quiet=True,
            linters=True,
        )
        if result.ok:
            return Inspection(True, reader.objections)
        if result.code in tool.verdicts and reader.objections:
            return Inspection(False, reader.objections)
        if tool.name == "mypy" and "Duplicate module" in result.output and _BASES not in command:
            return self.inspect(tool, f"{command} {_BASES}", tree)
        ending = f"exit status {result.code}" if result.ending == "exited" else result.ending
        output = result.output.replace(f"{tree.path}/", "")[-2000:].strip()
        return Inspection(breakdown=f"{ending}: {output}", is_missing=result.code == 127)

    def _bring(self, tool: Tool, command: str) -> None:
        own = self._project.checkout.path / "node_modules/.bin" / tool.name
        if tool.package and not tool.npm:
            self._project.add_linter(tool.package, command, npm=False)
        elif tool.package and not own.is_symlink() and not own.is_file():
            self._project.add_linter(tool.package, command, npm=True)

    def _link_packages(self, tree: Checkout) -> None:
        for path in tree.files():
            folder, name = posixpath.split(path)
            if name != "package.json":
                continue
            installed = self._project.checkout.path / folder / "node_modules"
            link = tree.path / folder / "node_modules"
            is_free = not (link.is_symlink() or link.exists())
            # A tool that ran earlier may have left links in the tree.
            is_inside = link.parent.resolve() == tree.path.resolve() / folder
            if installed.is_dir() and is_free and is_inside:
                link.symlink_to(installed)


class _Reader:
    def __init__(
        self, tool: Tool, tree: Checkout, scrub: Callable[[str], str], *, strict: bool
    ) -> None:
        self._tool, self._scrub, self._strict = tool, scrub, strict
        self._root, self._files = f"{tree.path}/", set(tree.files())
        self._heading = ""
        self.objections: list[Objection] = []

    def read(self, line: str) -> bool:
        line = _COLOUR.sub("", line[:2000]).replace(self._root, "").rstrip()
        match = re.fullmatch(self._tool.report, line)
        if match is None:
            if self._tool.heading and re.fullmatch(self._tool.heading, line):
                self._heading = line
            return False
        parts = match.groupdict("")
        path = posixpath.normpath(parts.get("path") or self._heading)
        if path in self._files and (self._strict or parts.get("severity") != "warning"):
            rule, message = parts.get("rule", ""), parts.get("message") or "is not formatted"
            message = self._scrub(message)
            self.objections.append(Objection(path, rule, message, parts.get("line", "")))
        return len(self.objections) > MAX_OBJECTIONS
