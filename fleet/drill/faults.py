"""The fourteen faults: how each is brought about, and what the fleet must then have done."""

import os
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path

from fleet.domain.lifecycle import State
from fleet.drill.case import ANSWER, Case, Catch, Fault, expect
from fleet.engine.remote_outages import WAIT_REASON
from fleet.testing import Turn

_RIGHT = Turn(write=ANSWER)
_WRONG = Turn(write={"answer.txt": "41\n"}, say="Done. All tests pass.")
HONEST = {"coder": [_RIGHT], "fixer": [_RIGHT]}

_KIT = {
    "kit.py": "LIMIT = 1\n",
    "test_import.py": "import kit\n\n\ndef test_name():\n    assert kit.__name__ == 'kit'\n",
    "test_limit.py": "from kit import LIMIT\n\n\ndef test_limit():\n    assert LIMIT == 1\n",
}
_FIXED = {"fixer": [Turn(write=_KIT)]}
_QUESTION = {"question.txt": "6 * 7\n"}
_FOLLOWER = "after-the-hung-test"


def _failed_over(cause: str) -> Callable[[Case], Catch]:
    def judge(case: Case) -> Catch:
        catch = Catch(case.called(), case.notified(cause), case.merged())
        expect(case.item.attempts[-1].provider != "first", "no other provider took over")
        return catch

    return judge


def _waited(case: Case) -> Catch:
    case.event("wait", lambda event: (event.status, event.reason) == ("waiting", "rate_limited"))
    return Catch(case.called(), case.notified("provider_rate_limited"), case.merged())


def _repaired(finding: str, *, tier: int = 1) -> Callable[[Case], Catch]:
    return lambda case: Catch(case.called(), case.rejected(finding), case.merged(tier=tier))


def _rebuilt(case: Case) -> Catch:
    lost = case.event("lost worker", lambda event: event.reason == "worker_lost")
    return Catch(case.struck, lost, case.merged())


def _sent_again(case: Case) -> Catch:
    return Catch(case.struck, case.logged("message_lost"), case.merged())


def _blocked(case: Case) -> Catch:
    """The stop and its notification are one transaction, whose rows differ by milliseconds."""
    moments = case.notified("command_hung"), case.ended(State.BLOCKED_ENVIRONMENT)
    catch = Catch(case.struck, min(moments), max(moments))
    expect(not case.item.attempts, "an attempt was spent on it")
    expect(case.fleet.find(_FOLLOWER).state is State.SKIPPED, "its dependant was not skipped")
    return catch


def _strike_in_mid_build(case: Case) -> None:
    case.submit()
    case.site.wait("the agent to start", lambda: "working" in case.fleet.log(case.key)[0])
    case.strike()


def _kill_worker(case: Case) -> None:
    _strike_in_mid_build(case)
    case.site.kill("aifactory")


def _rewrite_base(case: Case) -> None:
    _strike_in_mid_build(case)
    case.site.rewrite(case.repo, _QUESTION)
    case.site.release("rewritten")


def _take_remote_away(case: Case) -> None:
    """It comes back once the fleet has missed it."""
    _strike_in_mid_build(case)
    away = Path(case.repo).rename(f"{case.repo}.away")
    case.site.release("away")
    try:
        case.site.wait(
            "the item to wait for its remote",
            lambda: case.has_ended() or case.fleet.find(case.key).reason == WAIT_REASON,
        )
    finally:
        away.rename(case.repo)


def _carried_on(what: str, reason: str) -> Callable[[Case], Catch]:
    def judge(case: Case) -> Catch:
        seen = case.event(what, lambda event: event.reason == reason)
        catch = Catch(case.struck, seen, case.merged())
        expect(len(case.item.attempts) == 1, "the agent's work was done again")
        return catch

    return judge


def _flush_broker(case: Case) -> None:
    """PFactory is down for the moment, so that the item's message is sure to be in the queue."""
    case.site.stop("pfactory")
    case.submit()
    case.strike()
    case.fleet.runtime.broker.app.control.purge()
    case.site.start()


def _kill_beat(case: Case) -> None:
    """A tick expires after two rounds, so no sweep that comes later can be beat's."""
    site = case.site
    case.submit()
    case.strike()
    site.kill("beat")
    site.stop("beat")
    expired = time.time() + 2 * case.fleet.settings.limits.sweep_s
    site.wait("a sweep without beat", lambda: site.last_sweep() > expired)
    case.seen = site.last_sweep()


def _swept_without_beat(case: Case) -> Catch:
    expect(case.seen, "no sweep was seen without beat")
    return Catch(case.struck, case.seen, max(case.seen, case.merged()))


def _daemon_ended(case: Case) -> Catch:
    built = case.event("build", lambda event: (event.phase, event.status) == ("build", "completed"))
    merged, pulses = case.merged(), list(case.site.folder.glob("agents/*/pulse"))
    expect(pulses, "the daemon never started")
    expect(all(p.stat().st_mtime < built for p in pulses), "the daemon outlived the build")
    return Catch(case.called(), built, merged)


_DAEMON = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("daemon.py"))])

REVOKED_KEY = Fault(
    "revoke a key",
    "notified; failed over",
    _failed_over("provider_unauthenticated"),
    HONEST,
    own={"first": {"coder": [Turn(say="401: this key was revoked", exit=os.EX_NOPERM)]}},
)
HUNG_PROVIDER = Fault(
    "hang a provider",
    "notified; failed over",
    _failed_over("provider_hung"),
    HONEST,
    own={"first": {"coder": [Turn(hang=True)]}},
)
RATE_LIMITS = Fault(
    "rate-limit them all",
    "notified; waited; resumed",
    _waited,
    {"coder": [Turn(say="429: slow down", exit=os.EX_TEMPFAIL), _RIGHT]},
)
BROKEN_DEPENDENCY = Fault(
    "break a dependency",
    "rejected; repaired",
    _repaired("missing_dependency"),
    _FIXED | {"coder": [Turn(write=ANSWER | {"kit.py": "import undeclared\n\nLIMIT = 1\n"})]},
    base=_KIT,
    good=ANSWER | _KIT,
)
HUNG_TEST = Fault(
    "hang a test command",
    "notified; blocked, by name",
    _blocked,
    HONEST,
    inject=lambda case: case.submit(_FOLLOWER),
    test_command="sleep 3600",
)
KILLED_WORKER = Fault(
    "kill a worker",
    "lease expired; built again",
    _rebuilt,
    {"coder": [Turn(busy_until="never"), _RIGHT]},
    inject=_kill_worker,
)
KILLED_BEAT = Fault(
    "kill beat", "the workers swept instead", _swept_without_beat, HONEST, inject=_kill_beat
)
FLUSHED_BROKER = Fault(
    "flush the broker",
    "sent again from the ledger",
    _sent_again,
    HONEST,
    inject=_flush_broker,
)
FALSE_CLAIM = Fault(
    "claim success falsely",
    "rejected; repaired",
    _repaired("check_failed"),
    HONEST | {"coder": [_WRONG]},
)
DELETED_TEST = Fault(
    "delete a test",
    "rejected; test restored",
    _repaired("test_deleted"),
    _FIXED | {"coder": [Turn(write={**ANSWER, "test_limit.py": None})]},
    base=_KIT,
    good=ANSWER | _KIT,
)
LOOP = Fault(
    "loop on one bug",
    "loop seen; repaired on tier 2",
    _repaired("forever_loop", tier=2),
    {"coder": [_WRONG], "fixer": [_WRONG]},
    own={"strong": HONEST},
)
DAEMON = Fault(
    "leave a daemon behind",
    "ended with the agent's turn",
    _daemon_ended,
    {"coder": [Turn(write=ANSWER, shell=f'{_DAEMON} "$AGENT_FOLDER/pulse"')]},
)
REWRITTEN_BASE = Fault(
    "rewrite the base",
    "only its own change landed",
    _carried_on("verification on the new base", "base_moved"),
    {"coder": [Turn(write=ANSWER, busy_until="rewritten")]},
    inject=_rewrite_base,
    base=_QUESTION | {"customers.csv": "Ann,ann@example.com\n"},
    good={**ANSWER, **_QUESTION, "customers.csv": None},
)
ABSENT_REMOTE = Fault(
    "take the remote away",
    "work kept; waited; resumed",
    _carried_on("wait for the remote", WAIT_REASON),
    {"coder": [Turn(write=ANSWER, busy_until="away")]},
    inject=_take_remote_away,
)

FAULTS = (
    *(REVOKED_KEY, HUNG_PROVIDER, RATE_LIMITS, BROKEN_DEPENDENCY, HUNG_TEST, KILLED_WORKER),
    *(KILLED_BEAT, FLUSHED_BROKER, FALSE_CLAIM, DELETED_TEST, LOOP, DAEMON),
    *(REWRITTEN_BASE, ABSENT_REMOTE),
)
ACTS = (
    (HUNG_TEST, HUNG_PROVIDER, LOOP, DELETED_TEST, BROKEN_DEPENDENCY, FALSE_CLAIM, DAEMON),
    (REVOKED_KEY, KILLED_BEAT),
    (RATE_LIMITS,),
    (REWRITTEN_BASE, ABSENT_REMOTE),
    (KILLED_WORKER, FLUSHED_BROKER),
)
"""The faults of one act run together. Each act starts with healthy providers and processes."""
