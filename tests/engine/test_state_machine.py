"""Claims, leases, finishes, cancels and sweeps in any order, on the real ledger."""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from fleet.domain.lifecycle import ACTIVE, CLAIMABLE, DELIVERED, STOPPED, Stage, State
from fleet.engine.execution import _finish
from fleet.engine.job import Job, StageResult
from fleet.engine.lease import SHUTDOWN, Lease
from fleet.engine.steering import NotNow
from fleet.engine.transitions import MAX_RECOVERIES
from fleet.ledger import items
from tests.support.line import succeed

LEASE_S = 1000
ANY = st.integers(0, 11)
ENDINGS = {
    "passed": succeed,
    "crashed": lambda job: StageResult(State.RECOVERING, "internal_error", "A bug."),
    "stopped": lambda job: StageResult(State.RECOVERING, SHUTDOWN, "Stopped."),
    "blocked": lambda job: StageResult(State.BLOCKED_ENVIRONMENT, "missing_tool", "Install it."),
    "waiting": lambda job: StageResult(
        State.WAITING, "rate_limited", "Wait.", changes={"due_in": 0}
    ),
}
_rounds = itertools.count()


class Engine(RuleBasedStateMachine):
    """The model is which lease holds each item, and whether its time has run out."""

    def __init__(self, line):
        super().__init__()
        self.line, self.keys = line, []
        self.leases, self.holder, self.expired = [], {}, set()
        self.merged, self.cancelled = set(), set()

    @initialize(stages=st.integers(0, 3))
    def submit(self, stages):
        number = next(_rounds)
        first, second, _ = self.keys = [f"{name}{number}" for name in "abc"]
        self.line.submit(first, second, f"c{number}<{first}")
        for _ in range(stages):
            self.line.work(first)

    @rule(which=ANY, stale=st.sampled_from([None, None, None, *Stage]))
    def deliver_a_message(self, which, stale):
        item = self.line[self.keys[which % 3]]
        stage = stale or item.stage
        with self.line.ledger.write() as db:
            held = items.claim(db, item.id, stage, "worker", LEASE_S, 10 * LEASE_S)
        assert bool(held) == (item.state in CLAIMABLE and stage is item.stage)
        if held:
            assert item.key not in self.holder
            self.holder[item.key] = held
            self.leases.insert(0, held)

    @precondition(lambda self: self.leases)
    @rule(which=ANY)
    def renew(self, which):
        def write(held):
            with self.line.ledger.write() as db:
                items.renew(db, held, LEASE_S, 0)

        if key := self._as_holder(which, write):
            self.expired.discard(key)

    @precondition(lambda self: self.leases)
    @rule(which=ANY, ending=st.sampled_from(["passed", "passed", *ENDINGS]))
    def finish(self, which, ending):
        def write(held):
            runtime = self.line.runtime
            job = Job(Lease(runtime, held, LEASE_S), runtime.settings)
            _finish(runtime, job, ENDINGS[ending](job))

        if key := self._as_holder(which, write):
            self._release(key)

    @precondition(lambda self: self.holder)
    @rule(which=ANY, swept=st.booleans())
    def let_a_lease_run_out(self, which, swept):
        key = list(self.holder)[which % len(self.holder)]
        self.line.age(key, due_at=2 * LEASE_S)
        self.expired.add(key)
        if swept:
            self.sweep()

    @rule()
    def sweep(self):
        self.line.sweep()
        for key in list(self.expired):
            assert self.line[key].state in (State.RECOVERING, State.FAILED, State.CANCELLED)
            self._release(key)
        settled = [self.line[key] for key in self.keys]
        assert all(item.reason != "rate_limited" for item in settled)
        self.line.sweep()
        assert [self.line[key] for key in self.keys] == settled

    @rule(which=ANY)
    def cancel(self, which):
        key = self.keys[which % 3]
        if self.line[key].state in (State.MERGED, State.CANCELLED):
            with pytest.raises(NotNow):
                self.line.fleet.cancel(key)
        else:
            self.line.fleet.cancel(key)
            self.cancelled.add(key)

    @rule(which=ANY)
    def retry(self, which):
        key = self.keys[which % 3]
        follows_stopped = key == self.keys[2] and self.line[self.keys[0]].state in STOPPED
        if self.line[key].state in STOPPED and not follows_stopped:
            self.line.fleet.retry(key)
            self.cancelled.discard(key)
        else:
            with pytest.raises(NotNow):
                self.line.fleet.retry(key)

    @invariant()
    def the_ledger_agrees(self):
        found = [self.line[key] for key in self.keys]
        for item in found:
            held = self.holder.get(item.key)
            assert item.lease_token == (held and held.lease_token)
            assert item.recoveries <= MAX_RECOVERIES
            assert item.state is State.MERGED or item.key not in self.merged
            if item.state is State.MERGED:
                self.merged.add(item.key)
            if item.key in self.cancelled:
                assert item.state in (State.RUNNING, State.CANCELLED, State.MERGED)
        if found and found[0].state not in DELIVERED:
            assert found[2].state in (State.WAITING, State.SKIPPED, State.CANCELLED)

    def teardown(self):
        """With every holder dead and every message lost, all work still comes to a named end."""
        while live := [key for key in self.keys if self.line[key].state in ACTIVE]:
            before = [self.line[key] for key in live]
            self.line.drain()
            for key in live:
                self.line.age(key, due_at=2 * LEASE_S)
            self.line.sweep()
            for message in self.line.drain():
                self.line.advance(message.payload[0][0])
            assert [self.line[key].changed_at for key in live] != [i.changed_at for i in before]
        for key in self.keys:
            merges = sum(event.status == "merged" for event in self.line.fleet.events(key))
            assert merges == (self.line[key].state is State.MERGED)

    def _as_holder(self, which, write):
        """Write under one of the newest leases. Returns the key if that lease still held."""
        held = self.leases[which % min(len(self.leases), 3)]
        if self.holder.get(held.key) is held:
            write(held)
            return held.key
        before = self.line[held.key]
        with pytest.raises(items.LeaseLost):
            write(held)
        assert self.line[held.key] == before
        return None

    def _release(self, key):
        del self.holder[key]
        self.expired.discard(key)


def test_one_holder_one_merge_and_no_stall_in_any_order(make_line, database_url):
    line = make_line(limits={"lease_s": LEASE_S, "stall_s": LEASE_S, "sweep_s": LEASE_S})
    line.staff()
    line.sweep()
    effort = settings(
        max_examples=20 if database_url.startswith("sqlite") else 10,
        stateful_step_count=40,
        phases=[Phase.generate],
        suppress_health_check=HealthCheck,
    )
    run_state_machine_as_test(lambda: Engine(line), settings=effort)
