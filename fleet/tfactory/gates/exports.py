"""Code outside the repository may use a name that a module exports. No run can show that."""

from fleet.domain.evidence import Concern, LaneResult
from fleet.domain.kind import Kind
from fleet.domain.paths import is_aside, is_chore, is_source
from fleet.project.baseline import listed
from fleet.source import exports
from fleet.tfactory.check_run import names
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.renames import following_renames


def run(context: Context) -> LaneResult:
    edits, concerns, asked = context.code.other_edits, [], _renamed_as_asked(context)
    after = [new for edit in edits if edit.new and (new := exports(edit.path, edit.after))]
    files = set(context.clone.files(context.change.base))
    for edit in edits:
        path = edit.old_path
        is_product = edit.old and is_source(path) and not (is_aside(path) or is_chore(path))
        old = exports(path, edit.before) if is_product else None
        if old and old.is_public(files):
            heirs = [new for new in after if new.module == old.module]
            gone = {name for name in old.names if not any(h.offers(name) for h in heirs)}
            concerns += [
                Concern(code="export_removed", subject=path, detail=detail)
                for detail in listed(
                    f"Other code can no longer import these from {path}", gone - asked
                )
            ]
    return result(concerns, listed("Renamed, as the brief asks", asked))


def _renamed_as_asked(context: Context) -> set[str]:
    """The old names of a refactoring's renames, where its author wrote both names."""
    if context.kind is not Kind.REFACTOR:
        return set()
    contract = context.contract
    own = (each.text for each in contract.criteria if each.source == "brief")
    said = "\n".join([contract.feature, contract.intent, *own])
    pairs = (pair for found in following_renames(context.code).values() for pair in found.items())
    return {old for old, new in pairs if names(said, old) and names(said, new)}


GATE = Gate(
    "exports",
    Phase.READ,
    run,
    (Code("export_removed", "review", "a public module no longer exports a name"),),
)
