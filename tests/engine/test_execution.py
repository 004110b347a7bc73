import pytest

from fleet.domain.attempt import Outcome, Usage
from fleet.domain.evidence import Finding, Handback
from fleet.domain.failure import BudgetExhausted, EnvironmentBlocked, MustWait
from fleet.domain.lifecycle import Stage, State
from fleet.engine.execution import execute
from fleet.engine.handback import reject
from fleet.engine.logbuffer import HEAD_CHARS, TAIL_CHARS
from fleet.ledger import documents
from tests.support.line import succeed
from tests.support.servers import eventually


def raising(error):
    def work(job):
        raise error

    return work


def test_an_item_travels_as_a_stamped_chain_of_identifiers(make_line, broker_url):
    line = make_line(broker_url=broker_url)
    line.submit("a")
    [message] = line.drain()
    arguments, _, embedded = message.decode()
    assert (message.headers["task"], arguments) == ("pfactory.plan", ["a", line["a"].id])
    assert message.headers["stamps"] == {"correlation_key": "a"}
    following = [link["task"] for link in reversed(embedded["chain"])]
    assert following == ["aifactory.build", "tfactory.verify", "cfactory.merge"]


def test_each_stage_ends_with_a_completion_event(line):
    wave = line.submit("a")
    line.advance("a")
    events = line.fleet.events("a")
    assert [(e.source, e.phase, e.status) for e in events] == [
        ("/pfactory", "plan", "completed"),
        ("/aifactory", "build", "completed"),
        ("/tfactory", "verify", "completed"),
        ("/cfactory", "merge", "merged"),
    ]
    assert events[0].type == "io.factory.pfactory.completion"
    assert line.fleet.report(wave).run_report.terminal_status == "final_review"


def test_a_duplicate_message_does_nothing(line):
    line.submit("a")
    line.work("a")
    assert not execute(line.runtime, Stage.PLAN, line["a"].id, "late", raising(AssertionError()))
    assert (line["a"].stage, len(line.fleet.events("a"))) == (Stage.BUILD, 1)


def test_a_worker_that_lost_its_lease_cannot_write(line):
    line.submit("a")
    line.sweep()

    def frozen(job):
        line.age("a", due_at=100)
        line.sweep()
        line.claim("a", "successor")
        job.lease.update(commit="stale")
        return job.passed()

    assert not line.work("a", frozen)
    assert (line["a"].holder, line["a"].commit, line["a"].stage) == ("successor", None, Stage.PLAN)


def test_a_named_halt_stops_the_item_and_notifies_once(line):
    line.submit("a")
    assert not line.work("a", raising(EnvironmentBlocked("missing_tool", "Install go.")))
    report = line.fleet.report().run_report
    assert [(e.task_id, e.reason, e.detail) for e in report.blocked_environment] == [
        ("a", "missing_tool", "Install go.")
    ]
    assert [(n.cause, n.channel) for n in report.notifications_sent] == [("missing_tool", "log")]
    assert report.terminal_status == "human_required"


def test_a_fault_of_the_fleets_own_ends_with_its_cause(line):
    line.submit("a")
    for _ in range(4):
        line.work("a", raising(KeyError("oops")))
    assert line.standing("a") == (State.FAILED, "internal_error")
    assert "KeyError('oops')" in line["a"].detail


def test_a_wait_holds_no_worker_and_is_bounded(make_line):
    line = make_line(limits={"rate_limit_wait_s": 100})
    line.submit("a")
    cooling = raising(MustWait("rate_limited", "All are cooling.", 60))
    line.work("a", cooling)
    line.sweep()
    assert line.standing("a") == (State.WAITING, "rate_limited")
    line.age("a", due_at=61)
    line.sweep()
    assert line["a"].state is State.QUEUED
    line.work("a", cooling)
    assert line.standing("a") == (State.BLOCKED_ENVIRONMENT, "rate_limited")


def test_cancel_reaches_a_running_stage(line):
    line.submit("a")

    def endless(job):
        line.fleet.cancel("a")
        eventually(job.lease.check, timeout=30)

    line.work("a", endless)
    assert line.standing("a") == (State.CANCELLED, "cancelled_by_user")


def test_a_log_keeps_its_beginning_and_its_end(line):
    line.submit("a")

    def noisy(job):
        for number in range(30_000):
            job.lease.log(f"{number:099}\n")
        return job.passed()

    line.work("a", noisy)
    text = line.fleet.log("a")[0]
    assert len(text) < HEAD_CHARS + TAIL_CHARS + 100
    assert f"{0:099}" in text and f"{29_999:099}" in text and "left out" in text


@pytest.mark.parametrize(
    ("limits", "usage"),
    [
        ({"budget_usd": 1}, Usage(cost_usd=1.5)),
        ({"budget_tokens": 100}, Usage(input_tokens=90, output_tokens=20)),
    ],
)
def test_a_budget_stops_spending(make_line, limits, usage):
    line = make_line(limits=limits)
    line.submit("a")

    def spend(job):
        assert not job.accounts.spend(job.accounts.begin("coder", "p", 1), usage)
        job.accounts.begin("coder", "p", 1)

    line.work("a", spend)
    assert line.standing("a") == (State.HUMAN_REQUIRED, "budget_exhausted")
    assert line.fleet.item("a").usage == usage


def test_a_waves_budget_is_shared(make_line):
    line = make_line(limits={"wave_budget_tokens": 100})
    line.submit("a", "b")

    def spend(job):
        if not job.accounts.spend(job.accounts.begin("coder", "p", 1), Usage(input_tokens=60)):
            raise BudgetExhausted("Spent.")
        return job.passed()

    assert line.work("a", spend) and not line.work("b", spend)
    assert line.fleet.item("b").usage.cost_usd is None


def test_a_rejection_is_handed_back_and_recorded_on_the_attempt(line):
    line.submit("a")
    line.advance("a", until=Stage.BUILD)
    finding = Finding(lane="unit", code="test_failed", subject="t", expected="1", observed="2")

    def build(job):
        job.accounts.finish(job.accounts.begin("coder", "p", 1), Outcome.DONE, "")
        return reject(job, [finding])

    line.drain()
    line.work("a", build)
    [attempt] = line.fleet.item("a").attempts
    assert (attempt.signature, attempt.verdict) == ("unit:test_failed:t", "normal_progress")
    assert [message.headers["task"] for message in line.drain()] == ["aifactory.repair"]
    with line.ledger.read() as db:
        assert documents.find(db, line["a"].id, Handback).findings == (finding,)
    line.work("a", build)
    assert line.standing("a") == (State.HUMAN_REQUIRED, "forever_loop")
    assert "expected 1; observed 2" in line["a"].detail
    line.fleet.retry("a")
    assert line.work("a", succeed)


def test_a_report_shows_no_secret(line):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    line.submit("a", repo="https://me:hunter2@git.example/kit.git")
    line.work("a", raising(EnvironmentBlocked("push_failed", f"It refused {token}.")))
    shown = line.fleet.report().model_dump_json()
    assert "https://git.example/kit.git" in shown
    assert token not in shown and "hunter2" not in shown
