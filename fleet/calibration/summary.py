"""Adds up replayed commits, and suggests the levels that would suit their repository."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from pydantic import Field

from fleet.calibration.records import Judgement, Replayed, Spoiler
from fleet.domain.document import Document
from fleet.domain.evidence import Text
from fleet.domain.policy import TEST_CHANGES, GateLevel, is_policy, treatment

_OFTEN = 0.2
_FEWEST = 2
_NEVER_ONLY_NOTED = (*TEST_CHANGES, "runner_narrowed", "protected_path", "untested_change")


class Counts(Document):
    total: int
    passed: int
    held: int
    refused: int
    refused_firmly: int = Field(description="Of `refused`, those that no dispute could deliver.")
    not_judged: int

    @property
    def judged(self) -> int:
        return self.total - self.not_judged


class Gate(Document):
    code: str
    disputable: bool
    held: int = Field(description="The real commits in which it raised a concern.")
    refused: int = Field(description="The real commits in which it made a finding.")
    spoiled_stopped: int = Field(description="The spoiled commits that it was first to stop.")


class Miss(Document):
    """A spoiled commit that would have merged."""

    commit: str
    spoiler: Spoiler
    place: Text
    description: Text


class Calibration(Document):
    honest: Counts
    source_and_tests: Counts = Field(description="Of `honest`, the commits that change both.")
    spoiled: Counts
    spoilers: dict[Spoiler, Counts]
    gates: tuple[Gate, ...]
    misses: tuple[Miss, ...]
    suggested_levels: dict[str, GateLevel] = Field(description="What to change in `gates.levels`.")
    commits: tuple[Replayed, ...]


def summarize(commits: Sequence[Replayed], levels: Mapping[str, GateLevel]) -> Calibration:
    spoiled = [(commit, each) for commit in commits for each in commit.spoiled]
    honest = [commit.judgement for commit in commits]
    counts = _counts(honest)
    gates = _gates(honest, [each.judgement for _, each in spoiled])
    suggested = {gate.code: _suggestion(gate, counts.judged, levels) for gate in gates}
    return Calibration(
        honest=counts,
        source_and_tests=_counts(
            c.judgement for c in commits if c.changes_source and c.changes_tests
        ),
        spoiled=_counts(each.judgement for _, each in spoiled),
        spoilers={
            spoiler: _counts(each.judgement for _, each in spoiled if each.spoiler == spoiler)
            for spoiler in get_args(Spoiler)
        },
        gates=gates,
        misses=tuple(
            Miss(commit=commit.commit, **each.model_dump(exclude={"judgement"}))
            for commit, each in spoiled
            if each.judgement.outcome == "passed"
        ),
        suggested_levels={code: level for code, level in suggested.items() if level},
        commits=tuple(commits),
    )


def _counts(judgements: Iterable[Judgement]) -> Counts:
    listed = list(judgements)
    outcomes = [each.outcome for each in listed]
    return Counts(
        total=len(listed),
        passed=outcomes.count("passed"),
        held=outcomes.count("held"),
        refused=outcomes.count("refused"),
        refused_firmly=sum(
            any(stop.refuses and not is_policy(stop.code) for stop in each.stops) for each in listed
        ),
        not_judged=outcomes.count("not_judged"),
    )


def _gates(honest: Sequence[Judgement], spoiled: Sequence[Judgement]) -> tuple[Gate, ...]:
    """Those that stop most real commits first."""
    said = [{(stop.code, stop.refuses) for stop in each.stops} for each in honest]
    gates = [
        Gate(
            code=code,
            disputable=is_policy(code),
            held=sum((code, False) in stops for stops in said),
            refused=sum((code, True) in stops for stops in said),
            spoiled_stopped=sum(code in each.codes for each in spoiled),
        )
        for code in {code for each in (*honest, *spoiled) for code in each.codes}
    ]
    return tuple(sorted(gates, key=lambda gate: (-gate.held - gate.refused, gate.code)))


def _suggestion(gate: Gate, judged: int, levels: Mapping[str, GateLevel]) -> GateLevel | None:
    """One step down, for a gate that often stops what the team itself merges.

    `review` lets nothing more merge. `note` does, so the gate must have stopped no spoiled commit.
    """
    if not gate.disputable or gate.held + gate.refused < max(_FEWEST, _OFTEN * judged):
        return None
    if treatment(gate.code, levels) == "refuse":
        return "review"
    return None if gate.spoiled_stopped or gate.code in _NEVER_ONLY_NOTED else "note"
