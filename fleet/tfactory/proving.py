"""Puts each criterion to its proof on one commit, on fresh data for every lane."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from fleet.domain.acceptance import Acceptance, AcceptanceTest, uses_base_url
from fleet.domain.assurance import Observation, build_verification
from fleet.domain.contract import API_PROOFS, UPKEEP, Contract, Criterion, Lane
from fleet.domain.evidence import LaneResult
from fleet.domain.verification import Trace
from fleet.ledger.artifacts import Artifacts
from fleet.project.project import Project
from fleet.project.service import BootFailed, RunningService, serve
from fleet.tfactory.check_run import run_check
from fleet.tfactory.installation import Installation
from fleet.tfactory.lanes.acceptance import acceptance_lane
from fleet.tfactory.lanes.check import check_lane, check_on_base
from fleet.tfactory.lanes.service import died, not_started, started

Record = Callable[[str, Observation], None]


class _Step(NamedTuple):
    """Work that has one boot of the service to itself."""

    name: str
    run: Callable[[Project, RunningService], None]


def uses_service(test: AcceptanceTest) -> bool:
    sources = (test.command, *test.files.values())
    return bool(test.journey or test.after_restart) or any(map(uses_base_url, sources))


def needs_service(contract: Contract, acceptance: Acceptance) -> bool:
    return bool(
        contract.service
        or contract.commands.serve
        or any(each.journey or uses_base_url(each.check) for each in contract.criteria)
        or any(map(uses_service, acceptance.tests))
    )


@contextmanager
def served_if_possible(project: Project, contract: Contract) -> Iterator[RunningService | None]:
    """For a base commit, which need not start."""
    with ExitStack() as stack:
        try:
            service = stack.enter_context(serve(project, contract))
        except BootFailed:
            service = None
        yield service


class Proving:
    """`base`, where there is one, tells a hang that the change brought from an older one."""

    def __init__(
        self,
        installation: Installation,
        contract: Contract,
        acceptance: Acceptance,
        artifacts: Artifacts,
        record: Record,
        base: Installation | None = None,
    ) -> None:
        self._installation, self._base = installation, base
        self._contract, self._acceptance = contract, acceptance
        self._artifacts, self._record = artifacts, record
        self._checked = [each for each in contract.criteria if each.check]
        tests = (acceptance.test_of(each.id) for each in contract.criteria if each.needs_tester)
        self._tests = [test for test in tests if test and test.command]

    def run(self) -> None:
        for test in self._tests:
            if not uses_service(test):
                self._test(test, self._installation.pristine("an acceptance test"), None)
        if needs_service(self._contract, self._acceptance) and self._run_served():
            return
        if offline := [each for each in self._checked if not uses_base_url(each.check)]:
            self._checks(offline, self._installation.pristine("the checks"), None)

    def _run_served(self) -> bool:
        """False if the service never started. The first step has the boot that proves it does."""
        contract = self._contract
        for number, step in enumerate(self._steps()):
            try:
                project = self._installation.pristine(step.name)
                with serve(project, contract) as service:
                    if number == 0:
                        self._note("service", started(contract, service), service)
                    step.run(project, service)
                    if not service.alive():
                        self._note("service", died(contract, service, step.name), service)
            except BootFailed as failure:
                result = not_started(contract, failure.finding)
                self._record("service", Observation("VAL-2", result, cut_short=True))
                return number > 0
        return True

    def _steps(self) -> list[_Step]:
        criteria = self._acceptance.criteria(self._contract)
        steps = []
        if self._checked:
            steps.append(_Step("the checks", partial(self._checks, self._checked)))
        for test in filter(uses_service, self._tests):
            steps.append(_Step("an acceptance test", partial(self._test, test)))
        if any(each.probe in API_PROOFS for each in criteria):
            steps.append(_Step("the API lane", self._api))
        if journeys := [each for each in criteria if each.journey]:
            steps.append(_Step("the journeys", partial(self._journeys, journeys)))
        return steps or [_Step("the service", lambda project, service: None)]

    def _note(self, name: str, result: LaneResult, service: RunningService | None) -> None:
        self._record(name, Observation("VAL-2" if service else "VAL-1", result))

    def _checks(
        self, criteria: Sequence[Criterion], project: Project, service: RunningService | None
    ) -> None:
        port = service.port if service else None
        with project.services():
            for criterion in criteria:
                self._note(f"check {criterion.id}", self._check(project, criterion, port), service)

    def _check(self, project: Project, criterion: Criterion, port: int | None) -> LaneResult:
        return check_lane(project, self._contract, criterion, port, self._hangs_on_base)

    def _test(self, test: AcceptanceTest, project: Project, service: RunningService | None) -> None:
        result = acceptance_lane(project, self._contract, test, service)
        self._note(f"acceptance {test.criterion}", result, service)

    def _api(self, project: Project, service: RunningService) -> None:
        from fleet.tfactory.lanes.api.lane import api_lane

        self._note(
            "API", api_lane(project.executor, self._contract, service, self._artifacts), service
        )

    def _journeys(
        self, criteria: Sequence[Criterion], project: Project, service: RunningService
    ) -> None:
        from fleet.tfactory.lanes.browser.lane import browser_lane

        result, _ = browser_lane(project.executor, criteria, service, self._artifacts)
        self._note("browser", result, service)

    def _hangs_on_base(self, check: str) -> bool:
        if self._base is None or self._base.fault:
            return False
        project = self._base.pristine("a check")
        if not uses_base_url(check):
            return run_check(project, check, None).hung
        with served_if_possible(project, self._contract) as service:
            return service is not None and run_check(project, check, service.port).hung


class _ProvingOnBase(Proving):
    def _check(self, project: Project, criterion: Criterion, port: int | None) -> LaneResult:
        return check_on_base(project, criterion, port)


def traces_on_base(
    base: Installation, contract: Contract, acceptance: Acceptance
) -> dict[str, Trace]:
    """The proofs alone, without gates or stored evidence, by criterion id.

    A criterion that could not be tried, since the base does not install or start, fails there.
    """
    seen: list[Observation] = []
    if base.fault:
        stopped = LaneResult(lane=Lane.UNIT, reason="The project did not install.")
        seen.append(Observation("VAL-1", stopped, cut_short=True))
    else:
        executor = base.executor
        scratch = executor.settings.model_copy(
            update={"artifacts_url": str(executor.folder("evidence"))}
        )
        artifacts = Artifacts(scratch, "base")
        _ProvingOnBase(
            base, contract, acceptance, artifacts, lambda _, each: seen.append(each)
        ).run()
    obstacles = {each.result.reason for each in seen if each.cut_short}
    gates = {c.id for c in contract.criteria if c.probe in UPKEEP}
    return {
        trace.ac_id: trace.model_copy(update={"status": "failed"})
        if trace.reason in obstacles and trace.ac_id not in gates
        else trace
        for trace in build_verification(contract, seen, acceptance).traceability
    }
