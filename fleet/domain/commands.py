"""What a command line runs, and which time limit suits it."""

import re
import shlex
from collections.abc import Sequence
from posixpath import basename
from typing import Literal

Kind = Literal["default", "build", "test", "install", "device"]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELLS = {"sh", "bash", "dash", "ash", "zsh"}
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
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = iter(list(lexer))
    except ValueError:
        tokens = iter(command.split())
    found: list[list[str]] = [[]]
    for token in tokens:
        if token in (">", ">>", "<", ">&", "&>", "<<<"):
            next(tokens, None)
            if found[-1] and found[-1][-1] in ("1", "2"):
                found[-1].pop()
        elif token and not token.strip("();|&\n"):
            found.append([])
        elif found[-1] or not (token in _KEYWORDS or _ASSIGNMENT.match(token)):
            found[-1].append(token)
    return [words for words in found if words and words[0] not in _CLOSERS and words[0][:1] != "#"]


def real_steps(command: Sequence[str] | str) -> list[list[str]]:
    """What really runs: `steps`, seen through `sh -c`, `env`, `uv run`, `npx` and `python -m`."""
    found = []
    for words in steps(command) if isinstance(command, str) else [list(command)]:
        while (inner := _unwrapped(words)) != words:
            words = inner
        is_shell = len(words) > 2 and basename(words[0]) in _SHELLS
        if is_shell and re.fullmatch(r"-[a-z]*c[a-z]*", words[1]):
            found += real_steps(words[2])
        elif words:
            found.append(words)
    return found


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
    while rest and (re.fullmatch(r"-.*|[\d.]+[smh]?", rest[0]) or _ASSIGNMENT.match(rest[0])):
        rest = rest[2:] if rest[0] in _VALUED else rest[1:]
    return rest
