"""TFactory's Celery task."""

from fleet.domain.lifecycle import Stage
from fleet.engine.worker import stage_task

verify = stage_task(Stage.VERIFY, "fleet.tfactory.stage")
