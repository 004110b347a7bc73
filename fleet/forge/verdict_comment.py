"""A verdict on anybody's change, as a comment in Markdown."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from fleet.domain.evidence import Finding
from fleet.domain.plain_words import LEVEL_WORDS, plainly
from fleet.domain.verification import Verdict
from fleet.forge.pull_body import MAX_BODY_CHARS, fault_text
from fleet.forge.wording import escaped

_QUOTED_LINES = 20
_RESULTS = {"passed": "passed", "failed": "**failed**", "not_run": "**not run**"}


def verdict_comment(verdict: Verdict) -> str:
    """What matters most comes first, since a long comment is cut at its end."""
    block = verdict.verification
    levels = [
        _row(LEVEL_WORDS[level.level], _RESULTS[level.status], level.reason or "; ".join(level.ran))
        for level in block.levels
    ]
    criteria = [
        _row(trace.ac_text, _RESULTS[trace.status], trace.reason or trace.shows or "")
        for trace in block.traceability
    ]
    findings = [line for each in verdict.findings for line in _finding(each)]
    concerns = [line for each in verdict.concerns for line in _entry(each.heading, each.detail)]
    lines = [
        f"### Fleet: {_headline(verdict)}",
        "",
        f"Commit {verdict.commit}. {escaped(verdict.detail or plainly(block.claim), 2000)}",
        *_section("Findings, to fix", findings),
        *_section("Faults that the reviewer showed", [*map(fault_text, verdict.faults)]),
        *_section("Concerns, for a person to weigh", concerns),
        *_section("Criteria", criteria, ("| Criterion | Result | |", "|---|---|---|")),
        *_section(
            "What ran", levels, ("| Level | Result | What ran, or why not |", "|---|---|---|")
        ),
        *_section("Notes", [f"- {escaped(note, 1000)}" for note in verdict.notes]),
    ]
    sizes = accumulate(len(line) + 1 for line in lines)
    kept = [line for line, size in zip(lines, sizes, strict=True) if size < MAX_BODY_CHARS]
    cut = ["", "The rest is left out. `--json` has all of it."] if kept != lines else []
    return "\n".join([*kept, *cut, ""])


def no_verdict_comment(cause: str) -> str:
    return f"### Fleet: could not be judged\n\n{escaped(cause, 2000)}\n"


def _headline(verdict: Verdict) -> str:
    if verdict.verdict == "pass":
        return "passed, with concerns" if verdict.concerns else "passed"
    return "refused" if verdict.verdict == "fail" else "could not be judged"


def _finding(finding: Finding) -> list[str]:
    heading = ": ".join(filter(None, (finding.code.replace("_", " "), finding.subject)))
    return _entry(heading, f"Expected: {finding.expected}\n{finding.observed}")


def _entry(heading: str, detail: str) -> list[str]:
    quoted = [line for line in detail.splitlines() if line.strip()]
    if len(quoted) > _QUOTED_LINES:
        quoted[2 : 3 - _QUOTED_LINES] = ["…"]
    return [f"- **{escaped(heading)}**", *(f"  > {escaped(line)}  " for line in quoted)]


def _row(subject: str, result: str, evidence: str) -> str:
    return f"| {escaped(subject)} | {result} | {escaped(evidence)} |"


def _section(title: str, lines: Sequence[str], header: Iterable[str] = ()) -> list[str]:
    return ["", f"**{title}**", "", *header, *lines] if lines else []
