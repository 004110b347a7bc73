"""CFactory's Celery tasks, and the notifier that runs beside its workers."""

from typing import Any

from fleet.domain.lifecycle import WATCH_QUEUE, Stage
from fleet.engine.sweep import sweep
from fleet.engine.worker import app, beside_worker, runtime, served_queues, stage_task

merge = stage_task(Stage.MERGE, "fleet.cfactory.stage")


def _watch() -> None:
    sweep(runtime)


# Sweeps send no events, since they would bury the items' tasks in Flower.
watch = app.task(
    _watch, name=WATCH_QUEUE, shared=False, send_events=False, soft_time_limit=120, time_limit=150
)


@beside_worker
def notifier(_: Any) -> Any:
    if WATCH_QUEUE not in served_queues():
        return None
    from fleet.cfactory.notifier import Notifier

    return Notifier(runtime)
