"""Each kind of damage is named with a way out, and that way out is then taken."""

import re
import shutil
import sqlite3
import subprocess

import pytest
from sqlalchemy import text

from fleet import Fleet
from fleet.client.state_checks import stored_state
from fleet.domain.lifecycle import Stage
from fleet.ledger.database import LedgerUnavailable
from fleet.testing import ScriptedAgent, Turn
from tests.support.line import Line
from tests.support.repos import git, make_repo
from tests.support.stages import Stages

pytestmark = pytest.mark.peer

CRITERION = {"text": "The answer is 42", "check": "grep -qx 42 answer.txt"}


@pytest.fixture
def agent(tmp_path):
    return ScriptedAgent(tmp_path / "agent", coder=[Turn(write={"answer.txt": "42\n"})])


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", {"README.md": "Kit\n"})


@pytest.fixture
def line(tmp_path, agent, repo):
    line = Stages(tmp_path / "home", agent)
    line.add("one", repo, CRITERION)
    return line


def failed_checks(line):
    checks = stored_state(Fleet(line.fleet.settings))
    return {check.name: check.detail for check in checks if check.status == "failed"}


def run_sql(line, statement):
    with line.ledger.write() as db:
        db.execute(text(statement))


def approved(line):
    line.fleet.approve("one")
    return line.drive("one")


def overwritten(file):
    file.write_bytes(b"not a database " * 999)


def emptied(file):
    file.write_bytes(b"")


def halved(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def gutted(file):
    whole = file.read_bytes()
    file.write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))


def without_a_table(file):
    db = sqlite3.connect(file)
    db.execute(f"DROP TABLE {'items' if file.stem == 'ledger' else 'kombu_message'}")
    db.close()


DAMAGES = [overwritten, emptied, halved, gutted, without_a_table]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_ledger_is_moved_aside_as_told(tmp_path, damage):
    home = tmp_path / "my home"
    line = Line(home)
    line.submit("a")
    line.ledger.close()
    damage(home / "ledger.db")
    with pytest.raises(LedgerUnavailable) as refusal:
        Line(home).fleet.report()
    assert refusal.value.reason == "ledger_damaged"
    subprocess.run(re.search("`(mv .*)`", failed_checks(line)["ledger"])[1], shell=True, check=True)
    line = Line(home)
    line.submit("a")
    line.advance("a")
    assert (line["a"].state, failed_checks(line)) == ("merged", {})


def test_the_commands_name_a_damaged_ledger(site):
    site.fleet.health()
    overwritten(site.home / "ledger.db")
    (site.home / "ledger.db-wal").unlink(missing_ok=True)
    assert site.json("report", status=1)["error"]["reason"] == "ledger_damaged"
    assert "move it aside" in str(site.json("doctor", status=1)["checks"])


def test_a_postgresql_ledger_that_lost_a_table_is_named(tmp_path, postgres):
    line = Line(tmp_path, database_url=postgres.new_database())
    run_sql(line, "DROP TABLE items CASCADE")
    assert "new, empty database" in failed_checks(line)["ledger"]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_broker_file_is_replaced_and_its_messages_are_sent_again(tmp_path, damage):
    line = Line(tmp_path)
    line.submit("a")
    damage(tmp_path / "broker.db")
    if damage not in (emptied, without_a_table):
        assert "No work is lost" in failed_checks(line)["broker"]
    line.staff()
    line.age("a", due_at=100)
    line.sweep()
    assert (len(line.drain()), failed_checks(line)) == (1, {})


@pytest.mark.parametrize("damaged", ["{", "{}", "[]", "null", '{"tree": "tree", "notes": 7}'])
def test_a_damaged_verdict_is_never_reported_as_delivered(tmp_path, damaged):
    line = Line(tmp_path)
    line.submit("a")
    line.advance("a")
    run_sql(line, f"UPDATE verifications SET verdict = '{damaged.replace(':', chr(92) + ':')}'")
    report = line.fleet.report().run_report
    assert (report.terminal_status, report.completed) == ("human_required", ())
    assert "fleet verify" in report.human_actions_needed[0].action
    assert "fleet verify" in failed_checks(line)["item a"]


def test_approve_verifies_again_after_a_verdict_was_damaged(line, agent):
    line.drive("one")
    run_sql(line, "UPDATE verifications SET verdict = 'rubbish'")
    assert "`fleet approve one`" in failed_checks(line)["item one"]
    item = approved(line)
    assert (item.state, item.damage, line.verifications("one")) == ("merged", None, 2)
    assert len(agent.calls()) == 1


def test_damaged_facts_and_reports_are_worked_out_again(tmp_path):
    line = Line(tmp_path)
    line.submit("a")
    line.advance("a")
    line.sweep()
    run_sql(line, "UPDATE facts SET body = 'rubbish'")
    run_sql(line, "UPDATE waves SET report = 'rubbish'")
    line.sweep()
    assert not line.fleet.health().sweep_overdue
    assert line.fleet.report().run_report.terminal_status == "final_review"


def test_a_damaged_brief_is_replaced_by_an_edited_one(line, repo):
    run_sql(line, "UPDATE documents SET body = 'rubbish'")
    assert line.drive("one").reason == "record_damaged"
    line.add("one", repo, CRITERION, text="Again.")
    assert line.drive("one").state == "final_review"


@pytest.mark.parametrize("restored", [True, False])
def test_retry_goes_on_after_the_signing_key_was_lost(line, restored):
    line.drive("one", until=Stage.VERIFY)
    key = line.fleet.settings.key_file
    secret = key.read_text()
    key.unlink()
    assert "`fleet retry KEY`" in failed_checks(line)["signing key"]
    assert not key.exists()
    assert line.drive("one").reason == "bad_signature"
    if restored:
        key.write_text(secret)
    line.fleet.retry("one")
    assert line["one"].stage is (Stage.VERIFY if restored else Stage.PLAN)
    assert (line.drive("one").state, failed_checks(line)) == ("final_review", {})


def test_a_request_for_changes_outlasts_a_lost_signing_key(line, agent):
    line.drive("one")
    line.fleet.settings.key_file.unlink()
    line.fleet.revise("one", "Say why.")
    assert line.drive("one").reason == "bad_signature"
    line.fleet.retry("one")
    assert line.drive("one").reason == "awaiting_review"
    assert "Say why." in agent.calls()[-1].prompt


def test_an_empty_signing_key_signs_nothing(line):
    line.fleet.settings.key_file.touch()
    assert line.drive("one").reason == "signing_key_unusable"
    assert "delete it" in failed_checks(line)["signing key"]
    line.fleet.settings.key_file.unlink()
    line.fleet.retry("one")
    assert line.drive("one", until=Stage.BUILD).state == "queued"


def test_a_lost_repository_of_the_fleets_own_is_built_again(tmp_path, agent):
    line = Stages(tmp_path / "home", agent)
    line.add("new", None, CRITERION)
    shutil.rmtree(line.drive("new").repo)
    assert line.fleet.report().run_report.terminal_status == "human_required"
    assert "submit the same brief again" in failed_checks(line)["item new"]
    line.add("new", None, CRITERION)
    assert git(line.drive("new").repo, "show", "main:answer.txt") == "42"
    assert failed_checks(line) == {}


@pytest.mark.parametrize("until", [Stage.VERIFY, None])
def test_a_users_lost_repository_is_put_back_from_a_clone(line, agent, repo, tmp_path, until):
    git(tmp_path, "clone", "-q", "--bare", repo, "copy.git")
    line.drive("one", until=until)
    shutil.rmtree(repo)
    line.drive("one")
    line.age("one", due_at=100, waited_s=-100)
    line.sweep()
    step = {"blocked_environment": "retry", "final_review": "approve"}[line.drive("one").state]
    assert f"`fleet {step} one`" in failed_checks(line)["item one"]
    assert line.fleet.report().run_report.terminal_status == "human_required"
    shutil.move(tmp_path / "copy.git", repo)
    if step == "retry":
        line.fleet.retry("one")
        line.drive("one")
    assert (approved(line).state, len(agent.calls())) == ("merged", 1)


@pytest.mark.parametrize("name", ["what?now", "a%20b", "x#y z"])
@pytest.mark.sample("what?now")
def test_no_character_of_the_homes_path_moves_its_files(tmp_path, agent, name):
    line = Stages(tmp_path / "homes" / name, agent)
    line.add("new", None, CRITERION)
    assert (line.depth(), line.drive("new").state) == (1, "merged")
    [home] = (tmp_path / "homes").iterdir()
    assert {"ledger.db", "broker.db", "artifacts"} <= {file.name for file in home.iterdir()}


def test_two_fleets_on_one_redis_see_only_their_own_messages(tmp_path, redis_server):
    ours, theirs = (Line(tmp_path / name, broker_url=redis_server.url) for name in "ab")
    ours.submit("a")
    assert (theirs.depth(), theirs.drain()) == (0, [])
    other_machine = Line(
        tmp_path / "c",
        broker_url=redis_server.url,
        database_url=f"sqlite:///{tmp_path}/a/./ledger.db",
    )
    assert len(other_machine.drain()) == 1
