"""Submits the briefs of `[[schedules]]` when they come due. Beat asks; the ledger remembers."""

import re
from datetime import datetime

from sqlalchemy import Connection

from fleet.domain.brief import Brief
from fleet.domain.cron import Cron
from fleet.domain.document import content_hash
from fleet.domain.failure import BadInput, Halt
from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, State
from fleet.domain.plain_words import in_state
from fleet.domain.repository_url import without_password
from fleet.domain.schedule import ScheduleRecord, Schedules, ScheduleStatus
from fleet.engine import alerts
from fleet.engine.logging import log
from fleet.engine.runtime import Runtime
from fleet.engine.submission import submit
from fleet.ledger import clock, facts, items, tables
from fleet.sandbox.scrubber import Scrubber
from fleet.settings import Schedule, Settings

_OPEN = ACTIVE | {State.FINAL_REVIEW, State.HUMAN_REQUIRED}
_STEM_CHARS = 66


def run_due(runtime: Runtime, now: float) -> None:
    """However many times a schedule came due since it was last looked at, it runs once."""
    for schedule in runtime.settings.schedules:
        name = _name(runtime.settings, schedule)
        with runtime.ledger.read() as db:
            record = facts.find(db, name, ScheduleRecord)
        due = Cron.parse(schedule.cron).latest(now, schedule.zone)
        if record is None:
            after = ScheduleRecord(settled_at=now)
        elif due > record.settled_at:
            after = _run(runtime, schedule, record, due)
        else:
            continue
        if after != record:
            with runtime.ledger.write() as db:
                facts.keep(db, name, after)
            if said := after.problem or after.remark:
                log.warning("schedule_not_run", brief=schedule.brief, detail=said)


def standing(db: Connection, settings: Settings) -> Schedules:
    found = []
    for schedule in settings.schedules:
        record = facts.find(db, _name(settings, schedule), ScheduleRecord)
        record = record or ScheduleRecord(settled_at=clock.now(db))
        due = Cron.parse(schedule.cron).following(record.settled_at, schedule.zone)
        found.append(
            ScheduleStatus(
                cron=schedule.cron,
                brief=schedule.brief,
                repo=schedule.repo and without_password(schedule.repo),
                next_run=datetime.fromtimestamp(due, schedule.zone).astimezone(schedule.zone),
                last_run=record.last_run,
                remark=record.remark,
                problem=_fault_of(settings, schedule) or record.problem,
            )
        )
    return Schedules(schedules=tuple(found))


def _run(
    runtime: Runtime, schedule: Schedule, record: ScheduleRecord, due: float
) -> ScheduleRecord:
    """The key holds the time, so to submit it again after a crash makes no second item."""
    try:
        brief = _read(runtime.settings, schedule)
        stem = brief.correlation_key[:_STEM_CHARS].rstrip("._-")
        key = f"{stem}-{datetime.fromtimestamp(due, schedule.zone):%Y%m%d-%H%M}"
        with runtime.ledger.read() as db:
            earlier = [each for each in _open_runs(db, stem, brief) if each.key != key]
        if earlier:
            remark = f"{key} was left out: {in_state(earlier[0].key, earlier[0].state)}."
            return ScheduleRecord(settled_at=due, last_run=record.last_run, remark=remark)
        submit(runtime, [brief.model_copy(update={"key": key, "issue": None})])
    except (BadInput, Halt) as fault:
        told = _tell(runtime.settings, schedule, str(fault), due, record.told)
        return record.model_copy(update={"problem": str(fault), "told": told})
    return ScheduleRecord(settled_at=due, last_run=key)


def _tell(
    settings: Settings, schedule: Schedule, problem: str, due: float, told: tuple[str, ...]
) -> tuple[str, ...]:
    """Once for each run that is missed. There is no item whose messages could carry it."""
    text = f"{schedule.brief} was not submitted: {problem}\nIt runs as soon as that is mended."
    message = {"title": "Fleet: a schedule cannot run", "body": Scrubber(settings)(text)}
    marks = {f"{alerts.channel_name(url)} {due:.0f}": url for url in settings.notify_urls}
    return tuple(mark for mark, url in marks.items() if mark in told or alerts.send(url, message))


def _read(settings: Settings, schedule: Schedule) -> Brief:
    from fleet.intake import brief as intake

    brief = intake.Brief.load(schedule.brief, settings)
    return brief.model_copy(update={"repo": schedule.repo or brief.repo})


def _fault_of(settings: Settings, schedule: Schedule) -> str | None:
    """So that a brief that cannot be read is known before its night."""
    try:
        _read(settings, schedule)
    except (BadInput, Halt) as fault:
        return str(fault)
    return None


def _open_runs(db: Connection, stem: str, brief: Brief) -> list[Item]:
    columns, is_run = tables.items.c, re.compile(rf"{re.escape(stem)}-\d{{8}}-\d{{4}}").fullmatch
    same = columns.key.startswith(stem, autoescape=True), columns.origin == (brief.repo or "")
    # An epic is skipped while one of its parts waits for a person.
    found = items.where(db, *same, columns.latest, columns.state.in_(_OPEN | {State.SKIPPED}))
    return [
        item
        for item in found
        if is_run(item.key) and any(each.state in _OPEN for each in (item, *items.parts(db, item)))
    ]


def _name(settings: Settings, schedule: Schedule) -> str:
    return content_hash([settings.project, schedule.model_dump()])
