"""Smoke-boot: install and start what was built, and run its new tests."""

from collections.abc import Callable

from fleet.aifactory.auto_repair import declare_dependency, declare_start
from fleet.domain.baseline import Baseline
from fleet.domain.contract import BuiltIn, Contract, Lane
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends
from fleet.domain.paths import is_test_file
from fleet.git.checkout import Checkout
from fleet.project.project import Project, SetupFailed
from fleet.project.reruns import judge_once
from fleet.project.service import BootFailed, RunningService, health_findings, serve
from fleet.project.testrun import TestRun, undeclared_tools
from fleet.sandbox.executor import Executor

MAX_AUTO_REPAIRS = 5


def smoke(
    executor: Executor,
    checkout: Checkout,
    contract: Contract,
    baseline: Baseline | None,
    commit_work: Callable[[], None],
) -> list[Finding]:
    """What is still wrong after the certain repairs, each of which is committed."""

    def commit(repair: str | None) -> bool:
        if repair:
            executor.say(f"repaired by code: {repair}")
            commit_work()
        return repair is not None

    if _owes(contract, BuiltIn.DEPLOYABLE):
        commit(declare_start(checkout, contract.commands))
    findings = _boot(executor, checkout, contract, baseline)
    for _ in range(MAX_AUTO_REPAIRS):
        repaired = [
            commit(declare_dependency(checkout, contract.project_environment, finding))
            for finding in findings
        ]
        if not any(repaired):
            break
        findings = _boot(executor, checkout, contract, baseline)
    return findings


def _boot(
    executor: Executor, checkout: Checkout, contract: Contract, baseline: Baseline | None
) -> list[Finding]:
    project = Project(executor, checkout.copy(), contract.project_environment)
    if fault := project.install(baseline):
        return [fault]
    try:
        return _try_out(project, contract, baseline)
    except SetupFailed as failure:
        if failure.commit != checkout.head:
            raise
        return [failure.finding]


def _try_out(project: Project, contract: Contract, baseline: Baseline | None) -> list[Finding]:
    findings = []
    if contract.service:
        try:
            with serve(project, contract) as service:
                findings += health_findings(contract, service) + _exercise(contract, service)
        except BootFailed as failure:
            findings.append(failure.finding)
    run = _changed_tests(project, baseline)
    findings += judge_once(project, run, baseline)
    if _owes(contract, BuiltIn.DEPENDENCIES):
        findings += undeclared_tools(run)
    return findings


def _changed_tests(project: Project, baseline: Baseline | None) -> TestRun:
    """Only the changed test files, and none if the runner cannot pick. The verifier runs all."""
    if not (baseline and baseline.command):
        return project.test()
    changes = project.checkout.changes(baseline.commit)
    files = [each.path for each in changes if each.status != "D" and is_test_file(each.path)]
    return project.test(only=files) if files and baseline.per_test else TestRun(None)


def _exercise(contract: Contract, service: RunningService) -> list[Finding]:
    """Try the first criterion whose operation needs no input."""
    api = contract.api()
    simple = {
        operation.name: operation
        for operation in (api.operations if api else ())
        if operation.method == "GET" and not operation.secured
        if not any(parameter.get("required") for parameter in operation.parameters)
    }
    criterion = next((c for c in contract.criteria if c.operation in simple), None)
    if criterion is None:
        return []
    operation = simple[str(criterion.operation)]
    status = service.status_of(operation.path)
    if status == 404 and api and api.base_path:
        status = service.status_of(api.base_path + operation.path)
    if status is not None and (status < 400 or str(status) in operation.responses) and status < 500:
        return []
    answer = f"status {status}" if status else "no answer"
    finding = Finding(
        lane=Lane.API,
        code="operation_failed",
        subject=operation.name,
        criterion_id=criterion.id,
        criterion=criterion.text,
        sent=operation.name,
        expected=f"status {operation.success or '2xx'}",
        observed=f"{answer}\n{both_ends(service.output, 1500)}",
    )
    return [finding]


def _owes(contract: Contract, proof: BuiltIn) -> bool:
    return any(criterion.probe is proof for criterion in contract.criteria)
