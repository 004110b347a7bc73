"""The project's `lint` finds nothing new, also with the base's rules."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from fleet.domain.contract import Lane
from fleet.domain.evidence import Concern, Finding, LaneResult
from fleet.domain.excerpt import both_ends
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.policy import NOT_EXECUTED
from fleet.domain.shell.commands import invocations, programs
from fleet.domain.standards.rules import house_tools, waived
from fleet.onboarding.rule_files import is_settings
from fleet.project.ci_steps import CiCommand, StepRun, ci_commands
from fleet.tfactory.ci_runs import judged
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result

MAX_FINDINGS_PER_STEP = 25

_NO_VERDICT = "gives no verdict, even on the base"
_GAVE_UP = re.compile(r"errors prevented further checking|^Traceback|^usage: |^\w+ failed$")
_INDENTED = re.compile(r"\s+\d+:\d+\s")
_MINOR = re.compile(r": note: |^\s*\d+:\d+\s+warning\s")


class Complaint(NamedTuple):
    path: str
    line: str
    words: str
    """The line without its path and its numbers, since code moves."""


def run(context: Context) -> LaneResult:
    commands = ci_commands(context.project, "lint", waived(context.contract))
    if not commands:
        return LaneResult(
            lane=Lane.STATIC, reason="No linter, formatter or type checker is in force."
        )
    found = judged(context, commands, _judge)
    # CI may run one linter for several versions of the language, of which some no longer work.
    checked = set(map(_without_options, found.ran))
    steps = (step for command in commands if command.is_assumed for step in command.steps)
    spare = tuple(f"`{step}` {_NO_VERDICT}" for step in steps if _without_options(step) in checked)
    noted = [each for each in found.concerns if each.detail.startswith(spare)]
    concerns = tuple(each for each in found.concerns if each not in noted)
    notes = (*found.notes, *(both_ends(each.detail, 600) for each in noted))
    return found.model_copy(update={"concerns": concerns, "notes": notes})


def _without_options(step: str) -> tuple[str, ...]:
    return tuple(word for word in step.split() if not word.startswith("-"))


def _judge(
    context: Context, command: CiCommand, now: StepRun, before: StepRun | None
) -> LaneResult:
    house = sorted(programs(now.step).intersection(house_tools(context.contract.standards)))
    tool = next(iter(house), None) or "lint"
    is_asked_for = bool(house) or not command.is_assumed
    if (
        now.code == 127
        and is_asked_for
        and (before.code == 127 if before else not context.has_base)
    ):
        raise EnvironmentBlocked("missing_tool", f"`{now.step}` cannot be run: {now.observed}")
    found, notes = _complaints(command, now, context.head.files), []
    old = _complaints(command, before, context.base.files) if before else []
    if before and not old and not found:
        detail = f"`{now.step}` {_NO_VERDICT}. It ended with {now.observed}"
        return result(
            [Concern(code="lint_unusable", subject=house[0] if house else now.step, detail=detail)]
        )
    if not found:
        return result([_finding(tool, now.step, now.observed)], ran=[now.step])
    if before:
        moved = {edit.old_path: edit.path for edit in context.change.edits}
        known = Counter((moved.get(each.path, each.path), each.words) for each in old)
        new = Counter((each.path, each.words) for each in found) - known
        # Where the base gave no verdict, the builder answers for the files that it touched.
        found = [c for c in found if (c.path, c.words) in new and (old or c.path in moved.values())]
        notes = [f"`{now.step}` had findings on the base already: {len(old)}"] if old else []
    grouped = defaultdict[str, list[str]](list)
    for each in found:
        rule = re.search(r"\b[A-Z]{1,4}\d{3,5}\b", each.line)
        grouped[":".join(filter(None, (tool, rule and rule[0], each.path)))].append(each.line)
    findings = (
        _finding(subject, now.step, both_ends("\n".join(lines), 2000))
        for subject, lines in sorted(grouped.items())[:MAX_FINDINGS_PER_STEP]
    )
    return result(findings, notes, [now.step])


def _complaints(command: CiCommand, run: StepRun, files: Collection[str]) -> list[Complaint]:
    """What its output says about files of the repository. None, if it did not check them all."""
    if run.could_not_run or any(map(_GAVE_UP.search, run.lines)):
        return []
    moves = (words[0] for name, words in invocations(run.step) if name == "cd" and words)
    found = list(_about_files(run, posixpath.join(command.folder, *moves), files))
    if all(is_settings(each.path) or each.line.startswith(f"{each.path}: line") for each in found):
        return []
    return [
        each for each in found if not _MINOR.search(each.line.partition("\t")[2] or each.line)
    ] or found


def _about_files(run: StepRun, folder: str, files: Collection[str]) -> Iterator[Complaint]:
    """A message stands beside its file's name, indented below it, or above an arrow to it."""
    heading = previous = ""
    for line, following in pairwise((*run.lines, "")):
        words = (word.rstrip(".") for word in re.findall(r"[^\s:()'\"`,\[\]]+", line)[:8])
        places = (
            (w, posixpath.normpath(posixpath.join(at, w))) for w in words for at in (folder, ".")
        )
        named, path = next(((word, path) for word, path in places if path in files), ("", ""))
        if re.match(r"\s*\d*\s*[|│]|make(\[\d+\])?: |[$>] ", line):
            pass  # A quotation of the source, or of the command.
        elif heading and _INDENTED.match(line):
            yield Complaint(heading, f"{heading}\t{line}", _plain(line))
        elif path and _INDENTED.match(following):
            heading = path
        elif path:
            said = f"{previous} {line.strip()}" if line.lstrip().startswith("--> ") else line
            yield Complaint(path, said, _plain(said.replace(named, "")))
        previous = line


def _plain(line: str) -> str:
    return " ".join(re.sub(r"(?<![A-Za-z\d])\d+", "", line).split())


def _finding(subject: str, step: str, observed: str) -> Finding:
    return Finding(
        lane=Lane.STATIC,
        code="standard_not_met",
        subject=subject,
        sent=step,
        expected="no new finding, with the base branch's configuration",
        observed=observed,
    )


GATE = Gate(
    "lint and standards",
    Phase.LINT,
    run,
    (
        Code(
            "standard_not_met",
            "refuse",
            "`lint` objects to something new, as it is or with the base's settings",
        ),
        Code(
            "suppression_added",
            "refuse",
            "`lint` or a check passes only by a new comment that silences a rule",
        ),
        Code(
            "blanket_suppression", "refuse", "the same, by one that silences a file or every rule"
        ),
        Code("lint_unusable", "review", "a linter gives no verdict, even on the base"),
        Code(
            NOT_EXECUTED,
            "refuse",
            "a tool that the house standards ask for did not run",
            settable=("refuse", "review"),
        ),
    ),
    needs_base=False,
)
