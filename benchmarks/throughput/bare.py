"""Four tasks on four queues that each write one row, with the fleet's own Celery settings."""

from celery import chain

from benchmarks.throughput import rows
from fleet.domain.lifecycle import Stage
from fleet.engine.broker import Broker
from fleet.settings import load_settings

app = Broker(load_settings()).app


def _step(key, step):
    rows.write(key, step)


STEPS = [app.task(_step, name=stage.queue, shared=False) for stage in Stage.PLAN.remaining]


def submit(keys):
    for key in keys:
        chain(*(task.si(key, step) for step, task in enumerate(STEPS))).apply_async()
