"""The brief's own `check` commands."""

from collections.abc import Callable

from fleet.domain.contract import Contract, Criterion, Lane
from fleet.domain.evidence import LaneResult
from fleet.domain.failure import EnvironmentBlocked
from fleet.project.project import Project
from fleet.tfactory.check_run import require_program, run_check


def check_lane(
    project: Project,
    contract: Contract,
    criterion: Criterion,
    port: int | None,
    hangs_on_base: Callable[[str], bool],
) -> LaneResult:
    assert criterion.check
    name = f"the check of {criterion.id}"
    run = run_check(project, criterion.check, port)
    require_program(run.missing, name, contract, project)
    if run.hung and hangs_on_base(criterion.check):
        raise EnvironmentBlocked(
            "check_hung",
            f"The check of {criterion.id} never finishes, with or without the change. Give it a "
            "`timeout` of its own, or raise stall_s or command_s under [limits].",
        )
    return run.result(Lane.CHECK, name, criterion, "the brief's check", criterion.text)
