"""The API lane: its scenarios first, while the lists are short, and then Schemathesis."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from fleet.domain.contract import BuiltIn, Contract, Lane
from fleet.domain.evidence import LaneResult
from fleet.domain.openapi import Operation
from fleet.ledger.artifacts import Artifacts
from fleet.project.service import RunningService
from fleet.sandbox.executor import Executor
from fleet.tfactory.lanes.api.caller import Caller, ServiceLost, Unexercised
from fleet.tfactory.lanes.api.claims import PERSISTENCE, Claim, Claims, claim_of, works
from fleet.tfactory.lanes.api.client import Client, Exchange
from fleet.tfactory.lanes.api.fuzzing import RAN, fuzz
from fleet.tfactory.lanes.api.lifecycle import Lifecycle, update
from fleet.tfactory.lanes.api.persistence import try_persistence
from fleet.tfactory.lanes.api.records import DISLIKED, Records, View
from fleet.tfactory.lanes.api.refusals import try_blank, try_invalid, try_unknown_id

PATIENCE_S = 30
HTML = "text/html"


def api_lane(
    executor: Executor,
    contract: Contract,
    service: RunningService,
    artifacts: Artifacts,
    *,
    patience_s: float = PATIENCE_S,
    generate: bool = True,
) -> LaneResult:
    """`patience_s` bounds one request. `generate=False` leaves Schemathesis out."""
    claims = Claims(contract.criteria, executor.scrub)
    api = contract.api()
    if api is None or not api.operations:
        reason = "the contract has no OpenAPI operation"
        return LaneResult(lane=Lane.API, reason=reason, proofs=claims.proofs(reason))
    ran, otherwise = ["API probes"], "no valid request could be made for it"
    with closing(Client(service.base_url, executor.watch, patience_s)) as client:
        caller = Caller(api, service, client, claims)
        try:
            _try_requests(caller, executor.say)
            if generate and fuzz(executor, caller):
                ran.append(RAN)
        except ServiceLost:
            otherwise = "the service died or hung before this was tried"
    artifacts.put_text("api-probes.txt", executor.scrub("\n".join(caller.transcript) + "\n"))
    return LaneResult(
        lane=Lane.API,
        ran=tuple(ran),
        findings=tuple(claims.findings.values()),
        proofs=claims.proofs(otherwise),
        notes=claims.notes,
    )


def _try_requests(caller: Caller, say: Callable[[str], None]) -> None:
    claims, records = caller.claims, Records(caller)
    operations = {operation.name: operation for operation in caller.api.operations}

    def attempt(claim: Claim, trial: Callable[[], None]) -> None:
        try:
            trial()
        except Unexercised as obstacle:
            claims.obstruct(claim, str(obstacle))

    caller.find_prefix()
    for resource in records.resources.values():
        if resource.create:
            say(f"API: creating, reading and changing {resource.create.path}")
            for operation, trial in Lifecycle(records, resource, resource.create).trials():
                attempt(works(operation), trial)
    for criterion in claims.criteria:
        claim = claim_of(criterion)
        if criterion.probe != BuiltIn.PERSISTENCE and claim[1] not in operations:
            claims.obstruct(claim, f"the OpenAPI document has no operation `{claim[1]}`")
        elif criterion.probe == BuiltIn.REJECTS_BLANK:
            attempt(claim, partial(try_blank, records, operations[claim[1]], claim[2], claim))
    if any(criterion.probe == BuiltIn.PERSISTENCE for criterion in claims.criteria):
        say("API: restarting the service")
        attempt(PERSISTENCE, partial(try_persistence, records))
    say("API: other operations, unknown ids and invalid values")
    records = Records(caller)
    stored = {o.name for r in records.resources.values() if r.create for o in r.operations}
    for operation in sorted(operations.values(), key=lambda o: o.method == "DELETE"):
        if operation.name not in stored:
            attempt(works(operation), partial(_exercise, records, operation))
        if "{" in operation.path:
            attempt(works(operation), partial(try_unknown_id, records, operation))
        if operation.request_body and claims.is_decided(works(operation)):
            attempt(works(operation), partial(try_invalid, records, operation))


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
