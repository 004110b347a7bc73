"""What a command line runs, and which time limit suits it."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from posixpath import basename, normpath
from typing import Literal

from fleet.domain.shell import ASSIGNMENT, SHELLS, simple_commands

Kind = Literal["default", "build", "test", "install", "device"]

_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{", "exec", "time"}
_CLOSERS = {"fi", "done", "esac", "}", "for", "case", "function"}
_WRAPPERS = {"env", "npx", "uvx", "bunx", "nice", "nohup", "timeout", "sudo", "xvfb-run"}
_WRAPPERS |= {"cross-env", "corepack", "tini", "dumb-init"}
_RUNNERS = {(tool, "run") for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx")}
_RUNNERS |= {(tool, "exec") for tool in ("npm", "pnpm", "yarn", "bundle")}
_RUNNERS |= {("pnpm", "dlx"), ("yarn", "dlx"), ("coverage", "run")}
_VALUED = {"--with", "--with-requirements", "--python", "-p", "--package", "--project", "--from"}
_VALUED |= {"--directory", "--extra", "--group", "--env-file", "-u", "-C", "-n", "-k", "-s"}

_GRADLE = r"gradlew?(?: \S+)*? (?:\S*:)?"
_MAVEN = r"mvnw?(?: \S+)*? "
_NODE = r"(?:npm|pnpm|yarn|bun)(?: -\S+(?: [^-\s]\S*)??)* "
_MAKE = r"(?:make|just|rake)(?: \S+)*? "
_DEVICE = (
    r"adb|emulator|fastboot|avdmanager|ios-deploy|maestro|detox test|xcrun (?:simctl|devicectl)",
    _GRADLE
    + r"(?:connected\w*|\w*AndroidTest|\w*[dD]eviceCheck|(?:un)?install\w*(?:Debug|Release))",
    r"flutter (?:drive|install)",
)
_TEST = (
    r"pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|ctest|cypress run",
    r"(?:go|cargo|dotnet|swift|flutter|deno|mix|playwright|bazel|hatch|manage\.py) (?:nex)?test",
    r"node(?: \S+)*? --test|xcodebuild(?: \S+)*? test",
    _GRADLE + r"(?:test\w*|\w+Test|check)",
    _MAVEN + r"(?:test|verify|integration-test)",
    _NODE + r"(?:run(?:-script)? )?(?:t|test\S*)",
    _MAKE + r"(?:test\S*|check)",
)
_INSTALL = (
    r"(?:pip[\d.]*|uv pip|pipx|pipenv|poetry|pdm|bundle|gem|composer|conda|cargo)"
    r"(?: -\S+)* install",
    r"(?:uv|uv pip|poetry|pdm|pipenv) (?:sync|add|lock|venv)|apt(?:-get)?|playwright install",
    r"go (?:mod (?:download|tidy)|get|install)|cargo fetch|dotnet restore",
    _NODE + r"(?:ci|i|install|add)|yarn(?: --\S+)*$",
    _GRADLE + "dependencies",
    _MAVEN + r"dependency:\S+",
    _MAKE + r"(?:install|deps|setup)",
)
_BUILD = (
    r"gradlew?|mvnw?|make|cmake|ninja|tsc|webpack|xcodebuild|build",
    r"(?:go|cargo|dotnet|swift|flutter|bazel|docker|uv|poetry|vite|next) build",
    _NODE + r"(?:run(?:-script)? )?build\S*",
)
_SPECIFIC_FIRST: dict[Kind, tuple[str, ...]] = {
    "device": _DEVICE,
    "test": _TEST,
    "install": _INSTALL,
    "build": _BUILD,
}


def steps(command: str) -> list[list[str]]:
    """The simple commands of a shell line, less keywords, assignments and redirections."""
    found = (
        list(dropwhile(lambda word: word in _KEYWORDS or ASSIGNMENT.match(word), words))
        for words in simple_commands(command)
    )
    return [words for words in found if words and words[0] not in _CLOSERS]


def real_steps(command: Sequence[str] | str) -> list[list[str]]:
    """What really runs: `steps`, seen through `sh -c`, `env`, `uv run`, `npx` and `python -m`."""
    found = []
    for words in steps(command) if isinstance(command, str) else [list(command)]:
        while (inner := _unwrapped(words)) != words:
            words = inner
        is_shell = len(words) > 2 and basename(words[0]) in SHELLS
        if is_shell and re.fullmatch(r"-[a-z]*c[a-z]*", words[1]):
            found += real_steps(words[2])
        elif words:
            found.append(words)
    return found


def scripts(command: str) -> set[str]:
    """The files that the command runs as programs, by their paths from where it starts."""
    found = set()
    for program, *arguments in real_steps(command):
        if basename(program) in SHELLS:
            found.update([word for word in arguments if not word.startswith("-")][:1])
        elif program == "node":
            found.update(arguments if len(arguments) == 1 else ())
        elif program.endswith(".py"):  # With arguments it may be the product, as manage.py is.
            found.update(() if arguments else [program])
        elif "/" in program:
            found.add(program)
    return {normpath(path) for path in found if not path.startswith(("/", "-"))}


def command_kind(command: Sequence[str] | str) -> Kind:
    """The most specific kind among the command's steps."""
    lines = [" ".join([basename(words[0]), *words[1:40]]) for words in real_steps(command)]
    for kind, shapes in _SPECIFIC_FIRST.items():
        if any(re.match(f"(?:{shape})(?: |$)", line) for shape in shapes for line in lines):
            return kind
    return "default"


def _unwrapped(words: list[str]) -> list[str]:
    name = basename(words[0]) if words else ""
    if re.fullmatch(r"python[\d.]*", name):
        rest = words[1:]
        while rest and rest[0] in ("-u", "-B", "-I", "-O", "-E", "-s"):
            rest = rest[1:]
        if rest[:1] == ["-m"]:
            return rest[1:]
        return rest if rest and rest[0].endswith(".py") else words
    if name in _WRAPPERS:
        rest = words[1:]
    elif (name, *words[1:2]) in _RUNNERS:
        rest = words[2:]
    else:
        return words
    while rest and (re.fullmatch(r"-.*|[\d.]+[smh]?", rest[0]) or ASSIGNMENT.match(rest[0])):
        rest = rest[2:] if rest[0] in _VALUED else rest[1:]
    return rest
