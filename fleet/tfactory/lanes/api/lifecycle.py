"""Tests a resource by creating, reading, listing, updating and deleting records."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from fleet.domain.document import Json
from fleet.domain.openapi import Operation
from fleet.tfactory.lanes.api.caller import Unexercised, after
from fleet.tfactory.lanes.api.claims import Claim
from fleet.tfactory.lanes.api.client import Exchange
from fleet.tfactory.lanes.api.fields import differences, is_prose, is_server_owned, referent
from fleet.tfactory.lanes.api.records import (
    DISLIKED,
    MAX_OPTIONAL_FIELDS,
    Place,
    Record,
    Records,
    View,
    can_be_listed,
)
from fleet.tfactory.lanes.api.resources import Resource
from fleet.tfactory.lanes.api.responses import Breach
from fleet.tfactory.lanes.api.samples import as_type


def compare(
    records: Records,
    code: str,
    operation: Operation,
    write: Exchange,
    written: Json,
    view: View | None,
    claim: Claim | None = None,
) -> None:
    """A finding for each field whose value in `view` differs from what was written."""
    if view is None or view.fields is None or write.status == 202:
        return
    exchange = view.exchange if view.exchange is write else after(write, view.exchange)
    for name, value in differences(records.api, written, view.fields, view.schema):
        breach = Breach(code, f"`{name}` to read back as {json.dumps(value)}", name)
        records.caller.claims.fault(operation, breach, exchange, claim)


def change(records: Records, operation: Operation, ids: tuple[Any, ...], current: Json) -> Json:
    """A valid body for an update that leaves `current` as it is."""
    body = records.body(operation, ids)
    if not isinstance(body, dict):
        raise Unexercised(f"the body of {operation.name} is not an object")
    fields = records.caller.samples.writable(records.caller.body_schema(operation))
    names = fields if operation.method == "PUT" else body
    body |= {name: current[name] for name in names if current.get(name) is not None}
    if "id" in body and ids:
        body["id"] = as_type(ids[-1], fields.get("id", {}))
    return body


class Lifecycle:
    """The scenarios of one resource that can be created."""

    def __init__(self, records: Records, resource: Resource, create: Operation) -> None:
        self.records, self.resource, self.create = records, resource, create
        self.caller, self.claims = records.caller, records.caller.claims

    def trials(self) -> Iterator[tuple[Operation, Callable[[], None]]]:
        resource = self.resource
        yield self.create, self._reads_back
        if resource.read:
            yield resource.read, partial(self._reads, resource.read)
        if resource.listing:
            yield resource.listing, partial(self._lists, resource.listing)
        for operation in resource.updates:
            yield operation, partial(self._updates, operation)
        if resource.delete:
            yield resource.delete, partial(self._deletes, resource.delete)

    def _new(self, *, full: bool = False) -> Record:
        make = self.records.create_full if full else self.records.create
        return make(self.resource, self.records.parent(self.resource))

    def _bystander(self) -> Record:
        return self.records.shared(self.resource, self.records.parent(self.resource))

    def _reads_back(self) -> None:
        record = self._new(full=True)
        echo = self.records.shown(self.create, record.creation, record.written)
        check = partial(
            compare, self.records, "field_not_stored", self.create, record.creation, record.written
        )
        check(echo)
        check(self.records.view(record))

    def _reads(self, operation: Operation) -> None:
        """Read two records, so that a service which gives the same answer for every id fails."""
        for record in (self._bystander(), self._new()):
            exchange = self.caller.send(operation, record.ids)
            unsure = record.parent.guessed or record.is_deferred
            self.caller.demand(
                operation, after(record.creation, exchange), guessed=unsure, plain=True
            )
            view = self.records.shown(operation, exchange, record.written)
            compare(
                self.records, "field_not_stored", self.create, record.creation, record.written, view
            )

    def _lists(self, operation: Operation) -> None:
        parent = self.records.parent(self.resource)
        self.records.listing(self.resource, parent)
        made = [self._bystander(), self._new()]
        listing = self.records.listing(self.resource, parent)
        for record in made:
            entry = record.among(listing.entries)
            if entry is not None:
                view = View(entry, listing.schema, listing.exchange)
                compare(
                    self.records, "listed_wrongly", operation, record.creation, record.written, view
                )
            elif listing.complete and can_be_listed(record, listing) and not record.is_deferred:
                breach = Breach("created_not_listed", "the new record among those listed")
                self.claims.fault(operation, breach, after(record.creation, listing.exchange))
            else:
                self.claims.note(f"{operation.name} could not be searched for a new record")
        if parent.ids and not parent.guessed:
            self._is_scoped(operation, made[-1])

    def _is_scoped(self, operation: Operation, record: Record) -> None:
        other = self.records.parent(self.resource, fresh=True)
        if other == record.parent:
            return
        breach = Breach("not_scoped_to_parent", "the record under its own parent only")
        listing = self.records.listing(self.resource, other)
        if replace(record, id=None).among(listing.entries):
            self.claims.fault(operation, breach, after(record.creation, listing.exchange))
        if (read := self.resource.read) and record.id is not None:
            exchange = self.caller.send(read, (*other.ids, record.id))
            view = self.records.shown(read, exchange, record.written) if exchange.accepted else None
            if view and view.fields and replace(record, id=None).among([view.fields]):
                self.claims.fault(read, breach, after(record.creation, exchange))

    def _updates(self, operation: Operation) -> None:
        bystander, record = self._bystander(), self._new(full=True)
        before = self.records.view(bystander)
        place = Place(record.ids, record.parent.guessed or record.is_deferred)
        key = self.resource.id_parameter["name"]
        update(
            self.records,
            operation,
            place,
            record.written,
            lambda: self.records.view(record),
            fixed={key, *(name for name, value in record.written.items() if value == record.id)},
        )
        self._is_untouched(operation, bystander, before)

    def _deletes(self, operation: Operation) -> None:
        bystander, record = self._bystander(), self._new()
        before = self.records.view(bystander)
        deletion = self.caller.send(operation, record.ids)
        unsure = record.parent.guessed or record.is_deferred
        self.caller.demand(operation, after(record.creation, deletion), guessed=unsure, plain=True)
        if deletion.status == 202:
            return
        view = self.records.view(record)
        if view and view.fields is not None:
            breach = Breach("not_deleted", "the record to be gone")
            self.claims.fault(operation, breach, after(deletion, view.exchange))
        elif self.resource.listing:
            listing = self.records.listing(self.resource, record.parent)
            if record.among(listing.entries):
                breach = Breach("deleted_still_listed", "a list without the deleted record")
                self.claims.fault(self.resource.listing, breach, after(deletion, listing.exchange))
        self._is_untouched(operation, bystander, before)

    def _is_untouched(self, operation: Operation, record: Record, before: View | None) -> None:
        if before is None or before.fields is None or not (now := self.records.view(record)):
            return
        prose = {n: v for n, v in before.fields.items() if n in record.written and is_prose(n)}
        if now.fields is None or any(differences(self.records.api, prose, now.fields, now.schema)):
            expected = f"another record to stay as it was: {before.exchange.answer}"
            sent = f"{operation.name} for one record, then {now.exchange.sent}"
            breach = Breach("other_record_changed", expected)
            self.claims.fault(operation, breach, replace(now.exchange, sent=sent))


def update(
    records: Records,
    operation: Operation,
    place: Place,
    written: Json,
    look: Callable[[], View | None],
    fixed: set[str],
) -> None:
    """Update one field at a time, so that a refusal of one field does not hide faults in others."""
    caller = records.caller
    fields = caller.samples.writable(caller.body_schema(operation))
    names = [n for n in fields if n not in fixed and not referent(n) and not is_server_owned(n)]
    if not names:
        body = records.body(operation, place.ids)
        exchange = caller.send(operation, place.ids, body)
        caller.demand(operation, exchange, guessed=place.guessed)
        return
    view = look()
    current = written | {n: v for n, v in ((view and view.fields) or {}).items() if n in fields}
    required = (caller.body_schema(operation) or {}).get("required", [])
    references = records.references(operation, place.ids)
    refusals: list[tuple[str, Json, Exchange]] = []
    names = sorted(names, key=lambda name: not is_prose(name))[:MAX_OPTIONAL_FIELDS]
    for name in names:
        body = change(records, operation, place.ids, current)
        if operation.method != "PUT":
            body = {key: value for key, value in body.items() if key in required}
        body[name] = caller.samples.changed(fields[name], name, current.get(name), references)
        exchange = caller.send(operation, place.ids, body)
        if exchange.status in DISLIKED:
            refusals.append((name, body, exchange))
            continue
        records.demand(operation, place, body, exchange)
        view = look()
        compare(records, "update_not_stored", operation, exchange, {name: body[name]}, view)
        kept = {n: v for n, v in current.items() if n != name and n in written and is_prose(n)}
        compare(records, "update_lost_field", operation, exchange, kept, view)
        seen = view.fields if view and view.fields else body
        current = {n: v for n, v in (current | body).items() if n in seen or n in required}
        current |= {n: v for n, v in seen.items() if n in fields}
    if len(refusals) == len(names):
        records.demand(operation, place, *refusals[0][1:])
    for name, _, exchange in refusals:
        caller.claims.note(
            f"`{name}` of {operation.name} was not read back: a change that the document allows "
            f"was refused with {exchange.status}"
        )
