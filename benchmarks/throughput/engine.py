"""The fleet's engine with stages that do nothing but their ledger writes."""

from fleet.domain.lifecycle import Stage
from fleet.engine.worker import app, stage_task
from tests.support.line import succeed as run

__all__ = ["app", "run"]

TASKS = [stage_task(stage, __name__) for stage in Stage.PLAN.remaining]
