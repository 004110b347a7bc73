"""Hints from the CI jobs that run the tests: GitHub, Gitea and Forgejo Actions, and GitLab CI."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fleet.domain.document import table
from fleet.git.folder import Folder
from fleet.onboarding.ci_scripts import add_script, recipe
from fleet.onboarding.hints import Hints, Step, items_of, parse_yaml, text_of, variables_of

MAX_WORKFLOWS = 40

_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_GITLAB = ".gitlab-ci.yml"
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_NO_OWN_LINE = re.compile(r"""(?ms)\\\n\s*|^[^\n]*<<-? *['"]?(\w+)[^\n]*\n.*?^\s*\1$""")
"""The break in a continued line, and a command with its here-document."""
_SPECIAL_FILE = re.compile(
    r"e2e|end.to.end|playwright|cypress|bench|fuzz|nightly|docs|downstream|windows|macos|mysql"
    r"|maria|oracle|mssql",
    re.IGNORECASE,
)
_LINT_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", "check"),
    "chartboost/ruff-action": ("ruff", "check"),
    "psf/black": ("black", "--check"),
}
_SPECIAL_JOB = re.compile(r"\(job .*(release|publish|deploy)", re.IGNORECASE)


def ci_jobs(root: Folder) -> list[Hints]:
    """For each folder, one everyday job that runs its tests: one with services, if there is."""
    chosen: dict[str, Hints] = {}
    for job in sorted(_test_jobs(root), key=lambda job: (not job.services, _ships(job))):
        for step in job.tests:
            chosen.setdefault(step.folder, job)
    return list({job.source: job for _, job in sorted(chosen.items())}.values())


def ci_lines(folder: Folder) -> list[str]:
    """What that job runs in the folder, as far as its tests."""
    steps = (step for job in ci_jobs(folder.at(".")) for step in (*job.before_tests, *job.tests))
    return [step.line for step in steps if step.folder == folder.path]


def ci_versions(folder: Folder, key: str) -> list[str]:
    """The versions on which CI runs the folder's tests, or else those of a folder above it."""
    jobs = [job for job in _test_jobs(folder.at(".")) if key in job.versions]
    for each in folder.upwards():
        if own := [job for job in jobs if any(step.folder == each.path for step in job.tests)]:
            return [version for job in own for version in job.versions[key]]
    return []


def gating_jobs(root: Folder) -> Iterator[list[Step]]:
    """The shell lines of each job that a pushed change must pass."""
    paths = sorted(filter(_WORKFLOW.fullmatch, root.files))[:MAX_WORKFLOWS]
    for path, text in root.texts(paths).items():
        workflow = parse_yaml(text)
        events = str(
            next((workflow[key] for key in workflow if str(key) in ("on", "True")), "push")
        )
        if not re.search("push|pull_request|workflow_call|merge_group", events):
            continue
        for name, job in table(workflow, "jobs").items():
            source = Hints(f"{path} (job {name})")
            if not (_is_special(source) or _ships(source) or _may_fail(job)):
                yield list(_shell_lines(workflow, table(job)))
    for name, job in parse_yaml(root.read(_GITLAB)).items():
        if not (str(name).startswith(".") or _may_fail(job) or _ships(Hints(str(name)))):
            lines = (
                *items_of(table(job).get("before_script")),
                *items_of(table(job).get("script")),
            )
            yield list(_in_folders(".", "\n".join(map(text_of, lines))))


def _may_fail(owner: object) -> bool:
    return True in (table(owner).get("continue-on-error"), table(owner).get("allow_failure"))


def _shell_lines(workflow: Mapping[str, Any], job: Mapping[str, Any]) -> Iterator[Step]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    for step in map(table, items_of(job.get("steps"))):
        action = text_of(step.get("uses")).partition("@")[0].lower()
        script, given = text_of(step.get("run")), table(step, "with")
        if action in _LINT_ACTIONS:
            program, usual = _LINT_ACTIONS[action]
            arguments = text_of(given.get("args") or given.get("options")) or usual
            script = f"{program} {arguments} {text_of(given.get('src')) or '.'}"
        if not (_may_fail(step) or "failure()" in text_of(step.get("if"))):
            yield from _in_folders(text_of((defaults | step).get("working-directory")), script)


def _in_folders(folder: str, script: str) -> Iterator[Step]:
    for line in map(str.strip, _NO_OWN_LINE.sub("", script).splitlines()):
        if moved := re.match(r"cd\s+([\w./-]+)\s*(?:&&\s*|$)", line):
            folder, line = posixpath.join(folder, moved[1]), line[moved.end() :]
        if line and not line.startswith("#"):
            yield Step(posixpath.normpath(folder), line)


@functools.lru_cache(maxsize=8)
def _test_jobs(root: Folder) -> list[Hints]:
    """Where no CI runs tests, `make test` stands for a job."""
    jobs: list[Hints] = []
    for path, text in root.texts(
        sorted(filter(_WORKFLOW.fullmatch, root.files))[:MAX_WORKFLOWS]
    ).items():
        workflow = parse_yaml(text)
        for name, job in table(workflow, "jobs").items():
            jobs.append(_actions_job(root, f"{path} (job {name})", workflow, table(job)))
    if _GITLAB in root.files:
        jobs += _gitlab_jobs(root, parse_yaml(root.read(_GITLAB)))
    jobs = [job for job in jobs if job.tests and not _is_special(job)]
    if not jobs and "Makefile" in root.files:
        made = Hints("the Makefile")
        jobs = [made] if add_script(made, root, ".", recipe(root, "test")) else []
    for job in jobs:
        job.env |= job.set_in_scripts
    return jobs


def _is_special(job: Hints) -> bool:
    return bool(_SPECIAL_FILE.search(job.source) or _SPECIAL_JOB.search(job.source))


def _ships(job: Hints) -> bool:
    """A workflow that tests before it releases may be the only one that tests."""
    return bool(re.search(r"release|publish|deploy", job.source, re.IGNORECASE))


def _actions_job(
    root: Folder, source: str, workflow: Mapping[str, Any], job: Mapping[str, Any]
) -> Hints:
    hints = Hints(source)
    matrix = _matrix(job)
    known = {name: values[0] for name, values in matrix.items()}

    def expand(value: object) -> str:
        return _EXPRESSION.sub(lambda found: known.get(found[1], found[0]), text_of(value))

    def variables(owner: object) -> dict[str, str]:
        stated = {name: expand(value) for name, value in variables_of(table(owner, "env")).items()}
        return {name: value for name, value in stated.items() if "${{" not in value}

    for owner in (workflow, job, job.get("container")):
        hints.env |= variables(owner)
        known |= {f"env.{name}": value for name, value in hints.env.items()}
    for name, container in table(job, "services").items():
        stated = table(container) or {"image": container}
        hints.add_container(
            str(name), stated | {"image": expand(stated.get("image"))}, variables(stated)
        )
        for port in ("5432", "6379"):
            known |= {f"job.services.{name}.ports[{key}]": port for key in (port, f"'{port}'")}
    hints.env |= variables(job)
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    for step in map(table, items_of(job.get("steps"))):
        folder = expand(step.get("working-directory") or defaults.get("working-directory"))
        is_first = not hints.tests
        for key, value in table(step, "with").items():
            if str(key).endswith("-version"):
                whole = _EXPRESSION.fullmatch(text_of(value))
                hints.versions[key] = matrix.get(whole[1] if whole else "", [expand(value)])
        if add_script(hints, root, folder, expand(step.get("run"))):
            hints.env = hints.env | variables(step) if is_first else variables(step) | hints.env
    return hints


def _matrix(job: Mapping[str, Any]) -> dict[str, list[str]]:
    """Each variable's values, by its name in an expression."""
    matrix, found = table(job, "strategy", "matrix"), dict[str, list[str]]()
    for row in (matrix, *map(table, items_of(matrix.get("include")))):
        for name, values in row.items():
            found.setdefault(f"matrix.{name}", []).extend(map(text_of, items_of(values)))
    return {name: values for name, values in found.items() if values}


def _gitlab_jobs(root: Folder, pipeline: Mapping[str, Any]) -> Iterator[Hints]:
    for name, stated in pipeline.items():
        if not table(stated).get("script") or str(name).startswith("."):
            continue
        parents = [table(pipeline, text_of(each)) for each in items_of(stated.get("extends"))]
        layers = [pipeline, table(pipeline, "default"), *parents, stated]
        job = {key: value for layer in layers for key, value in layer.items()}
        hints = Hints(f"{_GITLAB} (job {name})")
        for layer in layers:
            hints.env |= variables_of(table(layer, "variables"))
        hints.env = {key: _substituted(value, hints.env.get) for key, value in hints.env.items()}
        for service in items_of(job.get("services")):
            image = text_of(table(service).get("name") or service)
            alias = text_of(table(service).get("alias")) or image.partition(":")[0]
            hints.add_container(alias.replace("/", "-"), {"image": image}, hints.env)
        lines = (*items_of(job.get("before_script")), *items_of(job.get("script")))
        add_script(hints, root, ".", "\n".join(map(text_of, lines)))
        yield hints


def _substituted(value: str, look_up: Callable[[str], str | None]) -> str:
    return re.sub(r"\$\{?(\w+)\}?", lambda found: look_up(found[1]) or found[0], value)
