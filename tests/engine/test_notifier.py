from sqlalchemy import update

from fleet.cfactory.notifier import Notifier
from fleet.cfactory.retention import prune
from fleet.domain.lifecycle import State
from fleet.engine.job import StageResult
from fleet.ledger import tables
from fleet.ledger.artifacts import Artifacts
from tests.support.servers import free_port


def block(job):
    return StageResult(State.BLOCKED_ENVIRONMENT, "missing_tool", "Install go.")


def test_a_redelivered_event_keeps_its_id(make_line, receiver):
    line = make_line(webhook_url=f"http://{receiver.address}/events")
    line.submit("a")
    line.work("a")
    notifier = Notifier(line.runtime)
    [channel] = notifier.urls
    receiver.status = 503
    notifier.deliver(channel)
    receiver.status = 200
    with line.ledger.write() as db:
        db.execute(update(tables.outgoing).values(due_at=0))
    notifier.deliver(channel)
    notifier.deliver(channel)
    first, second = receiver.bodies
    assert first == second == line.fleet.events("a")[0].as_json()


def test_only_what_was_sent_is_reported_and_once_a_cause(make_line, receiver):
    urls = [f"json://{receiver.address}/", f"json://user:secret@127.0.0.1:{free_port()}/"]
    line = make_line(notify_urls=urls)
    line.submit("a")

    def noisy(job):
        for _ in range(3):
            job.accounts.notify("provider_down", "It is down.")
        return block(job)

    line.work("a", noisy)
    notifier = Notifier(line.runtime)
    alive, _ = notifier.urls
    for channel in notifier.urls:
        notifier.deliver(channel)
    assert [body["message"] for body in receiver.bodies] == ["It is down.", "Install go."]
    report = line.fleet.report().run_report
    assert [n.channel for n in report.notifications_sent] == ["log", alive] * 2
    assert "secret" not in report.model_dump_json()


def test_old_evidence_goes_unless_a_person_still_needs_it(line):
    line.submit("old", "waits", "new")
    line.advance("old")
    line.advance("new")
    line.work("waits", block)
    settings = line.fleet.settings
    for key in ("old", "waits", "new"):
        Artifacts(settings, line[key].artifact_prefix).put_text("verdict.json", "{}")
    for key in ("old", "waits"):
        line.age(key, changed_at=31 * 86400)
    with line.ledger.write() as db:
        db.execute(update(tables.logs).values(at=0))
    prune(line.runtime)
    kept = {path.parts[-3] for path in (settings.home / "artifacts").rglob("verdict.json")}
    assert kept == {key for key in ("old", "waits", "new") if line.fleet.log(key)[0]}
    assert kept == {"waits", "new"}
