"""/healthz and /metrics. Both come from the ledger, so they speak for every machine."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel

from fleet.client.fleet import Fleet
from fleet.domain.attempt import ProviderHealth
from fleet.domain.lifecycle import State
from fleet.ledger import attempts, clock, items
from fleet.ledger.database import LedgerUnavailable
from fleet.web.replies import ServedFleet

router = APIRouter()


class Health(BaseModel):
    status: Literal["ok", "unhealthy"]
    last_sweep_age_s: float | None
    problems: tuple[str, ...]


@router.get(
    "/healthz",
    responses={503: {"model": Health, "description": "`problems` says what is wrong."}},
    openapi_extra={"security": [{}]},
)
def healthz(fleet: ServedFleet, response: Response) -> Health:
    """Healthy while each factory has a live worker and the watchdog's sweep is on time."""
    try:
        health = fleet.health()
        age_s, problems = health.last_sweep_age_s, health.problems
    except LedgerUnavailable:
        age_s, problems = None, ("The ledger is out of reach.",)
    response.status_code = 503 if problems else 200
    return Health(
        status="unhealthy" if problems else "ok", last_sweep_age_s=age_s, problems=problems
    )


@router.get("/metrics", response_class=PlainTextResponse, responses={401: {}, 503: {}})
def metrics(fleet: ServedFleet) -> Response:
    """In Prometheus's text format."""
    text = generate_latest(_LedgerMetrics(fleet))
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


class _LedgerMetrics(Collector):
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    def collect(self) -> Iterator[Metric]:
        yield from self._health()
        yield from self._work()

    def _health(self) -> Iterator[Metric]:
        health = self._fleet.health()
        yield _gauge("healthy", "1 while /healthz answers 200.", [[not health.problems]])
        swept = [] if health.last_sweep_age_s is None else [[health.last_sweep_age_s]]
        yield _gauge("last_sweep_age_seconds", "Since the watchdog last swept.", swept)
        for name, about in (
            ("workers", "Live workers."),
            ("queued", "Items that wait for a worker."),
            ("running", "Items that a worker holds."),
        ):
            rows = [[factory.name, getattr(factory, name)] for factory in health.factories]
            yield _gauge(f"factory_{name}", about, rows, "factory")
        statuses = get_args(ProviderHealth.model_fields["status"].annotation)
        rows = [[p.provider, s, p.status == s] for p in health.providers for s in statuses]
        yield _gauge("provider_status", "1 for the last known status.", rows, "provider", "status")

    def _work(self) -> Iterator[Metric]:
        with self._fleet.ledger.read() as db:
            counts, spent = items.count_by_state(db), attempts.usage_since(db, 0)
            running, now = items.in_states(db, [State.RUNNING]), clock.now(db)
        yield _gauge(
            "items", "Items, earlier revisions included.", map(list, counts.items()), "state"
        )
        idle_s = max((now - item.active_at for item in running), default=0)
        yield _gauge("longest_silence_seconds", "Of the running items.", [[idle_s]])
        tokens = CounterMetricFamily("fleet_tokens", "Tokens that agents used.", labels=["kind"])
        tokens.add_metric(["input"], spent.input_tokens)
        tokens.add_metric(["output"], spent.output_tokens)
        yield tokens
        yield CounterMetricFamily(
            "fleet_cost_usd", "Absent while no cost is known.", spent.cost_usd
        )


def _gauge(name: str, about: str, rows: Iterable[list[Any]], *labels: str) -> Metric:
    """Each row is its labels' values, and then the number."""
    family = GaugeMetricFamily(f"fleet_{name}", about, labels=labels)
    for *values, number in rows:
        family.add_metric(values, float(number))
    return family
