"""Runs `lint` or `checks` on the change, on the base, and on the change with the base's rules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache

from fleet.domain.evidence import Concern, Finding, LaneResult
from fleet.domain.excerpt import first_few
from fleet.domain.shell.commands import programs
from fleet.git.checkout import Checkout
from fleet.onboarding.linters import linters_in
from fleet.project.ci_steps import CiCommand, StepRun, run_steps
from fleet.project.project import Project, SetupFailed
from fleet.tfactory.base_rules import (
    Texts,
    base_settings,
    is_blanket,
    replaced,
    without_new_suppressions,
)
from fleet.tfactory.context import Context
from fleet.tfactory.gate import result
from fleet.tfactory.installation import Installation

Judge = Callable[[Context, CiCommand, StepRun, StepRun | None], LaneResult]
"""What a failed step means, given how it failed on the base. None: it did not fail there."""


def judged(context: Context, commands: Sequence[CiCommand], judge: Judge) -> LaneResult:
    base = cache(lambda: context.clone.copy(context.change.base))
    results = [each for one in commands for each in _Runs(context, one, judge, base).results()]
    objections: list[Finding | Concern] = [f for each in results for f in each.findings]
    objections += [concern for each in results for concern in each.concerns]
    notes = (note for each in results for note in each.notes)
    ran = (step for each in results for step in each.ran)
    return result(dict.fromkeys(objections), dict.fromkeys(notes), dict.fromkeys(ran))


class _Runs:
    def __init__(
        self, context: Context, command: CiCommand, judge: Judge, base: Callable[[], Checkout]
    ) -> None:
        self._context, self._command, self._judge, self._base = context, command, judge, base
        self._tried: set[str] = set()
        self._red_on_base: dict[str, StepRun] = {}

    def results(self) -> Iterator[LaneResult]:
        own = self._on_change({})
        yield from own
        if not self._context.has_base or any(each.findings for each in own):
            return
        change, command = self._context.change, self._command
        settings = base_settings(change, self._base(), command)
        if settings:
            why = f"With the base's {first_few(sorted(settings), 10)}, which the change edits"
            strict = _explained(self._on_change(settings), own, why)
            yield strict
            if strict.findings:
                return
        inert, comments = without_new_suppressions(change, command.kind)
        if inert:
            why = f"Without what the change adds to silence a tool ({first_few(comments, 5)})"
            strict = _explained(self._on_change(inert | settings), own, why)
            findings = tuple(_as_suppression(each, comments) for each in strict.findings)
            yield strict.model_copy(update={"findings": findings, "notes": ()})

    def _on_change(self, texts: Texts) -> list[LaneResult]:
        context, project = self._context, self._ready(self._context.head)
        with replaced(project, context.change.base, texts) if texts else nullcontext():
            runs = self._run(project, self._command)
        self._try_on_base({run.step for run in runs if not run.passed} - self._tried)
        return [
            result(ran=[run.step])
            if run.passed
            else self._judge(context, self._command, run, self._red_on_base.get(run.step))
            for run in runs
        ]

    def _try_on_base(self, failed: set[str]) -> None:
        """The base is installed only when a step fails. What it cannot run excuses nothing."""
        context = self._context
        if not (failed and context.has_base and context.base.files) or context.base.fault:
            return
        steps = tuple(s for s in self._command.steps if s in failed or not _only_reads(s))
        self._tried.update(steps)
        project = self._ready(context.base)
        if self._command.component in project.components:
            with suppress(SetupFailed):
                runs = self._run(project, replace(self._command, steps=steps))
                self._red_on_base |= {run.step: run for run in runs if not run.passed}

    def _ready(self, side: Installation) -> Project:
        project = side.pristine(f"`{self._command.line}`")
        project.add_linters(self._context.base_commit or side.commit)
        return project

    def _run(self, project: Project, command: CiCommand) -> list[StepRun]:
        """make stops at a recipe's first failure, which would hide those after it."""
        runs = run_steps(project, command)
        if any(not run.passed and "make" in programs(run.step) for run in runs):
            whole = run_steps(project, command, env={"MAKEFLAGS": "i"})
            runs = [StepRun(a.step, a.code, b.lines) for a, b in zip(runs, whole, strict=True)]
        return runs


def _only_reads(step: str) -> bool:
    """Any other step may build what a later one needs, as a compiler's check of types can."""
    linters = linters_in(step)
    return bool(linters) and all(each.role != "type_checker" for each in linters)


def _explained(strict: list[LaneResult], own: list[LaneResult], why: str) -> LaneResult:
    """What only the stricter run brought out, each time with the reason."""
    known = {each for run in own for each in (*run.notes, *(c.code for c in run.concerns))}
    objections: list[Finding | Concern] = []
    notes = []
    for each in strict:
        objections += [
            f.model_copy(update={"observed": f"{why}:\n{f.observed}"}) for f in each.findings
        ]
        concerns = (c for c in each.concerns if c.code not in known)
        objections += [c.model_copy(update={"detail": f"{why}:\n{c.detail}"}) for c in concerns]
        notes += [f"{why}: {note}" for note in each.notes if note not in known]
    return result(objections, notes)


def _as_suppression(finding: Finding, comments: list[str]) -> Finding:
    near = [each for each in comments if finding.subject.endswith(each.partition(":")[0])]
    code = "blanket_suppression" if any(map(is_blanket, near or comments)) else "suppression_added"
    return finding.model_copy(update={"code": code})
