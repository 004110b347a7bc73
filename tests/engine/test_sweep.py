import pytest
from sqlalchemy import update

from fleet.domain.attempt import Outcome
from fleet.domain.event import Recovery
from fleet.domain.health import SweepMemory
from fleet.domain.lifecycle import Stage, State
from fleet.ledger import attempts, facts, items, journal, slots, tables, waves
from tests.support.servers import free_port


def remember(line, **older):
    """Make the last sweep, or the last sight of every queue's worker, that much older."""
    with line.ledger.write() as db:
        last = facts.find(db, SweepMemory.NAME, SweepMemory)
        served = {queue: at - older.get("served", 0) for queue, at in last.served_at.items()}
        memory = SweepMemory(at=last.at - older.get("swept", 0), served_at=served)
        facts.keep(db, SweepMemory.NAME, memory)


@pytest.fixture
def line(make_line):
    line = make_line(limits={"lease_s": 600, "stall_s": 900})
    line.sweep()
    return line


def lose_worker(line, key):
    line.claim(key)
    line.age(key, due_at=21)
    line.sweep()


def test_an_expired_lease_is_recovered_three_times_then_fails(line):
    line.submit("a")
    for _ in range(3):
        line.drain()
        lose_worker(line, "a")
        assert (*line.standing("a"), line.depth()) == (State.RECOVERING, "worker_lost", 1)
    lose_worker(line, "a")
    assert line.standing("a") == (State.FAILED, "worker_lost")
    assert "plan stage was recovered 3 times" in line["a"].detail
    with line.ledger.read() as db:
        assert len(journal.since(db, 0, Recovery, 10)) == 3, "the last fault was no recovery"


def test_recoveries_are_counted_for_each_stage(line):
    line.submit("a")
    for _ in range(3):
        lose_worker(line, "a")
    line.work("a")
    lose_worker(line, "a")
    assert (line["a"].state, line["a"].recoveries) == (State.RECOVERING, 1)


@pytest.mark.parametrize("damage", [{"role": "nobody"}, {"outcome": "unheard of"}])
def test_a_report_that_cannot_be_written_holds_up_no_other_work(line, damage):
    damaged = line.submit("damaged")
    line.advance("damaged", until=Stage.MERGE)
    with line.ledger.write() as db:
        attempts.begin(db, line["damaged"], "coder", "a", 1)
        db.execute(update(tables.attempts).values(damage))
    line.work("damaged")
    assert line["damaged"].state is State.MERGED

    sound = line.submit("sound")
    lose_worker(line, "sound")
    assert line.standing("sound") == (State.RECOVERING, "worker_lost")
    line.advance("sound")
    with line.ledger.read() as db:
        assert waves.report(db, sound)["terminal_status"] == "final_review"
        assert (waves.report(db, damaged), waves.unreported(db)) == (None, [])


def test_a_lease_in_good_order_is_left_alone(line):
    line.submit("a")
    held = line.claim("a")
    line.sweep()
    assert line["a"] == held


@pytest.mark.parametrize(
    ("column", "reason"), [("active_at", "stalled"), ("deadline", "deadline_passed")]
)
def test_a_live_worker_that_goes_nowhere_loses_the_item_and_its_provider(line, column, reason):
    line.submit("a")
    held = line.claim("a")
    with line.ledger.write() as db:
        attempts.begin(db, held, "coder", "sleepy", 1)
    line.age("a", **{column: 5000})
    line.sweep()
    assert line.standing("a") == (State.RECOVERING, reason)
    assert line.fleet.item("a").attempts[0].outcome is Outcome.HUNG

    def next_holder(job):
        assert job.accounts.suspects() == ["sleepy"]
        return job.passed()

    assert line.work("a", next_holder)


def test_an_outage_gives_holders_time_and_uses_no_recovery(line):
    line.submit("alive", "dead")
    alive = line.claim("alive")
    line.claim("dead")
    for key in ("alive", "dead"):
        line.age(key, due_at=3000, active_at=3000)
    remember(line, swept=3000)
    line.sweep()
    assert {line["alive"].state, line["dead"].state} == {State.RUNNING}
    with line.ledger.write() as db:
        items.renew(db, alive, 600, 0)
    line.age("dead", due_at=600)
    line.sweep()
    assert (line["dead"].state, line["dead"].recoveries) == (State.RECOVERING, 0)
    assert line["alive"].state is State.RUNNING


def test_lost_messages_are_sent_again_once_and_for_free(make_line, broker_url):
    line = make_line(broker_url=broker_url, limits={"lease_s": 600})
    line.submit("a", "b", "c")
    line.staff()
    line.drain()
    for _ in range(5):
        for key in "abc":
            line.age(key, due_at=100)
        line.sweep()
    assert line.depth() == 3
    assert (*line.standing("a"), line["a"].recoveries) == (State.RECOVERING, "message_lost", 0)


def test_a_long_honest_queue_is_no_stall(line):
    line.submit("busy", "prefetched")
    line.drain()
    line.submit("a", "b")
    line.staff()
    line.claim("busy", holder="pfactory")
    for key in ("prefetched", "a", "b"):
        line.age(key, due_at=10_000, changed_at=10_000)
    line.sweep()
    assert {line[key].state for key in ("prefetched", "a", "b")} == {State.QUEUED}
    assert line.depth() == 2


def test_a_queue_that_no_worker_serves_blocks_by_name(line):
    line.submit("a")
    line.staff("cfactory")
    line.age("a", changed_at=1000)
    line.sweep()
    assert line["a"].state is State.QUEUED
    remember(line, served=1000)
    line.sweep()
    assert line.standing("a") == (State.BLOCKED_ENVIRONMENT, "no_worker")
    assert "-Q pfactory.plan" in line["a"].detail


def test_a_broker_that_stays_down_blocks_by_name(make_line):
    line = make_line(broker_url=f"redis://127.0.0.1:{free_port()}/0", limits={"lease_s": 600})
    line.submit("a")
    line.staff()
    line.sweep()
    line.age("a", changed_at=1000)
    remember(line, served=1000)
    line.sweep()
    assert line.standing("a") == (State.BLOCKED_ENVIRONMENT, "broker_unreachable")


def test_a_cancel_outlives_the_worker_but_waits_for_a_begun_landing(line):
    line.submit("idle", "landing")
    line.advance("landing", until=Stage.MERGE)
    line.claim("idle")
    held = line.claim("landing")
    with line.ledger.write() as db:
        items.amend(db, held, landing_commit="commit")
    for key in ("idle", "landing"):
        line.fleet.cancel(key)
        line.age(key, due_at=21)
    line.sweep()
    assert line["idle"].state is State.CANCELLED
    assert (line["landing"].state, line["landing"].cancel_requested) == (State.RECOVERING, True)


def test_a_landing_slot_is_handed_on_when_given_up_or_overdue(line):
    line.submit("a", "b", "c", repo="/one.git")
    with line.ledger.write() as db:
        assert slots.take(db, line["a"], 1000) and not slots.take(db, line["b"], 1000)
    for key in "abc":
        line.advance(key, until=Stage.MERGE)
    for key in "bc":
        held = line.claim(key)
        with line.ledger.write() as db:
            items.move(db, held, State.WAITING, slots.WAIT_REASON, due_in=1000)
    line.fleet.cancel("a")
    line.sweep()
    assert (line["b"].state, line["c"].state) == (State.QUEUED, State.WAITING)
    with line.ledger.write() as db:
        assert slots.take(db, line["b"], -1)
    line.sweep()
    assert line["c"].state is State.QUEUED


def test_a_live_worker_that_takes_no_message_blocks_by_name(line):
    line.submit("a")
    line.staff()
    line.age("a", changed_at=2000)
    remember(line, served=2000)
    line.sweep()
    assert line.standing("a") == (State.BLOCKED_ENVIRONMENT, "no_worker")
    assert "pfactory is alive, but takes nothing" in line["a"].detail


def test_a_busy_worker_serves_its_queue_however_long_that_is(line):
    line.submit("busy", "a")
    line.staff()
    line.claim("busy", holder="pfactory")
    line.age("a", changed_at=2000)
    remember(line, served=2000)
    line.sweep()
    assert line["a"].state is State.QUEUED
