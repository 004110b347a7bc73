"""Which programs a shell command runs, as opposed to words that it merely mentions."""

import re
from collections.abc import Iterator

MAX_NESTING = 8

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<redirect>\d{0,2}&?[<>]+[&|]?)
      | (?P<separator>[;&|()\n])
      | (?P<word>(?:[^\s;&|()<>'"\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++)
      | (?P<unclosed>['"].*)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(python|pypy)[\d.]*|py")
SHELLS = {"sh", "bash", "dash", "ash", "zsh"}

# A launcher's own words, longest first; the next word that is no option is the program.
_LAUNCHERS = (
    ("uv", "tool", "run"),
    *((name, "run") for name in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "coverage")),
    *((name, "exec") for name in ("npm", "pnpm", "yarn", "bundle")),
    *((name, "dlx") for name in ("pnpm", "yarn")),
    ("yarn", "run"),
    *((name,) for name in ("uvx", "npx", "bunx", "pnpm", "yarn", "cargo", "node", "c8", "nyc")),
    *((name,) for name in ("env", "cross-env", "exec", "time", "nice", "timeout", "xvfb-run")),
)
# Any other option is taken to have a value, so `--with ruff` never counts as running ruff.
_SWITCH = re.compile(
    r"--|-[qvymsuBIEO]|--no(-.*)?|--[\w-]+=.*|--experimental-vm-modules"
    r"|--(all-.*|frozen|locked|offline|isolated|active|dev|exact|quiet|silent|yes|module|branch)"
)


def invocations(command: str, nesting: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Each program that `command` starts, launchers included, with its arguments."""
    for words in simple_commands(command):
        for _ in range(MAX_NESTING):
            start = next((i for i, word in enumerate(words) if not ASSIGNMENT.match(word)), None)
            if start is None:
                break
            name, arguments = _program_name(words[start]), words[start + 1 :]
            yield name, arguments
            if name in SHELLS and nesting < MAX_NESTING:
                if len(arguments) > 1 and re.fullmatch(r"-[elux]*c", arguments[0]):
                    yield from invocations(arguments[1], nesting + 1)
                break
            words = _launched(name, arguments)


def programs(command: str) -> set[str]:
    """The names of the programs that `command` puts to work."""
    idle = {"--version", "--help"}
    return {name for name, arguments in invocations(command) if idle.isdisjoint(arguments)}


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a shell line, less quotes, comments and redirections."""
    words: list[str] = []
    redirected = False
    for token in _TOKEN.finditer(command.replace("\\\n", " ")):
        if token.lastgroup == "separator":
            yield words
            words = []
        elif token.lastgroup == "word" and not redirected:
            words.append(_QUOTED.sub(lambda part: "".join(part.groups("")), token[0]))
        redirected = token.lastgroup == "redirect"
    yield words


def _program_name(word: str) -> str:
    unpinned = re.split(r"(?<=\w)@|[=><~]=", word, maxsplit=1)[0]
    return re.sub(r"\.(exe|cmd|[cm]?js)$", "", unpinned.rpartition("/")[2])


def _launched(name: str, arguments: list[str]) -> list[str]:
    if _PYTHON.fullmatch(name):
        before = arguments[: arguments.index("-m")] if "-m" in arguments else None
        if before is None or _after_options(before) or "-c" in before:
            return []
        return arguments[len(before) + 1 :]
    for launcher in _LAUNCHERS:
        if launcher[0] != name:
            continue
        rest = _after_options(arguments)
        if tuple(rest[: len(launcher) - 1]) == launcher[1:]:
            rest = _after_options(rest[len(launcher) - 1 :])
            return rest[1:] if name == "timeout" else rest
    return []


def _after_options(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 1 if _SWITCH.fullmatch(words[at]) else 2
    return words[at:]
