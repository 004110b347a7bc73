"""What version 0.1.0 stored opens whole, and today's stages carry its items on."""

import contextlib
import json
import sqlite3
import subprocess
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import create_engine, make_url, text

from fleet import Brief, State
from fleet.domain.contract import open_contract
from fleet.domain.document import Stored
from fleet.domain.work import WorkRecord
from fleet.engine.submission import submit
from fleet.ledger import documents, items, search, tables
from fleet.testing import ScriptedAgent, Turn
from tests.support.counter import feature
from tests.support.repos import git
from tests.support.stages import Stages

RELEASE = Path(__file__).with_name("0.1.0")
SIGNING_KEY = "made-up-key-of-the-release-test"
A_CENTURY_S = 100 * 365 * 86400


class Released(Stages):
    """Today's line on a copy of the release's ledger and of the user's repository."""

    def __init__(self, root, database_url):
        self.root, self.repo, address = root, root / "kit.git", make_url(database_url)
        self.recording = RELEASE / address.get_backend_name()
        if address.get_backend_name() == "sqlite":
            with contextlib.closing(sqlite3.connect(address.database)) as db:
                db.executescript(self.recorded("ledger.sql"))
        else:
            with psycopg.connect(database_url) as db:
                db.execute(self.recorded("ledger.sql"))
        git(root, "init", "-q", "--bare", "--template=", "-b", "main", self.repo)
        stream = (self.recording / "remote.fast-export").read_bytes()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=self.repo, input=stream, check=True)
        (root / "home").mkdir()
        (root / "home/signing.key").write_text(SIGNING_KEY)
        self.agent = ScriptedAgent(
            root / "agent", coder=[Turn(write=feature())], fixer=[Turn(write=feature())]
        )
        super().__init__(root / "home", self.agent, database_url=database_url, merge="auto")

    def recorded(self, name):
        return (self.recording / name).read_text("utf-8").replace("@ROOT@", str(self.root))

    def lands(self, key):
        """Drive the item to the base, and return the roles that were called on the way."""
        item = self.drive(key)
        assert item.state == "merged", (item.reason, item.detail)
        assert git(self.repo, "show", f"main:{key}.py") == "ANSWER = 42"
        assert git(self.repo, "rev-parse", "main^{tree}") == self[key].tree
        return [call.role for call in self.agent.calls()]


@pytest.fixture
def line(tmp_path, database_url):
    released = Released(tmp_path, database_url)
    yield released
    released.ledger.close()


def narrowed(today, released):
    """Today's JSON, less the fields that were added since the release."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {name: narrowed(today[name], released[name]) for name in released if name in today}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(narrowed, today, released))
    return today


def test_the_boards_search_finds_every_item(line):
    with line.ledger.read() as db:
        for item in line.fleet.status().items:
            query = search.Query(words=(item.key.upper(), *item.title.upper().split()))
            assert item.id in [each.id for each in search.newest(db, query, State, 50)]
        assert search.newest(db, search.Query(words=("nowhere",)), State, 50) == []


def test_every_item_is_shown_as_the_release_showed_it(line):
    released = [json.loads(row) for row in line.recorded("status.jsonl").splitlines()]
    assert {item["state"] for item in released} == set(State) - {State.CLOSED}
    for item in released:
        del item["last_activity_age_s"], item["quiet"]
        assert narrowed(line.fleet.item(item["key"]).model_dump(mode="json"), item) == item
        assert line.fleet.report(line[item["key"]].wave_id).items[0].key == item["key"]
    assert line.fleet.events("merged")[-1].status == "merged"
    assert "signed a contract" in line.fleet.log("merged")[0]
    assert [health.provider for health in line.fleet.health().providers] == ["scripted"]


def test_every_document_is_read_and_every_contract_verifies(line):
    import fleet.cfactory.stage  # noqa: F401 (the factories define documents too)

    kinds = {k.stored_as: k for k in Stored.__subclasses__() if k.__module__.startswith("fleet.")}
    with line.ledger.read() as db:
        rows = [*db.execute(tables.documents.select()), *db.execute(tables.facts.select())]
    for row in rows:
        kinds[row.kind].model_validate(row.body)
    contracts = [row.body for row in rows if row.kind == "Contract"]
    assert len(contracts) == 9
    for stored in contracts:
        opened = open_contract(stored, SIGNING_KEY.encode())
        assert narrowed(opened.as_json(), stored) == stored


def test_an_unchanged_brief_is_still_the_same_item(line):
    before = line["queued"]
    submit(line.runtime, [Brief(key="queued", title="A new project", text="Do it.")])
    assert line["queued"] == before


def before_the_upgrade(line, *statements):
    engine = create_engine(line.ledger.engine.url)
    with engine.begin() as db:
        for statement in statements:
            db.execute(text(statement))
    engine.dispose()


def test_a_follower_that_was_left_on_a_replaced_revision_follows_the_newest(line):
    before_the_upgrade(
        line,
        "UPDATE items SET latest = false WHERE key = 'blocked'",
        "UPDATE items SET key = 'blocked', revision = 2 WHERE key = 'merged'",
    )
    with line.ledger.read() as db:
        assert items.prerequisites(db, line["skipped"]) == [line["blocked"]]
        assert items.prerequisites(db, line["waiting"]) == [line["building"]]
    line.fleet.retry("skipped")
    assert line["skipped"].state is State.QUEUED


def test_the_branches_that_the_release_pushed_are_known_as_the_items_own(line):
    review = "(SELECT id FROM items WHERE key = 'review')"
    before_the_upgrade(line, f"UPDATE documents SET item_id = {review} WHERE kind = 'Proposal'")
    item, shown = line["review"], line["merged"].commit
    with line.ledger.read() as db:
        assert documents.find(db, item.id, WorkRecord) == WorkRecord(
            branch=item.branch, pushed={item.branch: (item.commit,), "fleet/review": (shown,)}
        )


def test_approve_lands_what_awaited_review(line):
    line.fleet.approve("review")
    assert line.lands("review") == []


def test_an_answer_reaches_the_builder(line):
    line.fleet.answer("asked", "Six times seven")
    assert line.lands("asked") == ["coder"]
    assert "Six times seven" in line.agent.calls()[0].prompt


def test_retry_verifies_finished_work_with_no_agent(line):
    line.fleet.retry("failed")
    assert line.lands("failed") == []


def test_retry_gives_the_stored_handback_to_the_fixer(line):
    line.fleet.retry("looping")
    assert line.lands("looping") == ["fixer"]
    assert line.agent.calls()[0].handback["findings"][0]["criterion_id"] == "AC-1"


def test_retry_resumes_a_blocked_item_and_what_was_skipped_for_it(line):
    line.fleet.retry("blocked")
    assert line.lands("blocked") == []
    assert line["skipped"].state is State.QUEUED


def test_a_build_goes_on_from_its_work_branch_on_the_users_remote(line):
    held = line["building"]
    assert git(line.repo, "rev-parse", held.branch) == held.commit
    tests_only = {name: body for name, body in feature().items() if name.startswith("tests/")}
    line.agent.rescript(coder=[Turn(write=tests_only)])
    line.sweep()
    line.age("building", due_at=A_CENTURY_S)
    line.sweep()
    assert line.standing("building") == ("recovering", "worker_lost")
    assert line.lands("building") == ["coder"]
    assert git(line.repo, "branch", "--list", "fleet/building-*") == ""
    assert line["waiting"].state is State.QUEUED
