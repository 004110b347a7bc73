"""The Celery instance, and chains sent through it by task name."""

import contextlib
import fcntl
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from celery import Celery, chain
from kombu import Connection, Queue
from kombu.exceptions import OperationalError

from fleet.domain.item import Item
from fleet.domain.lifecycle import QUEUES, WATCH_QUEUE
from fleet.engine import private_broker
from fleet.settings import Settings

ALL_QUEUES = tuple(queue for queues in QUEUES.values() for queue in queues)


class BrokerUnavailable(Exception):
    """The broker cannot be reached. No work is lost: the sweep sends the messages again later."""


class Broker:
    def __init__(self, settings: Settings, fleet_id: str | None = None) -> None:
        """`fleet_id` keeps this fleet's queues and events apart from others' on one Redis."""
        self.settings = settings
        self.url = settings.broker_url or private_broker.address(settings.home)
        """None for the embedded broker."""
        self.app = _celery(settings, self.url, fleet_id)

    def send(self, items: Iterable[Item]) -> None:
        """Start a chain of each item's remaining stages. Call it only after the commit."""
        if not (items := list(items)):
            return
        with self._connection() as connection:
            producer = self.app.amqp.Producer(connection, auto_declare=False)
            for item in items:
                links = [
                    self.app.signature(stage.queue, (item.key, item.id), immutable=True)
                    for stage in item.stage.remaining
                ]
                work = chain(*links, app=self.app)
                work.stamp(correlation_key=item.key)
                work.apply_async(producer=producer, retry=False)

    def report_lost(self, lost: Iterable[Item]) -> None:
        """Send the event that each item's dead worker could not, so that Flower ends its task."""
        if self.url is None or not (lost := [item for item in lost if item.task_id]):
            return
        with contextlib.suppress(BrokerUnavailable), self._connection() as connection:
            for item in lost:
                cause = f"WorkerLostError('Worker {item.holder} stopped renewing its lease.')"
                with self.app.events.Dispatcher(
                    connection, hostname=item.holder, buffer_while_offline=False
                ) as events:
                    events.send("task-failed", uuid=item.task_id, exception=cause, traceback=None)

    def depths(self) -> dict[str, int]:
        """How many messages wait in each queue."""
        with self._connection() as connection:
            channel = connection.default_channel
            return {name: channel.queue_declare(name).message_count for name in ALL_QUEUES}

    def prepare(self) -> None:
        """Create the embedded broker's tables and queues, one process at a time."""
        if self.url is None:
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (self.settings.home / "broker.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                with contextlib.suppress(BrokerUnavailable):
                    self.depths()

    @contextlib.contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self.app.connection_for_write() as connection:
            failures = (OperationalError, *connection.connection_errors, *connection.channel_errors)
            try:
                connection.ensure_connection(max_retries=0)
                yield connection
            except failures as error:
                raise BrokerUnavailable(f"The broker at {connection.as_uri()}: {error}") from error


def _celery(settings: Settings, url: str | None, fleet_id: str | None) -> Celery:
    app = Celery("fleet", set_as_current=False)
    app.conf.update(
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        task_acks_late=False,
        task_queues=[Queue(name, routing_key=name) for name in ALL_QUEUES],
        task_routes={name: {"queue": name} for name in ALL_QUEUES},
        task_default_queue=WATCH_QUEUE,
        worker_pool="prefork",
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=60,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        beat_scheduler="celery.beat:Scheduler",
        beat_schedule={
            "sweep": {
                "task": WATCH_QUEUE,
                "schedule": settings.limits.sweep_s,
                "options": {"expires": 2 * settings.limits.sweep_s},
            }
        },
    )
    if url:
        app.conf.update(
            broker_url=url,
            broker_transport_options={
                "socket_timeout": 10,
                "socket_connect_timeout": 5,
                "global_keyprefix": f"fleet-{fleet_id}:" if fleet_id else "",
            },
            worker_disable_prefetch=True,
        )
    else:
        from fleet.engine import embedded

        embedded.register()
        app.conf.update(
            broker_url=f"sqla+sqlite:///{quote(str(embedded.file_of(settings)))}",
            worker_enable_remote_control=False,
        )
    # Celery would otherwise follow a CELERY_BROKER_URL that is meant for another program.
    app.conf.broker_read_url = app.conf.broker_write_url = app.conf["broker_url"]
    return app
