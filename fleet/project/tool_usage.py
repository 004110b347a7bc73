"""Which house tools a commit configures or uses, and how it calls them."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import yaml

from fleet.git.checkout import Checkout
from fleet.project.house_tools import TOOLS, Tool
from fleet.project.manifests import parse_ini, parse_package, parse_toml, table
from fleet.shell.commands import invocations

SCRIPT_FILES = ("Makefile", "justfile", "tox.ini", ".gitlab-ci.yml", ".*/workflows/*.y*ml")
HOOKS_FILE = ".pre-commit-config.yaml"

_HOOK_COMMANDS = {
    "ruff": "ruff check",
    "ruff-check": "ruff check",
    "ruff-format": "ruff format",
    "black-jupyter": "black",
    "biome-check": "biome",
}
_SCRIPT_PREFIX = re.compile(r"^[\s@-]*(commands\s*=)?\s*(\$[({]\w+[)}](/|\s+))?")
_DEV_REQUIREMENTS = re.compile(r"(.*[-_/.])?(dev|lint|tests?)([-_.].*)?\.(txt|in)")


class ToolUsage:
    def __init__(self, checkout: Checkout, ref: str = "HEAD") -> None:
        self._checkout, self._ref = checkout, ref
        self.files = frozenset(checkout.files(ref))
        self._texts: dict[str, str] = {}
        self.package = parse_package(self._text("package.json"))

    def tools(self) -> list[Tool]:
        """What is configured or called. A mere development dependency fills an empty role."""
        chosen = [
            tool
            for tool in TOOLS
            if self._configures(tool) or (not tool.needs_config and self._calls(tool))
        ]
        for tool in TOOLS:
            taken = any((t.role, t.npm) == (tool.role, tool.npm) for t in chosen)
            if not taken and not tool.needs_config and self._depends_on(tool):
                chosen.append(tool)
        return chosen

    def command(self, tool: Tool) -> str:
        """The tool's checking command, with the rule options and paths that the commit gives it."""
        options, paths = self._understood(tool, next(iter(self._calls(tool)), []))
        if tool.name == "tsc" and not options and '"references"' in self._text("tsconfig.json"):
            return "tsc --build --pretty false"
        targets = paths or (() if self._lists_its_files(tool) else tool.targets)
        return f"{tool.command} {shlex.join([*options, *targets])}".strip()

    def _text(self, path: str) -> str:
        if path not in self._texts:
            text = self._checkout.read(path, self._ref) if path in self.files else None
            self._texts[path] = (text or "").removeprefix("\ufeff").replace("\r\n", "\n")
        return self._texts[path]

    def _toml(self, path: str) -> dict[str, Any]:
        return parse_toml(self._text(path))

    def _configures(self, tool: Tool) -> bool:
        shared = table(self._toml("pyproject.toml"), "tool")
        if _is_ruff_format(tool):
            tables = [table(shared, "ruff"), *map(self._toml, tool.files)]
            return any("format" in settings for settings in tables)
        if any(fnmatchcase(p, name) for p in self.files if "/" not in p for name in tool.files):
            return True
        if tool.section is None:
            return False
        if tool.section in shared or (tool.npm and tool.section in self.package):
            return True
        headers = (
            name for path in ("setup.cfg", "tox.ini") for name in parse_ini(self._text(path))
        )
        return any(name.removeprefix("tool:").split(".")[0] == tool.section for name in headers)

    def _lists_its_files(self, tool: Tool) -> bool:
        if tool.name != "mypy":
            return False
        sections = [
            table(parse_ini(self._text(path)), "mypy") for path in (*tool.files, "setup.cfg")
        ]
        sections.append(table(self._toml("pyproject.toml"), "tool", "mypy"))
        return any({"files", "packages", "modules"} & section.keys() for section in sections)

    def _depends_on(self, tool: Tool) -> bool:
        if _is_ruff_format(tool):
            return False
        in_node = tool.npm and tool.package in table(self.package, "devDependencies")
        return in_node or tool.name in self._python_tools

    @cached_property
    def _python_tools(self) -> set[str]:
        manifest = self._toml("pyproject.toml")
        poetry = table(manifest, "tool", "poetry")
        extras = table(manifest, "project", "optional-dependencies")
        groups = [
            *table(manifest, "dependency-groups").values(),
            *(extras.get(name) for name in ("dev", "lint", "test", "tests", "typing")),
            table(manifest, "tool", "uv").get("dev-dependencies"),
            table(poetry, "dev-dependencies"),
            *(table(group, "dependencies") for group in table(poetry, "group").values()),
            *(
                self._text(path).splitlines()
                for path in self.files
                if path.count("/") < 2 and "requirements" in path
                if _DEV_REQUIREMENTS.fullmatch(path)
            ),
        ]
        entries = (entry for group in groups if isinstance(group, list | dict) for entry in group)
        return {re.split(r"[^\w.-]", str(entry).strip().lower())[0] for entry in entries}

    def _calls(self, tool: Tool) -> list[list[str]]:
        calls = [arguments for name, arguments in self._invocations if name == tool.name]
        if tool.name == "ruff":
            return [words for words in calls if ("format" in words[:1]) == _is_ruff_format(tool)]
        return calls

    @cached_property
    def _invocations(self) -> list[tuple[str, list[str]]]:
        lines = [str(script) for script in table(self.package, "scripts").values()]
        for path in sorted(self.files):
            if any(fnmatchcase(path, pattern) for pattern in SCRIPT_FILES):
                script = self._text(path).replace("\\\n", " ")
                if path == "tox.ini":
                    script = "".join(re.findall(r"^commands\s*=.*\n(?:[ \t].*\n?)*", script, re.M))
                elif path.endswith(("yml", "yaml")):
                    script = "\n".join(_steps(script))
                elif path == "Makefile":
                    script = "\n".join(re.findall(r"^\t.*", script, re.M))
                lines += [_SCRIPT_PREFIX.sub("", line) for line in script.splitlines()]
        found = (call for line in [*lines, *self._hooks()] for call in invocations(line))
        return [call for call in found if "--version" not in call[1]]

    def _hooks(self) -> Iterator[str]:
        try:
            repos = table(yaml.safe_load(self._text(HOOKS_FILE))).get("repos")
        except (yaml.YAMLError, ValueError, RecursionError):
            return
        for repo in _listed(repos):
            for hook in map(table, _listed(table(repo).get("hooks"))):
                name = hook.get("entry") or hook.get("id")
                arguments = [
                    word for word in _listed(hook.get("args")) if isinstance(word, str | int)
                ]
                if isinstance(name, str):
                    yield f"{_HOOK_COMMANDS.get(name, name)} {shlex.join(map(str, arguments))}"

    def _understood(self, tool: Tool, arguments: list[str]) -> tuple[list[str], list[str]]:
        options, paths = [], []
        words = iter(arguments)
        for word in words:
            name, equals, value = word.partition("=")
            if f"{name}=" in tool.options:
                value = value if equals else next(words, "")
                options += [name, value] if value and "$" not in value else []
            elif word in tool.options:
                options.append(word)
            elif word.startswith("-") and word.endswith(("exclude", "ignore-pattern", "skip")):
                next(words, "")
            elif self._is_target(word):
                paths.append(word)
        return options, paths

    def _is_target(self, word: str) -> bool:
        path = word.removeprefix("./").rstrip("/")
        is_pattern = "*" in word and not word.startswith("-")
        inside = (file == path or file.startswith(f"{path}/") for file in self.files)
        return word == "." or is_pattern or any(inside)


def _is_ruff_format(tool: Tool) -> bool:
    return (tool.name, tool.role) == ("ruff", "formatter")


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _steps(pipeline: str) -> Iterator[str]:
    """The shell text of a CI file: what stands under `run` or `script`."""
    try:
        events = list(yaml.parse(pipeline, yaml.BaseLoader))
    except yaml.YAMLError:
        return
    wanted = listed = False
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            if wanted:
                yield event.value
            wanted = listed or event.value in ("run", "script")
        else:
            wanted = listed = wanted and isinstance(event, yaml.SequenceStartEvent)
