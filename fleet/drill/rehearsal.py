"""Plays the acts on a scratch fleet, and rules on each fault."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Literal

from fleet.domain.document import Document
from fleet.domain.report import Results
from fleet.drill import faults
from fleet.drill.case import Case, Fault
from fleet.drill.site import TIERS, Missed, Site, scratch_site
from fleet.engine.steering import NotNow


class Ruling(Document):
    """Seconds count from the moment when the fault struck. A missed fault has none."""

    fault: str
    key: str
    outcome: Literal["caught", "missed"]
    detail: str
    detect_s: float | None = None
    recover_s: float | None = None


class Rehearsal(Results):
    faults: tuple[Ruling, ...]

    @property
    def missed(self) -> int:
        return sum(ruling.outcome == "missed" for ruling in self.faults)


def rehearse(announce: Callable[[str], None]) -> Rehearsal:
    played = [fault for act in faults.ACTS for fault in act]
    scripts = {name: {f.key: f.own.get(name, f.script) for f in played} for name in TIERS}
    rulings: dict[str, Ruling] = {}
    with scratch_site(scripts) as site:
        cases = {fault.key: Case(site, fault) for fault in played}
        with contextlib.suppress(Missed):  # Each fault is then missed, by its own name.
            site.wait("the workers", lambda: not site.fleet.health().problems)
        for act in faults.ACTS:
            announce(", ".join(fault.name for fault in act))
            rulings |= _play(site, [cases[fault.key] for fault in act])
        # Submitted again, the briefs attach to their items, which makes them one wave.
        everything = site.fleet.submit(*(brief for c in cases.values() for brief in c.briefs))
        results = everything.results()
    ordered = tuple(rulings[fault.key] for fault in faults.FAULTS if fault.key in rulings)
    return Rehearsal(faults=ordered, run_report=results.run_report, items=results.items)


def _play(site: Site, cases: Sequence[Case]) -> dict[str, Ruling]:
    rulings = {}
    site.reset()
    for case in cases:
        try:
            case.fault.inject(case)
        except Missed as miss:
            rulings[case.key] = _missed(case.fault, miss)
    with contextlib.suppress(Missed):
        site.wait("the items to end", lambda: all(case.has_ended() for case in cases))
    for case in cases:
        rulings.setdefault(case.key, _judge(case))
        if not case.has_ended():
            with contextlib.suppress(NotNow):
                site.fleet.cancel(case.key)
    return rulings


def _judge(case: Case) -> Ruling:
    fault = case.fault
    try:
        struck, detected, recovered = fault.judge(case)
    except Missed as miss:
        return _missed(fault, miss)
    return Ruling(
        fault=fault.name,
        key=fault.key,
        outcome="caught",
        detail=fault.promise,
        detect_s=round(detected - struck, 1),
        recover_s=round(recovered - struck, 1),
    )


def _missed(fault: Fault, miss: Missed) -> Ruling:
    return Ruling(fault=fault.name, key=fault.key, outcome="missed", detail=str(miss))
