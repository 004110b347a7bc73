"""Clues from the CI jobs that run the tests: GitHub, Gitea and Forgejo Actions, and GitLab CI."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fleet.project.discovery.clues import Clues, Step, items_of, parse_yaml, text_of, variables_of
from fleet.project.folder import Folder
from fleet.project.manifests import table
from fleet.shell.commands import command_kind, real_steps

MAX_WORKFLOWS = 40

_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_GITLAB = ".gitlab-ci.yml"
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_TEST_SCRIPT = re.compile(r"(.*[/_-])?(run)?tests?([_-][\w-]*)?(\.(sh|py))")
_COVERAGE_SCRIPT = re.compile(r"(npm run|pnpm( run)?|yarn( run)?|make|just) cov(er(age)?)?\b")
_SPECIAL_JOB = re.compile(
    r"e2e|end.to.end|playwright|cypress|bench|fuzz|nightly|release|publish|deploy|docs|downstream"
    r"|windows|macos|mysql|maria|oracle|mssql",
    re.IGNORECASE,
)


def ci_jobs(root: Folder) -> list[Clues]:
    """For each folder, one everyday job that runs its tests: one with services, if there is."""
    jobs: list[Clues] = []
    for path in sorted(filter(_WORKFLOW.fullmatch, root.files))[:MAX_WORKFLOWS]:
        workflow = parse_yaml(root.read(path))
        for name, job in table(workflow, "jobs").items():
            jobs.append(_actions_job(f"{path} (job {name})", workflow, table(job)))
    if _GITLAB in root.files:
        jobs += _gitlab_jobs(parse_yaml(root.read(_GITLAB)))
    everyday = [job for job in jobs if job.tests and not _SPECIAL_JOB.search(job.source)]
    chosen: dict[str, Clues] = {}
    for job in sorted(everyday, key=lambda job: not job.services):
        for step in job.tests:
            chosen.setdefault(step.folder, job)
    return list({job.source: job for _, job in sorted(chosen.items())}.values())


def _actions_job(source: str, workflow: Mapping[str, Any], job: Mapping[str, Any]) -> Clues:
    clues = Clues(source)
    known = {f"matrix.{name}": value for name, value in _first_of_matrix(job).items()}

    def expand(value: object) -> str:
        return _EXPRESSION.sub(lambda found: known.get(found[1], found[0]), text_of(value))

    def variables(owner: object) -> dict[str, str]:
        stated = {name: expand(value) for name, value in variables_of(table(owner, "env")).items()}
        return {name: value for name, value in stated.items() if "${{" not in value}

    for owner in (workflow, job, job.get("container")):
        clues.env |= variables(owner)
        known |= {f"env.{name}": value for name, value in clues.env.items()}
    for name, container in table(job, "services").items():
        stated = table(container) or {"image": container}
        clues.add_container(
            str(name), stated | {"image": expand(stated.get("image"))}, variables(stated)
        )
        for port in ("5432", "6379"):
            known |= {f"job.services.{name}.ports[{key}]": port for key in (port, f"'{port}'")}
    clues.env |= variables(job)
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    for step in map(table, items_of(job.get("steps"))):
        folder = expand(step.get("working-directory") or defaults.get("working-directory"))
        is_first = not clues.tests
        if _add_script(clues, folder, expand(step.get("run"))):
            clues.env = clues.env | variables(step) if is_first else variables(step) | clues.env
    return clues


def _first_of_matrix(job: Mapping[str, Any]) -> dict[str, str]:
    matrix = table(job, "strategy", "matrix")
    included = table(next(iter(items_of(matrix.get("include"))), None))
    firsts = included | {name: next(iter(items_of(each)), "") for name, each in matrix.items()}
    return {str(name): text_of(value) for name, value in firsts.items()}


def _gitlab_jobs(pipeline: Mapping[str, Any]) -> Iterator[Clues]:
    for name, stated in pipeline.items():
        if not table(stated).get("script") or str(name).startswith("."):
            continue
        parents = [table(pipeline, text_of(each)) for each in items_of(stated.get("extends"))]
        layers = [pipeline, table(pipeline, "default"), *parents, stated]
        job = {key: value for layer in layers for key, value in layer.items()}
        clues = Clues(f"{_GITLAB} (job {name})")
        for layer in layers:
            clues.env |= variables_of(table(layer, "variables"))
        clues.env = {key: _substituted(value, clues.env.get) for key, value in clues.env.items()}
        for service in items_of(job.get("services")):
            image = text_of(table(service).get("name") or service)
            alias = text_of(table(service).get("alias")) or image.partition(":")[0]
            clues.add_container(alias.replace("/", "-"), {"image": image}, clues.env)
        lines = (*items_of(job.get("before_script")), *items_of(job.get("script")))
        _add_script(clues, ".", "\n".join(map(text_of, lines)))
        yield clues


def _substituted(value: str, look_up: Callable[[str], str | None]) -> str:
    return re.sub(r"\$\{?(\w+)\}?", lambda found: look_up(found[1]) or found[0], value)


def _add_script(clues: Clues, folder: str, script: str) -> bool:
    """Sort a script's lines into tests and what precedes them. True if it runs tests."""
    folder, before = posixpath.normpath(folder or "."), len(clues.tests)
    for line in map(str.strip, re.sub(r"\\\n\s*", "", script).splitlines()):
        if moved := re.match(r"cd\s+([\w./-]+)\s*(?:&&\s*|$)", line):
            folder = posixpath.normpath(posixpath.join(folder, moved[1]))
            line = line[moved.end() :]
        if _runs_tests(line):
            clues.tests.append(Step(folder, line))
        elif line and not any(test.folder == folder for test in clues.tests):
            clues.before_tests.append(Step(folder, line))
    return len(clues.tests) > before


def _runs_tests(line: str) -> bool:
    programs = (
        words[:2] if words[0] in ("bash", "sh") else words[:1] for words in real_steps(line)
    )
    named = any(_TEST_SCRIPT.fullmatch(word) for words in programs for word in words)
    return named or bool(_COVERAGE_SCRIPT.match(line)) or command_kind(line) == "test"
