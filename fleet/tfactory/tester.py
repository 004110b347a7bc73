"""Has a tester write the missing proofs, from the contract and the base commit alone."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from pydantic import ValidationError

from fleet.agents.dispatcher import Dispatcher
from fleet.agents.instructions import read_instructions
from fleet.agents.outbox import answer_json, read_outbox
from fleet.agents.prompts import render_prompt
from fleet.agents.provider import Assignment
from fleet.domain.acceptance import Acceptance, AcceptanceTest
from fleet.domain.contract import Contract, Criterion, Lane
from fleet.domain.document import Json
from fleet.domain.evidence import Dispute, Finding
from fleet.domain.policy import is_policy
from fleet.git.checkout import Checkout
from fleet.ledger.techdocs import place_pages
from fleet.project.ready import Ready, made_ready
from fleet.sandbox.executor import Executor
from fleet.tfactory.installation import Installation
from fleet.tfactory.proving import traces_on_base
from fleet.tfactory.vetting import PASSES_ALREADY, rejection

ROUNDS = 3
SHOWN_ANSWER_CHARS = 40_000
REASON_CHARS = 1000
ANSWER = "acceptance.json"
NOTHING_NEW = (
    "every test passes without the change, so none shows that the change was made; "
    "test what is new, or declare `refactor: true` in the brief"
)

Tests = dict[str, AcceptanceTest]
Objections = dict[str, str]


def write_acceptance(
    executor: Executor,
    dispatcher: Dispatcher,
    contract: Contract,
    repo: str,
    base_commit: str,
    *,
    avoid: str | None,
    red: Sequence[str] = (),
    may_hold: bool = False,
) -> Acceptance | None:
    """None when no criterion needs a tester, or no provider is one.

    `may_hold`: somebody says that the base meets the criteria, so a test may pass there.
    """
    wanted = [criterion for criterion in contract.criteria if criterion.needs_tester]
    if not wanted or not dispatcher.has("tester"):
        return None
    tester = Tester(
        executor, dispatcher, contract, repo, base_commit, avoid, red=red, may_hold=may_hold
    )

    def all_preserved(tests: Tests) -> Objections:
        dodges = tests and all(test.behaviour == "preserved" for test in tests.values())
        dodges = dodges and not tester.unprovable
        return dict.fromkeys(tests, NOTHING_NEW) if dodges and tester.must_show_novelty() else {}

    tests, objections = tester.obtain(wanted, all_preserved)
    return Acceptance(
        base_commit=base_commit,
        tests=tuple(tests[each.id] for each in wanted if each.id in tests),
        untested={
            each.id: f"The tester's test was rejected: {objections[each.id]}"
            if each.id in objections
            else "The tester wrote no test for it."
            for each in wanted
            if each.id not in tests
        }
        | tester.unprovable,
        on_base=tester.on_base,
    )


def reexamine(
    executor: Executor,
    dispatcher: Dispatcher,
    contract: Contract,
    repo: str,
    base_commit: str,
    acceptance: Acceptance,
    disputes: Sequence[Dispute],
    findings: Sequence[Finding],
    *,
    avoid: str | None,
    red: Sequence[str] = (),
) -> Acceptance:
    """Only the tester's own tests can be disputed, each once. One stands unless it is replaced."""
    by_signature = {finding.signature: finding for finding in findings}
    disputed: Tests = {}
    cases: dict[str, Json] = {}
    for dispute in disputes:
        finding = by_signature.get(dispute.signature)
        if finding and is_policy(finding.code):
            continue
        test = acceptance.test_of(finding.criterion_id) if finding else None
        if not finding or not test or finding.lane not in (Lane.ACCEPTANCE, Lane.BROWSER):
            executor.say(f"{dispute.signature} is not from a tester's test, and cannot be disputed")
        elif test.criterion not in acceptance.reexamined:
            disputed[test.criterion] = test
            cases[test.criterion] = {
                "test": test.model_dump_json(exclude_defaults=True),
                "observed": json.dumps(finding.observed, ensure_ascii=False),
                "argument": json.dumps(dispute.argument, ensure_ascii=False),
            }
    if not disputed or not dispatcher.has("tester"):
        return acceptance

    def relabelled(tests: Tests) -> Objections:
        return {
            name: f"it must still test {disputed[name].behaviour} behaviour"
            for name, test in tests.items()
            if test.behaviour != disputed[name].behaviour
        }

    criteria = [criterion for criterion in contract.criteria if criterion.id in disputed]
    tester = Tester(executor, dispatcher, contract, repo, base_commit, avoid, cases, red=red)
    revised, objections = tester.obtain(criteria, relabelled)
    outcomes = dict.fromkeys(disputed, "The tester upheld it.")
    outcomes |= {
        name: "The tester revised it." for name in revised if revised[name] != disputed[name]
    }
    outcomes |= {
        name: f"It stands; its revision was rejected: {why}" for name, why in objections.items()
    }
    outcomes |= dict.fromkeys(tester.unprovable, "The tester withdrew it.")
    kept = (test for test in acceptance.tests if test.criterion not in tester.unprovable)
    return acceptance.model_copy(
        update={
            "tests": tuple(revised.get(test.criterion, test) for test in kept),
            "untested": acceptance.untested | tester.unprovable,
            "on_base": acceptance.on_base | {name: tester.on_base[name] for name in revised},
            "reexamined": acceptance.reexamined | outcomes,
        }
    )


class Tester:
    def __init__(
        self,
        executor: Executor,
        dispatcher: Dispatcher,
        contract: Contract,
        repo: str,
        base_commit: str,
        avoid: str | None,
        disputes: dict[str, Json] | None = None,
        red: Sequence[str] = (),
        may_hold: bool = False,
    ) -> None:
        """`red` are the base's tests that already fail."""
        self._red, self._may_hold = red, may_hold
        self._executor, self._dispatcher, self._contract, self._avoid = (
            executor,
            dispatcher,
            contract,
            avoid,
        )
        self._disputes = disputes or {}
        self._contradicted: dict[str, Json] = {}
        self.unprovable: dict[str, str] = {}
        """Why the tester can write no test, by criterion id."""
        self.on_base: dict[str, str] = {}
        """The output of each valid test, by criterion id."""
        clone = Checkout.clone(executor, repo, base_commit)
        self._base = Installation(executor, clone, base_commit, contract.project_environment)

    def obtain(
        self, criteria: Sequence[Criterion], object_to: Callable[[Tests], Objections]
    ) -> tuple[Tests, Objections]:
        """Valid tests, and the last objection to each of the others, by criterion id."""
        valid: Tests = {}
        objections: Objections = {}
        answer = ""
        for _ in range(ROUNDS):
            pending = [
                criterion
                for criterion in criteria
                if criterion.id not in {*valid, *self.unprovable}
            ]
            answer = self._ask(pending, objections, answer) if pending else ""
            if not answer:
                break
            offered, declined, objections = _parsed(answer, [each.id for each in pending])
            for name, reason in declined.items():
                said = self._executor.scrub(reason)[:REASON_CHARS].replace("\0", " ")
                self.unprovable[name] = f"The tester says that it is unprovable: {said}"
            if self._contradicted:
                criteria = [
                    each for each in criteria if each.id in valid or f'"{each.id}"' in answer
                ]
            for criterion in (each for each in pending if each.id in offered):
                test = offered[criterion.id]
                keep_output = partial(self._keep_output, criterion.id)
                why = rejection(self._base, self._contract, criterion, test, keep_output)
                if why == PASSES_ALREADY and self._may_hold:
                    test = test.model_copy(update={"behaviour": "preserved"})
                    why = rejection(self._base, self._contract, criterion, test, keep_output)
                if why:
                    objections[criterion.id] = why
                else:
                    valid[criterion.id] = test
            objections |= object_to(valid)
            valid = {name: test for name, test in valid.items() if name not in objections}
            for name, why in objections.items():
                self._executor.say(f"the tester's test of {name} is rejected: {why}")
        return valid, {name: self._executor.scrub(why) for name, why in objections.items()}

    def revisit(self, criteria: Sequence[Criterion], cases: dict[str, Json]) -> Tests:
        """New tests for those that a request for changes contradicts. The others are left out."""
        self._contradicted = cases
        return self.obtain(criteria, lambda tests: {})[0]

    def must_show_novelty(self) -> bool:
        """Unless this is a refactoring, or one of the contract's own proofs fails on the base."""
        if self._may_hold or not self._contract.kind.changes_behaviour:
            return False
        foresight = self._contract.foresight
        if self._contract.workflow_type == "refactor" or (foresight and foresight.refactor):
            return False
        stated = [c.id for c in self._contract.criteria if c.check or c.journey or c.operation]
        if not stated:
            return True
        traces = traces_on_base(self._base, self._contract, Acceptance(base_commit=""))
        return not any(traces[name].status == "failed" for name in stated)

    def _keep_output(self, criterion_id: str, output: str) -> None:
        self.on_base[criterion_id] = output.replace("\0", "")

    def _ask(self, criteria: Sequence[Criterion], objections: Objections, last_answer: str) -> str:
        base = self._base
        with made_ready(base.source.copy(base.commit), base.commit, self._contract) as ready:
            return self._take_turn(ready, criteria, objections, last_answer)

    def _take_turn(
        self, ready: Ready, criteria: Sequence[Criterion], objections: Objections, last_answer: str
    ) -> str:
        executor, outbox = self._executor, self._executor.folder("outbox")
        pages = place_pages(executor, self._contract)
        prompt = render_prompt(
            "tester",
            self._contract.model_copy(update={"criteria": tuple(criteria)}),
            outbox=outbox,
            pages=pages,
            ready=ready,
            red=self._red,
            may_hold=self._may_hold,
            rejection="\n".join(f"- {name}: {why}" for name, why in objections.items()),
            last_answer=last_answer[:SHOWN_ANSWER_CHARS],
            contradicted=self._contradicted,
            disputes=[self._disputes[each.id] for each in criteria if each.id in self._disputes],
        )
        assignment = Assignment(
            role="tester",
            key=self._contract.correlation_key,
            prompt=prompt,
            checkout=ready.shell.cwd,
            outbox=outbox,
            readable=[pages] if pages else [],
            instructions=read_instructions(self._base.source, self._base.commit),
        )
        self._dispatcher.run(assignment.within(ready.shell), avoid=self._avoid)
        return (read_outbox(outbox, ANSWER) or "").strip()


def _parsed(answer: str, wanted: Sequence[str]) -> tuple[Tests, dict[str, str], Objections]:
    """The tests, the reasons of what is unprovable, and faults. One bad entry spoils no other."""
    try:
        document = answer_json(ANSWER, answer)
    except ValueError as error:
        return {}, {}, dict.fromkeys(wanted, str(error))
    document = document if isinstance(document, dict) else {"tests": document}
    declined = document.get("unprovable") or []
    entries = document.get("tests", [] if declined else None)
    if not (isinstance(entries, list) and isinstance(declined, list)):
        fault = (
            f"{ANSWER} has no list of `{'unprovable' if isinstance(entries, list) else 'tests'}`"
        )
        return {}, {}, dict.fromkeys(wanted, fault)
    tests: Tests = {}
    reasons: dict[str, str] = {}
    objections: Objections = {}
    for name in wanted:
        if said := [e for e in declined if isinstance(e, dict) and e.get("criterion") == name]:
            if isinstance(reason := said[0].get("reason"), str) and reason.strip():
                reasons[name] = " ".join(reason.encode(errors="replace").decode().split())
            else:
                objections[name] = "`unprovable` needs a `reason`, for a person to read"
            continue
        own = [each for each in entries if isinstance(each, dict) and each.get("criterion") == name]
        if len(own) != 1:
            objections[name] = f"{ANSWER} has {len(own)} tests for it, and must have one"
            continue
        try:
            tests[name] = AcceptanceTest.model_validate_json(json.dumps(own[0]))
        except ValidationError as error:
            objections[name] = "; ".join(
                " ".join([*map(str, each["loc"]), each["msg"].removeprefix("Value error, ")])
                for each in error.errors()[:5]
            )
    return tests, reasons, objections
