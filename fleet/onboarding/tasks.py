"""The commands behind a repository's tasks: make targets, package scripts, tox, nox and hooks."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fleet.domain.document import table
from fleet.domain.shell.commands import steps
from fleet.domain.shell.launchers import launched
from fleet.domain.shell.parsing import chained
from fleet.git.folder import Folder
from fleet.onboarding.ci_scripts import started_texts
from fleet.onboarding.hints import MAX_CHARACTERS, Step, items_of, parse_yaml, text_of
from fleet.onboarding.linters import linters_in
from fleet.onboarding.manifests import parse_ini, parse_package, parse_toml

HOOKS_FILE = ".pre-commit-config.yaml"
LINT_TASK = re.compile(
    r"lint|type|typing|mypy|flake|ruff|black|isort|style|(format|fmt|prettier).?check|(^|/)check(\.sh)?$"
)
MAX_DEPTH = 4

_DEFINITION = re.compile(r"^(?:export +)?(\w+) *[:?]?= *(.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\{\{ *(\w+) *\}\}")
_BIN_FOLDER = re.compile(r"^[\w./$(){}]*(bin/|BIN\)/|PREFIX\})")
_LAUNCHERS = ("uv", "uvx", "poetry", "pipenv", "pdm", "pipx", "npx", "bunx", "pnpm", "yarn")
_FROZEN_REV = re.compile(r"(?<=rev:) +\S+ +# frozen: ([\w.-]+)")
"""`pre-commit autoupdate --freeze` pins a commit, and keeps its release's name in a comment."""
_HOOKS = {
    "ruff": "ruff check --force-exclude",
    "ruff-check": "ruff check --force-exclude",
    "ruff-format": "ruff format --force-exclude",
    "black-jupyter": "black",
    "isort": "isort --filter-files",
    "biome-check": "biome check",
}
_MYPY_HOOK = ["--ignore-missing-imports", "--scripts-are-modules"]
"""What the published hook passes, unless the repository gives `args`."""
_SUFFIXES = {"python": (".py",), "node": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")}


def followed(root: Folder, step: Step, depth: int = 0) -> Iterator[Step]:
    """The step's commands, each replaced by those of the task that it starts, if they are plain."""
    for line in chained(step.line):
        where = step.folder
        if moved := re.match(r"cd ([\w./-]+) && ", line):
            where, line = root.at(where).from_root(moved[1]), line[moved.end() :]
        own = replace(step, folder=where, line=_direct(line))
        task, lines = _task(root.at(where), own.line) if depth < MAX_DEPTH else ("", [])
        if not lines or any("$" in each.replace("$(git ", "") for each in lines):
            yield replace(own, task=task or step.task)
            continue
        for each in lines:
            yield from followed(root, replace(own, line=each, task=task), depth + 1)


def behind(folder: Folder, line: str, depth: int = 0) -> str:
    """The line, and the text of every task and shell script that it starts."""
    inner = [*started_texts(folder, line)]
    inner += [each for words in steps(line) for each in _task(folder, shlex.join(words))[1]]
    lines = (_direct(each.strip()) for text in inner for each in text.splitlines())
    deeper = (behind(folder, each, depth + 1) for each in lines) if depth < 2 else lines
    return "\n".join([line, *deeper])


def _task(folder: Folder, line: str) -> tuple[str, list[str]]:
    match (steps(line) or [[]])[0] if len(steps(line)) == 1 else []:
        case ["make" | "just" as program, *targets] if all(map(_is_name, targets)):
            rules = _rules(folder, "Makefile" if program == "make" else "justfile")
            needed, recipe = rules.get(targets[0], ([], [])) if len(targets) == 1 else (targets, [])
            return " ".join(targets), [*(f"{program} {n}" for n in needed if n in rules), *recipe]
        case ["npm" | "pnpm" | "yarn" | "bun", "run", name] | ["pnpm" | "yarn", name] if (
            name != "install"
        ):
            # Yarn 2 and later may keep no programs where a plain command would find them.
            is_plain = not any(".yarnrc.yml" in each.files for each in folder.upwards())
            return name, [text_of(package_scripts(folder).get(name))] * is_plain
    return "", []


def _direct(line: str) -> str:
    """Less `uv run`, `npx` or `.venv/bin/`: the program is on the PATH, and there is no network."""
    name, *rest = line.split() or [""]
    if name in _LAUNCHERS and (started := launched(name, rest, through_tools=False)):
        line = line.split(maxsplit=len(rest) - len(started) + 1)[-1]
        return re.sub(r"^([\w-]+)(@|==)\S+", r"\1", line)
    return _BIN_FOLDER.sub("", line)


def _is_name(word: str) -> bool:
    return word[:1].isalnum() and "=" not in word


def package_scripts(folder: Folder) -> dict[str, Any]:
    return table(parse_package(folder.read("package.json")), "scripts")


def _rules(folder: Folder, file: str) -> dict[str, tuple[list[str], list[str]]]:
    """Each target's prerequisites and commands, with the variables that the file defines."""
    text = folder.read(file) or folder.read(file.capitalize()) or ""
    text = re.sub(r"\\\n\s*", " ", text[:MAX_CHARACTERS].replace("\r\n", "\n"))
    values = {name: value.strip() for name, value in _DEFINITION.findall(text)} | {"MAKE": "make"}
    text = _VARIABLE.sub(lambda found: values.get(found[found.lastindex or 0], found[0]), text)
    rules = re.findall(r"^([\w.-]+) *:(?!=)([^#\n]*).*\n((?:[ \t].*\n?)*)", text, re.MULTILINE)
    return {
        name: (needed.split(), [_direct(line) for line in _recipe(recipe)])
        for name, needed, recipe in rules
    }


def _recipe(text: str) -> list[str]:
    """A line that starts with `-` may fail."""
    lines = (line.strip().lstrip("@") for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(("-", "#", "echo "))]


def lint_tasks(folder: Folder) -> Iterator[tuple[str, Step]]:
    """The tasks that may lint, each with the program that runs it."""
    here = folder.path
    named = package_scripts(folder)
    for name in filter(LINT_TASK.search, named):
        is_variant = name.startswith(("pre", "post")) or name.partition(":")[0] in named.keys() - {
            name
        }
        if not is_variant:
            yield "npm", Step(here, f"npm run {name}")
    for program, file in (("make", "Makefile"), ("just", "justfile")):
        for name in filter(LINT_TASK.search, _rules(folder, file)):
            yield program, Step(here, f"{program} {name}")
    for name in sorted(folder.files):
        if re.fullmatch(r"(scripts?|bin)/(lint|check)(\.sh)?", name):
            yield "bash", Step(here, f"bash {name}")
    pyproject = table(parse_toml(folder.read("pyproject.toml")), "tool")
    yield from (("tox", step) for step in _tox_steps(folder, table(pyproject, "tox")))
    hatch = table(pyproject, "hatch", "envs") | table(parse_toml(folder.read("hatch.toml")), "envs")
    runners = [("hatch", table(env, "scripts")) for env in hatch.values()]
    runners += [
        ("pdm", table(pyproject, "pdm", "scripts")),
        ("poe", table(pyproject, "poe", "tasks")),
    ]
    for program, tasks in (*runners, ("task", table(pyproject, "taskipy", "tasks"))):
        for task in tasks.values():
            lines = items_of(table(task).get("cmd") or table(task).get("shell") or task)
            yield from ((program, Step(here, _with_defaults(text_of(line)))) for line in lines)
    for call in re.findall(r"""\.run\(((?:\s*(?:"[^"]*"|'[^']*'),?)+)""", _noxfile(folder)):
        words = re.findall(r"""["']([^"']*)["']""", call)
        yield "nox", Step(here, shlex.join(words))


def _noxfile(folder: Folder) -> str:
    return (folder.read("noxfile.py") or "")[:MAX_CHARACTERS]


def _tox_steps(folder: Folder, own: dict[str, Any]) -> Iterator[Step]:
    texts = (folder.read("tox.ini"), text_of(own.get("legacy_tox_ini")))
    envs: list[Any] = [env for text in texts for env in parse_ini(text).values()]
    envs += (table(own, "env") | table(parse_toml(folder.read("tox.toml")), "env")).values()
    for env in map(table, envs):
        needed = tuple("\n".join(map(text_of, items_of(env.get("deps")))).splitlines())
        installs = env.get("commands_pre") or re.search(r"\b(pip|uv)\b", str(env.get("commands")))
        is_apart = needed and str(env.get("skip_install")).lower() == "true" and not installs
        for each in items_of(env.get("commands")):
            words = filter(None, map(text_of, items_of(each)))
            script = shlex.join(words) if isinstance(each, list) else text_of(each)
            for line in _with_defaults(script).replace("\\\n", " ").splitlines():
                if not line.startswith("-"):
                    step = Step(folder.path, re.sub(r"^[\w{}!,.-]+:\s+", "", line), packages=needed)
                    yield _without_the_project(step) if is_apart else step


def _without_the_project(step: Step) -> Step:
    """Where a step's own environment holds only linters, mypy finds no package's types there.

    Fleet runs it beside the project's packages, where it would report more, and take far longer.
    """
    names = (re.split(r"[-<>=~!]", line.strip())[0] for line in step.packages if line.strip())
    if not all(linters_in(name) for name in names):
        return step
    line = re.sub(r"(?<!\S)mypy(?!\S)", "mypy --no-site-packages", step.line, count=1)
    return replace(step, line=line)


def _with_defaults(task: str) -> str:
    """With the placeholders of tox and Hatch filled in."""
    rooted = re.sub(r"\{(toxinidir|tox_root)\}", ".", task).replace("{envpython}", "python")
    return re.sub(r"\{(?:pos)?args:?([^{}]*)\}", r"\1", rooted).strip()


def hook_steps(root: Folder) -> Iterator[Step]:
    """pre-commit itself needs GitHub, so each hook of a known linter becomes a plain command."""
    settings = parse_yaml(_FROZEN_REV.sub(r" '\1'", root.read(HOOKS_FILE) or ""))
    for repo in map(table, items_of(settings.get("repos"))):
        for hook in map(table, items_of(repo.get("hooks"))):
            name = text_of(hook.get("entry") or hook.get("id"))
            usual = _MYPY_HOOK if name == "mypy" and "entry" not in hook else []
            arguments = shlex.join(map(text_of, items_of(hook.get("args", usual))))
            line = _direct(f"{_HOOKS.get(name, name)} {arguments}".strip())
            linter = next(iter(linters_in(line)), None)
            if not (linter and linter.package) or hook.get("stages") == ["manual"]:
                continue
            if hook.get("pass_filenames") is not False:
                line = _on_files(root, line, _SUFFIXES[linter.language], settings, hook)
            pin = text_of(repo.get("rev")).removeprefix("v")
            glue = "@" if linter.language == "node" else "=="
            packages = [f"{linter.package}{glue}{pin}"] * bool(re.fullmatch(r"\d+\.[\w.]+", pin))
            packages += map(text_of, items_of(hook.get("additional_dependencies")))
            step = Step(".", line, packages=tuple(packages))
            is_apart = hook.get("language", "python") == "python"
            yield _without_the_project(step) if is_apart else step


def _on_files(root: Folder, line: str, suffixes: tuple[str, ...], *owners: dict[str, Any]) -> str:
    """With the files that pre-commit would pass it; nothing if there are none."""
    files, stages = [path for path in root.files if path.endswith(suffixes)], []
    for owner in owners:
        for key, flags in (("files", "-zP"), ("exclude", "-zvP")):
            if pattern := text_of(owner.get(key)).strip():
                if pattern.startswith("(?x)"):
                    pattern = re.sub(r"\(\?x\)|\s+#.*|\s", "", pattern)
                try:
                    files = [f for f in files if bool(re.search(pattern, f)) == (key == "files")]
                except re.error:
                    return ""
                stages.append(f"grep {flags} {shlex.quote(pattern)}")
    listing = shlex.join(["git", "ls-files", "-z", *(f"*{suffix}" for suffix in suffixes)])
    return " | ".join([listing, *stages, f"xargs -0r {line}"]) if files or not stages else ""
