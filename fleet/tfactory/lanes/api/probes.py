"""Runs the lane's own probes, each on records of its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fleet.domain.contract import Probe
from fleet.domain.openapi import Operation
from fleet.tfactory.lanes.api.caller import Caller, Unexercised
from fleet.tfactory.lanes.api.client import Exchange
from fleet.tfactory.lanes.api.lifecycle import Lifecycle, update
from fleet.tfactory.lanes.api.persistence import probe_persistence
from fleet.tfactory.lanes.api.probe_log import PERSISTENCE, Claim, claim_of, works
from fleet.tfactory.lanes.api.records import DISLIKED, Records, View
from fleet.tfactory.lanes.api.refusals import probe_blank, probe_invalid, probe_unknown_id

HTML = "text/html"


def run_probes(caller: Caller, say: Callable[[str], None]) -> None:
    probe_log, records = caller.probe_log, Records(caller)
    operations = {operation.name: operation for operation in caller.api.operations}

    def attempt(claim: Claim, probe: Callable[[], None]) -> None:
        try:
            probe()
        except Unexercised as obstacle:
            probe_log.obstruct(claim, str(obstacle))

    caller.find_prefix()
    for resource in records.resources.values():
        if resource.create:
            say(f"API: creating, reading and changing {resource.create.path}")
            for operation, probe in Lifecycle(records, resource, resource.create).probes():
                attempt(works(operation), probe)
    for criterion in probe_log.criteria:
        claim = claim_of(criterion)
        if criterion.probe != Probe.PERSISTENCE and claim[1] not in operations:
            probe_log.obstruct(claim, f"the OpenAPI document has no operation `{claim[1]}`")
        elif criterion.probe == Probe.REJECTS_BLANK:
            attempt(claim, partial(probe_blank, records, operations[claim[1]], claim[2], claim))
    if any(criterion.probe == Probe.PERSISTENCE for criterion in probe_log.criteria):
        say("API: restarting the service")
        attempt(PERSISTENCE, partial(probe_persistence, records))
    say("API: other operations, unknown ids and invalid values")
    records = Records(caller)
    stored = {o.name for r in records.resources.values() if r.create for o in r.operations}
    for operation in sorted(operations.values(), key=lambda o: o.method == "DELETE"):
        if operation.name not in stored:
            attempt(works(operation), partial(_exercise, records, operation))
        if "{" in operation.path:
            attempt(works(operation), partial(probe_unknown_id, records, operation))
        if operation.request_body and probe_log.is_decided(works(operation)):
            attempt(works(operation), partial(probe_invalid, records, operation))


def _exercise(records: Records, operation: Operation) -> None:
    """Call an operation that is not part of CRUD, such as a search, an action or a setting."""
    caller = records.caller
    place = records.place(operation, fresh=operation.method != "GET")
    twins = (o for o in caller.api.operations if (o.method, o.path) == ("GET", operation.path))
    read = next(twins, None)
    fields = caller.samples.writable(caller.body_schema(operation))
    if read and fields and operation.method in ("PUT", "PATCH"):

        def look() -> View | None:
            exchange = caller.send(read, place.ids)
            return (
                records.shown(read, exchange, fields) if caller.succeeded(read, exchange) else None
            )

        update(records, operation, place, {}, look, fixed=set())
        return
    body = records.body(operation, place.ids, only=None)
    exchange = caller.send(operation, place.ids, body)
    if exchange.status in DISLIKED and body:
        schema, references = caller.body_schema(operation), records.references(operation, place.ids)
        body = caller.samples.value(schema, "", references, only=(), examples=True)
        exchange = caller.send(operation, place.ids, body)
    may_be_absent = "404" in operation.responses and not _is_unrouted(caller, operation, exchange)
    caller.demand(operation, exchange, guessed=place.guessed or may_be_absent)


def _is_unrouted(caller: Caller, operation: Operation, exchange: Exchange) -> bool:
    """Whether a 404 is identical to the service's answer for a path that does not exist."""
    if exchange.status != 404:
        return False
    nowhere = caller.send(replace(operation, path="/no-such-path", parameters=()), ())
    return nowhere.status == 404 and (
        nowhere.content == exchange.content or nowhere.media_type == exchange.media_type == HTML
    )
