"""Something fails on the base and passes on the change. The rest shows what was preserved."""

from fleet.domain.acceptance import Acceptance, uses_base_url
from fleet.domain.assurance import build_verification
from fleet.domain.contract import UPKEEP, BuiltIn, Criterion
from fleet.domain.evidence import Concern, LaneResult, Status
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.kind import Kind
from fleet.domain.shell.commands import command_kind, scripts
from fleet.domain.verification import ChangedTests, Trace
from fleet.project.baseline import listed
from fleet.tfactory.context import Context
from fleet.tfactory.editing import files_from
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.lanes.check import check_on_base
from fleet.tfactory.lanes.service import deployable_lane
from fleet.tfactory.proving import traces_on_base

MAX_TESTS_NAMED = 200


def run(context: Context) -> LaneResult:
    contract, on_base = context.contract, _criteria_on_base(context)
    block = build_verification(contract, context.log.observations, context.acceptance, on_base)
    asked = {each.id for each in contract.criteria if each.probe not in UPKEEP}
    proofs = [t for t in block.traceability if t.ac_id in asked and t.status == "passed"]

    new, preserved = _own_tests(context)
    concerns = []
    is_shown = bool(new) or any(trace.shows == "new" for trace in proofs)
    if not is_shown and _claims_something_new(context, bool(proofs)):
        new = _failing_in_base_installation(context)
        concerns += [] if new else [_nothing_new([t.ac_id for t in proofs], preserved)]
    preserved -= new
    silent = {f.subject for f in context.findings if f.code == "assertion_free_test"}
    void = context.code.ids_of(
        (t for t in context.code.tests if t.label in silent), new | preserved
    )
    new, preserved = new.difference(void), preserved.difference(void)

    context.shown.on_base = on_base
    context.shown.tests = ChangedTests(
        new=tuple(sorted(new)[:MAX_TESTS_NAMED]),
        preserved=tuple(sorted(preserved)[:MAX_TESTS_NAMED]),
    )
    new |= {trace.ac_id for trace in block.traceability if trace.shows == "new"}
    preserved |= {trace.ac_id for trace in block.traceability if trace.shows == "preserved"}
    notes = listed("Proof of new behaviour, which fails on the base", new)
    notes += listed("Proof of preserved behaviour, which passes on the base too", preserved)
    return result(concerns, notes)


def _claims_something_new(context: Context, has_proofs: bool) -> bool:
    """A criterion does, and so does a brief whose change edits source and tests. A commit with
    no brief may as well be a refactoring."""
    code, contract = context.code, context.contract
    if context.change.policy.refactor or not (contract.criteria or contract.intent):
        return False
    adapts_source = context.kind is Kind.DEPENDENCIES and code.source_edits
    if not (context.kind.changes_behaviour or adapts_source):
        return False
    return has_proofs or bool(
        context.suite.cases and code.test_edits and not code.changes_only_types
    )


def _own_tests(context: Context) -> tuple[set[str], set[str]]:
    """The change's passing tests that fail on the base's code, and those that pass there.

    A test has no result if its file does not load, or if it is inside a source file.
    """
    own, before = set(context.relevant.own), context.own_tests_on_base
    fixed = {*context.baseline.red}.intersection(context.suite.having("passed"))
    if not context.code.paths_beside_tests:
        return fixed, own - fixed
    is_explained = before.hung or bool(before.having("failed")) or not context.code.test_edits
    preserved = own.intersection(before.having("passed")) - fixed
    return fixed | {t for t in own - preserved if t in before.cases or is_explained}, preserved


def _failing_in_base_installation(context: Context) -> set[str]:
    """This also sees tests that changed only in their data, and a new dependency or build step."""
    code = context.code
    if not (code.test_edits and code.other_edits) or context.base.fault:
        return set()
    context.executor.say("Running the change's whole suite on the base.")
    before = context.test(context.base, mixed=code.test_paths)
    passing = {*context.suite.having("passed")} - {*context.baseline.flaky}
    return passing.intersection(before.having("failed"))


def _criteria_on_base(context: Context) -> dict[str, Trace]:
    """By criterion id. One that this machine could not try on the base is left out."""
    contract, base = context.contract, context.base
    known: dict[str, Status] = {
        test.criterion: "passed" if test.behaviour == "preserved" else "failed"
        for test in context.acceptance.tests
    }  # A tester's test was tried on the base when it was written.
    for criterion in contract.criteria:
        if criterion.probe is BuiltIn.DEPENDENCIES:
            known[criterion.id] = "passed" if context.baseline.green else "failed"
        elif criterion.probe is BuiltIn.DEPLOYABLE:
            known[criterion.id] = deployable_lane(base.source.copy(base.commit), contract).status
    traces = {id_: Trace(ac_id=id_, ac_text="", status=status) for id_, status in known.items()}
    rest = tuple(c for c in contract.criteria if c.id not in known and not c.needs_tester)
    if rest:
        base.executor.say("Running the same proofs on the base.")
        only_those = contract.model_copy(update={"criteria": rest})
        try:
            traces |= traces_on_base(base, only_those, Acceptance(base_commit=base.commit))
            for each in rest:
                if traces[each.id].status != "passed" and _only_lacks_tests(context, each):
                    traces[each.id] = Trace(ac_id=each.id, ac_text="", status="passed")
        except EnvironmentBlocked as blocked:
            base.executor.say(f"They could not run there: {blocked.detail}")
    return traces


def _only_lacks_tests(context: Context, criterion: Criterion) -> bool:
    """`pytest test_new.py` fails on the base whatever that file holds, until it is put there."""
    check, paths = criterion.check or "", context.code.test_paths
    runs_tests = command_kind(check) == "test" or not scripts(check).isdisjoint(paths)
    if not (paths and runs_tests) or uses_base_url(check) or context.base.fault:
        return False
    project = context.base.pristine("a check")
    with files_from(project.checkout, context.change.head, paths):
        return check_on_base(project, criterion, None).status == "passed"


def _nothing_new(criteria: list[str], tests: set[str]) -> Concern:
    detail = [
        "No check or test fails without the change and passes with it, so nothing shows that the "
        "change does what it is meant to.",
        *listed("These criteria hold on the base too", criteria),
        *listed("These new tests pass on the base too", tests),
        "If behaviour is not meant to change, a brief can say `kind: refactor`.",
    ]
    return Concern(code="nothing_proven_new", detail=" ".join(detail))


GATE = Gate(
    "on the base",
    Phase.COMPARE,
    run,
    (Code("nothing_proven_new", "review", "no proof or test fails without the change"),),
)
