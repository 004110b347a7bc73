"""Four tasks on four queues that each write one row, with the fleet's own Celery settings."""

from celery import chain

from benchmarks.throughput import rows
from fleet.domain.lifecycle import Stage
from fleet.engine.broker import Broker
from fleet.settings import load_settings

settings = load_settings()
own_database = settings.broker_url.rpartition("/")[0] + "/1"
app = Broker(settings.model_copy(update={"broker_url": own_database})).app


def _step(key, step):
    rows.write(key, step)


STEPS = [app.task(_step, name=stage.queue, shared=False) for stage in Stage.PLAN.remaining]


def submit(keys):
    for key in keys:
        chain(*(task.si(key, step) for step, task in enumerate(STEPS))).apply_async()
