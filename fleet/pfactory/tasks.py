"""PFactory's Celery task."""

from fleet.domain.lifecycle import Stage
from fleet.engine.worker import stage_task

plan = stage_task(Stage.PLAN, "fleet.pfactory.stage")
