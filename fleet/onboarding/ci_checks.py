"""Proposes each component's `lint` and `checks`, from what the repository itself runs."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fleet.domain.shell.commands import command_kind, programs, real_steps
from fleet.git.folder import Folder
from fleet.onboarding.components import ComponentPlan
from fleet.onboarding.hints import Step
from fleet.onboarding.linters import (
    Linter,
    configured_calls,
    linters_in,
    packages_for,
    without_fixes,
)
from fleet.onboarding.tasks import LINT_TASK, behind, followed, hook_steps, lint_tasks
from fleet.onboarding.workflows import gating_jobs

MAX_CHECKS = 8
MAX_CALLS_OF_A_LINTER = 3

_FOLLOWED = {"make", "just", "npm", "bash"}
_HOUSEKEEPING = {
    *("printf", "cat", "tail", "ls", "cd", "export", "set", "source", ".", "mkdir", "cp", "rm"),
    *("git", "exit", "command", "[", "pip", "uv", "venv", "codecov", "coveralls"),
}
_CANNOT_RUN_HERE = re.compile(
    r"\$(?!\()|\{\w+[}:\[]|\{\{|--exit-zero|\|\| *(true|:)|\\$|^(if|for|while|echo)\b|--watch"
    r"|\b(docker|sudo|apt|curl|wget|gh|tox|nox|pre-commit|audit|outdated|publish|twine)\b|\+nightly"
)
_SHOWS_DRIFT = re.compile(r"git (--no-pager )?(diff.* --(exit-code|quiet)|status.* --porcelain)")
_GENERATES = re.compile(r"gen(erate|erated)?(\b|_)|protoc|\bsync[_-]|update[_-]|schema|\bcog\b")
_CHECKS = re.compile(r"check|verify|validate")


def proposed(root: Folder, plans: Sequence[ComponentPlan]) -> dict[str, dict[str, Any]]:
    """`lint`, `checks` and `lint_packages`, by component. A stated `lint` only gets packages."""
    jobs = [[each for step in job for each in followed(root, step)] for job in gating_jobs(root)]
    lints: dict[str, list[Step]] = {plan.name: [] for plan in plans}
    checks: dict[str, list[str]] = {plan.name: [] for plan in plans}
    for step in _lint_steps(root, plans, [step for job in jobs for step in job]):
        lints[_owner(root, step, plans).name].append(step)
    for step in (check for job in jobs for check in _checks(root, job)):
        plan = _owner(root, step, plans)
        checks[plan.name].append(_as_run_in(plan, step))
    found = {}
    for plan in plans:
        own, said = lints[plan.name], checks[plan.name]
        beside = tuple(package for step in own for package in step.packages)
        if plan.spec.lint is not None:
            own = [Step(plan.path, plan.spec.lint, packages=beside)]
        said += _migration_checks(root.at(plan.path), plan, " ".join(said))
        found[plan.name] = {
            "lint": " && ".join(_as_run_in(plan, step) for step in own),
            "checks": tuple(dict.fromkeys(said))[:MAX_CHECKS],
            "lint_packages": lint_packages(root, own),
        }
    return found


def left_out(root: Folder, plans: Sequence[ComponentPlan]) -> list[str]:
    """CI's commands that could be `checks`, and that no install, test or stated command covers."""
    stated = [
        Step(plan.path, line)
        for plan in plans
        for line in (plan.spec.lint, plan.spec.setup, *(plan.spec.checks or ()))
        if line
    ]
    linters = {linter for step in stated for linter in _linters(root, step)}

    def is_covered(step: Step) -> bool:
        is_stated = any(step.line in each.line for each in stated)
        is_linted = not linters.isdisjoint(_linters(root, step))
        return is_stated or is_linted or command_kind(step.line) in ("test", "install")

    steps = (each for job in gating_jobs(root) for step in job for each in followed(root, step))
    able = (step for step in steps if not _CANNOT_RUN_HERE.search(step.line))
    working = (step for step in able if programs(step.line) - _HOUSEKEEPING)
    return list(dict.fromkeys(step.line for step in working if not is_covered(step)))


def lint_packages(root: Folder, steps: Iterable[Step]) -> tuple[str, ...]:
    """One requirement for each linter that the steps start, and for each of its plugins."""
    found: dict[str, str] = {}
    for step in steps:
        for linter in _linters(root, step):
            for line in packages_for(linter, root.at(step.folder), step.packages):
                found.setdefault(re.split(r"[<>=~!\[]|(?<=\w)@", line)[0].lower(), line)
    return tuple(found.values())


def _linters(root: Folder, step: Step) -> list[Linter]:
    return linters_in(behind(root.at(step.folder), step.line))


def _lint_steps(root: Folder, plans: Sequence[ComponentPlan], in_ci: list[Step]) -> list[Step]:
    """CI and the hooks say how a team lints. Else its tasks do, and else its linters' settings."""
    called = {name for step in in_ci for name in programs(step.line)} - _FOLLOWED
    installed = tuple(word for step in in_ci for word in _installs(root, step))
    hooks = list(hook_steps(root))
    gating = [replace(step, packages=installed) for step in in_ci]
    gating += hooks if "pre-commit" in called else []
    chosen = _first_calls(root, _first_calls(root, [], gating), hooks)
    for folder in map(root.at, dict.fromkeys([".", *(plan.path for plan in plans)])):
        tasks = [(name, s) for name, task in lint_tasks(folder) for s in followed(root, task)]
        linted = _linted(root, chosen, folder)
        wanted = (s for name, s in tasks if name in called or _language(root, s) not in linted)
        chosen = _first_calls(root, chosen, wanted)
        linted = _linted(root, chosen, folder)
        # A team that has CI, and runs no formatter or type checker there, keeps those for editors.
        usual = (
            Step(folder.path, line) for line in configured_calls(folder, only_linters=bool(in_ci))
        )
        chosen += [step for step in usual if _language(root, step) not in linted]
    return chosen


def _linted(root: Folder, steps: Iterable[Step], folder: Folder) -> set[str]:
    above = {each.path for each in folder.upwards()}
    return {_language(root, step) for step in steps if step.folder in above}


def _language(root: Folder, step: Step) -> str:
    return next((each.language for each in _linters(root, step)), "node")


def _reaching(root: Folder, steps: Iterable[Step], folder: Folder) -> set[Linter]:
    """The linters that the steps run in this folder, or above it."""
    above = {each.path for each in folder.upwards()}
    return {each for step in steps if step.folder in above for each in _linters(root, step)}


def _first_calls(root: Folder, chosen: list[Step], steps: Iterable[Step]) -> list[Step]:
    """`chosen`, and those of `steps` that run some other linter."""
    added: dict[tuple[str, str], Step] = {}
    for step in steps:
        linters, folder = _linters(root, step), root.at(step.folder)
        is_news = set(linters) - _reaching(root, chosen, folder) or _is_own_linter(root, step)
        is_other_work = command_kind(step.line) in ("test", "install") or re.search(
            "build|fix", step.task
        )
        alike = [each for each in added.values() if linters and _linters(root, each) == linters]
        if sum(each.folder == step.folder for each in alike) >= MAX_CALLS_OF_A_LINTER:
            continue
        if is_news and folder.files and not (is_other_work or _CANNOT_RUN_HERE.search(step.line)):
            direct = linters_in(step.line)
            line = without_fixes(step.line, direct[0]) if direct else step.line
            if direct or LINT_TASK.search(line) or _is_own_linter(root, step):
                added.setdefault((step.folder, line), replace(step, line=line))
    known = {(step.folder, step.line) for step in chosen}
    return [*chosen, *(step for key, step in added.items() if key not in known)]


def _is_own_linter(root: Folder, step: Step) -> bool:
    """A package's `lint` script may start a linter that Fleet does not know."""
    has_package = "package.json" in root.at(step.folder).files
    return has_package and "lint" in step.task and not _linters(root, step)


def _installs(root: Folder, step: Step) -> Iterator[str]:
    for words in real_steps(step.line):
        for word in words[2:] if command_kind(words) == "install" else ():
            listed = root.at(step.folder).read(word) if word.endswith(".txt") else None
            yield from (listed or word).splitlines()


def _checks(root: Folder, job: Sequence[Step]) -> Iterator[Step]:
    """The repository's own checking scripts, and generators that must change nothing."""
    generators: list[Step] = []
    for step in job:
        if _SHOWS_DRIFT.search(step.line):
            shows = "git add --intent-to-add . && " * ("--porcelain" in step.line)
            for each in generators:
                yield replace(each, line=f"{each.line} && {shows}git diff --exit-code")
            generators = []
        if _CANNOT_RUN_HERE.search(step.line) or _linters(root, step):
            continue
        if command_kind(step.line) in ("test", "install") or not _is_own(root, step):
            continue
        if _CHECKS.search(f"{step.line} {step.task}"):
            yield step
        elif _GENERATES.search(f"{step.line} {step.task}"):
            generators.append(step)


def _is_own(root: Folder, step: Step) -> bool:
    """Whether it runs a task or a file of the repository, and so needs nothing else installed."""
    words = next(iter(real_steps(step.line)), [""])
    paths = [posixpath.normpath(word) for word in words[:2]] + [f"{words[0].replace('.', '/')}.py"]
    is_file = not root.at(step.folder).files.isdisjoint(paths) and words[0] not in ("cat", "chmod")
    return is_file or words[:2] == ["go", "generate"] or bool(step.task and words[0] != "git")


def _migration_checks(folder: Folder, plan: ComponentPlan, known: str) -> Iterator[str]:
    if plan.detected.language != "python":
        return
    if "alembic.ini" in folder.files and "alembic check" not in known:
        yield "alembic upgrade head && alembic check"
    has_migrations = any(name.endswith("migrations/__init__.py") for name in folder.files)
    if "manage.py" in folder.files and has_migrations and "makemigrations" not in known:
        yield "python manage.py makemigrations --check --dry-run"


def _owner(root: Folder, step: Step, plans: Sequence[ComponentPlan]) -> ComponentPlan:
    """The component whose packages the step needs: of its language, and around its folder."""
    languages = {each.language for each in _linters(root, step)}
    started = programs(step.line)
    languages |= {"python"} if any(name.startswith("python") for name in started) else set()
    languages |= {"node"} if started & {"npm", "pnpm", "yarn", "node"} else set()

    def fit(plan: ComponentPlan) -> tuple[bool, int]:
        holds = root.at(plan.path).holds(root.at(step.folder).prefix)
        return plan.detected.language in languages, len(root.at(plan.path).prefix) if holds else -1

    return max(plans, key=fit)


def _as_run_in(plan: ComponentPlan, step: Step) -> str:
    way = posixpath.relpath(f"/{step.folder}", f"/{plan.path}")
    return (
        step.line
        if way == "."
        else f"(cd {shlex.quote(way if way[0] == '.' else f'./{way}')} && {step.line})"
    )
