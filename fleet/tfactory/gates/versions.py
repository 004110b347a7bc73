"""A change of the kind `dependencies` is proven by the versions before and after, and the suite."""

from fleet.domain.evidence import Concern, LaneResult
from fleet.domain.kind import Kind
from fleet.onboarding.dependencies import versions_in
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.kinds import lists_dependencies

MAX_LISTED = 40


def run(context: Context) -> LaneResult | None:
    if context.kind is not Kind.DEPENDENCIES:
        return None
    moved = []
    for edit in filter(lists_dependencies, context.change.edits):
        before, after = versions_in(edit.old_path, edit.before), versions_in(edit.path, edit.after)
        moved += [
            f"{name} {before.get(name, 'absent')} -> {after.get(name, 'absent')} ({edit.path})"
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]
    more = f"; and {len(moved) - MAX_LISTED} more" if moved[MAX_LISTED:] else ""
    notes = [f"Versions, before and after: {'; '.join(moved[:MAX_LISTED])}{more}."] if moved else []
    if not moved:
        doubt = "Fleet can read no changed version in the manifests and lock files."
    elif not context.suite.having("passed"):
        doubt = "No test ran with the new versions."
    else:
        return result(notes=notes)
    return result([Concern(code="versions_unproven", detail=doubt)], notes)


GATE = Gate(
    "versions",
    Phase.RESULTS,
    run,
    (
        Code(
            "versions_unproven",
            "review",
            "a change of the kind `dependencies` moves no known version, or has no suite",
        ),
    ),
)
