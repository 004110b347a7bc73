"""AIFactory's Celery tasks."""

from fleet.domain.lifecycle import Stage
from fleet.engine.worker import stage_task

build = stage_task(Stage.BUILD, "fleet.aifactory.stage")
repair = stage_task(Stage.REPAIR, "fleet.aifactory.stage")
