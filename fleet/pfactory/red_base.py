"""Stops an item, once, whose base has a component that passes none of its tests."""

from fleet.domain.baseline import Baseline, RedBaseReported
from fleet.domain.environment import PROJECT_FILE
from fleet.domain.lifecycle import State
from fleet.engine.job import Job, StageResult
from fleet.ledger import documents

_SHOWN_COMPONENTS = 3


def stop_for_red_base(job: Job, baseline: Baseline) -> StageResult | None:
    """A person who has been told, and has the item run again, wants it to go on."""
    if not baseline.passing_none or job.documents.find(RedBaseReported):
        return None
    problems = [
        f"{'The base commit' if name == '.' else f'The component {name}'} has tests, but {why}"
        for name, why in baseline.passing_none.items()
    ]
    headline, _, output = "\n\n".join(problems[:_SHOWN_COMPONENTS]).partition("\n")
    remedy = (
        f"State what they need (`services`, `env`, `setup` or `test`) in {PROJECT_FILE}; `fleet "
        "onboard` works one out and tries it. If this brief is meant to mend them, `fleet retry "
        f"{job.item.key}` goes on regardless."
    )
    return StageResult(
        State.BLOCKED_ENVIRONMENT,
        "base_tests_fail",
        f"{headline}\n{remedy}\n{output}",
        writes=lambda db: documents.keep(db, job.item.id, RedBaseReported()),
    )
