"""Briefs that are submitted at set times."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from fleet.domain.cron import Cron
from fleet.domain.failure import BadInput
from fleet.domain.lifecycle import State
from fleet.engine.job import StageResult
from fleet.polling.schedules import run_due
from fleet.settings import load_settings
from tests.support.line import Line


def at(text, zone=UTC):
    return datetime.fromisoformat(text).replace(tzinfo=zone).timestamp()


@pytest.mark.parametrize(
    ("line", "latest", "following"),
    [
        ("0 2 * * 1", "2026-03-09 02:00", "2026-03-16 02:00"),
        ("*/20 9-17 * * MON-FRI", "2026-03-11 12:00", "2026-03-11 12:20"),
        ("0 0 13 * sat", "2026-03-07 00:00", "2026-03-13 00:00"),
        ("05 03 * * 7", "2026-03-08 03:05", "2026-03-15 03:05"),
        ("0 0 * * sat-sun", "2026-03-08 00:00", "2026-03-14 00:00"),
        ("0 0 29 feb *", "2024-02-29 00:00", "2028-02-29 00:00"),
        ("@monthly", "2026-03-01 00:00", "2026-04-01 00:00"),
    ],
)
def test_a_line_means_what_it_means_to_cron(line, latest, following):
    cron, now = Cron.parse(line), at("2026-03-11 12:00")
    assert (cron.latest(now, UTC), cron.following(now, UTC)) == (at(latest), at(following))


def test_a_change_of_the_clocks_neither_drops_nor_doubles_a_night():
    cron, oslo = Cron.parse("30 2 * * *"), ZoneInfo("Europe/Oslo")
    assert cron.following(at("2026-03-28 12:00"), oslo) == at("2026-03-29 01:30")
    assert cron.following(at("2026-10-25 00:30"), oslo) == at("2026-10-26 01:30")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('cron = "0 2 * *"', "five fields"),
        ('cron = "60 2 * * *"', "minute '60'"),
        ('cron = "*/0 2 * * *"', "minute"),
        ('cron = "0 5-2 * * *"', "hour '5-2'"),
        ('cron = "0 2 30 2 *"', "never comes"),
        ('cron = "0 2 * * *"\ntimezone = "Mars/Base"', "time zone"),
    ],
)
def test_a_wrong_schedule_is_refused(tmp_path, entry, cause):
    (tmp_path / "fleet.toml").write_text(f'[[schedules]]\nbrief = "a.md"\n{entry}\n')
    with pytest.raises(BadInput, match=cause):
        load_settings(tmp_path / "fleet.toml")


@pytest.fixture
def line(tmp_path):
    (tmp_path / "tidy.md").write_text("---\nkey: tidy\n---\n# Tidy\n\nTidy it up.\n")
    entry = '[[schedules]]\ncron = "0 2 * * *"\nbrief = "tidy.md"\ntimezone = "UTC"\n'
    (tmp_path / "fleet.toml").write_text(entry)
    line = Line(tmp_path / "home", schedules=load_settings(tmp_path / "fleet.toml").schedules)
    run_due(line.runtime, at("2026-03-01 12:00"))
    return line


def runs(line, now):
    run_due(line.runtime, at(now))
    return [item.key for item in line.fleet.status().items]


def test_missed_nights_run_once(line):
    assert line.runtime.broker.app.conf.beat_schedule["schedules"]["task"] == "cfactory.schedules"
    assert runs(line, "2026-03-02 01:59") == []
    assert runs(line, "2026-03-05 09:00") == ["tidy-20260305-0200"]
    line.advance("tidy-20260305-0200")
    assert runs(line, "2026-03-05 09:01") == ["tidy-20260305-0200"]
    assert runs(line, "2026-03-06 02:00") == ["tidy-20260305-0200", "tidy-20260306-0200"]


def test_a_run_that_waits_for_review_is_not_doubled(line):
    [key] = runs(line, "2026-03-02 02:00")
    line.advance(key, until="merge")
    line.work(key, lambda job: StageResult(State.FINAL_REVIEW, "awaiting_review"))
    assert runs(line, "2026-03-03 02:00") == [key]
    assert "tidy-20260303-0200 was left out" in line.fleet.schedules().schedules[0].remark
    line.fleet.approve(key)
    line.advance(key)
    assert runs(line, "2026-03-03 09:00") == [key]
    assert len(runs(line, "2026-03-04 02:00")) == 2


def test_a_brief_that_cannot_be_read_is_named_and_its_run_stays_owed(line, tmp_path):
    (tmp_path / "tidy.md").rename(tmp_path / "away.md")
    assert runs(line, "2026-03-02 02:00") == []
    assert "tidy.md" in line.fleet.schedules().schedules[0].problem
    (tmp_path / "away.md").rename(tmp_path / "tidy.md")
    assert runs(line, "2026-03-02 08:00") == ["tidy-20260302-0200"]
    assert line.fleet.schedules().schedules[0].problem is None


def test_each_missed_run_is_notified_until_the_channel_has_heard(tmp_path, receiver):
    schedule = {"cron": "0 2 * * *", "brief": str(tmp_path / "gone.md"), "timezone": "UTC"}
    line = Line(tmp_path / "home", schedules=[schedule], notify_urls=[f"json://{receiver.address}"])
    heard = []
    for now, receiver.status in (
        ("1 12:00", 200),
        ("2 02:00", 500),
        ("2 02:01", 200),
        ("2 02:02", 200),
        ("3 02:00", 200),
    ):
        runs(line, f"2026-03-0{now}")
        heard.append(len(receiver.bodies))
    assert heard == [0, 1, 2, 2, 3] and "gone.md" in receiver.bodies[0]["message"]
