"""The gates for work that no builder was asked for: a revert, and an epic's parts together."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from sqlalchemy import Connection

from fleet.domain.contract import BuiltIn, Lane
from fleet.domain.direct_change import DirectChange
from fleet.domain.epic import SharedPlan
from fleet.domain.evidence import LaneResult, Proof
from fleet.domain.excerpt import first_few
from fleet.domain.file_edits import FileEdit
from fleet.domain.item import Item
from fleet.git.change.lines import digest, lines, name_of
from fleet.git.change.model import Change
from fleet.ledger import documents, items
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Gate, Phase
from fleet.tfactory.gates import registry

_NEED_A_CHANGE = {"empty_diff", "nothing_proven_new"}
_NEED_NEW_CODE = {
    "export_removed",
    "untested_change",
    "low_diff_coverage",
    "low_mutation_score",
    "nothing_proven_new",
}
_COMPARISON = "a comparison with the reverted change"


def gates_for(db: Connection, item: Item) -> list[Gate] | None:
    """None for all of the registry."""
    if item.reverts_id:
        # It is meant to remove things, and needs no new test. It must be shown to be the inverse.
        inverse = (documents.find(db, item.id, DirectChange) or DirectChange()).inverse
        return [Gate("revert", Phase.READ, partial(_prove, inverse), ()), *_without(_NEED_NEW_CODE)]
    # Each part's change has been judged. What is left is the whole, as it stands.
    return _without(_NEED_A_CHANGE) if is_only_its_parts(db, item) else None


def is_only_its_parts(db: Connection, item: Item) -> bool:
    return not item.has_own_work and bool(items.parts(db, item))


def commit_before(db: Connection, item: Item) -> str:
    """The commit on which a new test must fail. An epic's base has its parts already."""
    shared = None if item.parent_id else documents.find(db, item.id, SharedPlan)
    return shared.before if shared else str(item.base_commit)


def _without(codes: set[str]) -> list[Gate]:
    return [gate for gate in registry() if codes.isdisjoint(code.name for code in gate.codes)]


def _prove(inverse: Mapping[str, FileEdit], context: Context) -> LaneResult:
    """A resolution that departs from the revert may be right, so it is unproven and not failed."""
    departures = list(_departures(context.change, inverse))
    proofs = tuple(
        Proof(
            criterion_id=criterion.id,
            test=_COMPARISON,
            status="not_run" if departures else "passed",
            detail=first_few(departures, 10),
        )
        for criterion in context.contract.criteria
        if criterion.probe is BuiltIn.REVERTED
    )
    return LaneResult(lane=Lane.STATIC, ran=(_COMPARISON,), proofs=proofs)


def _departures(change: Change, inverse: Mapping[str, FileEdit]) -> Iterator[str]:
    history = change.checkout.history
    for edit in change.edits:
        if name_of(edit.path) not in inverse:
            yield f"{edit.path} was not part of the change"
    before, after = (
        {name_of(path): entry for path, entry in history.listing(commit).items()}
        for commit in (change.base, change.head)
    )
    for name, wanted in inverse.items():
        if (entry := after.get(name)) and entry.id == wanted.new:
            continue
        was, now = (
            Counter(map(digest, lines(history, files.get(name)).elements()))
            for files in (before, after)
        )
        if any(now[line] > max(was[line] - n, 0) for line, n in Counter(wanted.removed).items()):
            yield f"{name} keeps lines that the change added"
        if Counter(wanted.added) - now:
            yield f"{name} lacks lines that the change removed"
