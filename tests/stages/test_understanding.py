"""What the planner and the base say before a builder is paid."""

from types import SimpleNamespace

import pytest

from fleet import Brief
from fleet.client.standalone import replay
from fleet.engine.submission import submit
from fleet.testing import ScriptedAgent, Turn
from tests.support.counter import BASE, criterion, feature
from tests.support.repos import make_repo
from tests.support.stages import Stages

pytestmark = pytest.mark.peer

HOLDS = {"text": "The limit is 1", "check": 'python -c "import shared; assert shared.LIMIT == 1"'}
BUILDS = [Turn(write=feature(name="one"))]
PNG = b"\x89PNG\r\n\x1a\n pixels"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE)


@pytest.fixture
def staffed(tmp_path):
    def make(**script):
        agent = ScriptedAgent(tmp_path / "agent", **script)
        return Stages(tmp_path / "home", agent, merge="auto"), agent

    return make


def plans(**plan):
    return [Turn(outbox={"plan.json": plan})]


def roles(item):
    return [attempt.role for attempt in item.attempts]


def test_what_the_base_does_already_is_closed_and_a_retry_builds_it(staffed, repo):
    line, agent = staffed(planner=plans(nothing_to_do="It is set."), coder=BUILDS)
    line.add("one", repo, HOLDS, text="Set the limit to 1.")
    line.add("next", repo, criterion("next"), after="one")
    item = line.drive("one")
    assert (item.state, item.reason, roles(item)) == ("closed", "already_done", ["planner"])
    assert item.succeeded and not item.delivered
    assert "It is set." in item.detail and "AC-1 passed" in item.detail
    assert "Already installed" in agent.calls("planner")[0].prompt
    assert line["next"].state == "queued"
    line.fleet.retry("one")
    line.step("one")
    assert line["one"].stage == "build"


def test_a_testers_question_goes_to_the_planner_once_and_then_to_a_person(staffed, repo):
    asks = [Turn(outbox={"question.txt": "Is 2 really odd?"})]
    line, agent = staffed(planner=plans(kind="fix", criteria=["2 is odd"]), tester=asks)
    line.add("one", repo, text="Parity is wrong.")
    item = line.drive("one")
    assert (item.state, roles(item)) == ("human_required", ["planner", "tester"] * 2)
    first, second = (call.prompt for call in agent.calls("planner"))
    assert "Is 2 really odd?" not in first
    assert "Is 2 really odd?" in second and "AC-1: 2 is odd" in second


def test_the_planner_can_read_other_briefs_whole(staffed, repo):
    reads = Turn(shell='cp "$FLEET_OUTBOX/other-work.md" "$AGENT_FOLDER"', outbox={"plan.json": {}})
    line, agent = staffed(planner=[reads])
    line.add("one", repo, criterion("one"))
    line.add("long", repo, criterion("long"), text="Many words. " * 100 + "The point.")
    line.step("one")
    assert "The point." not in agent.calls("planner")[0].prompt
    assert "The point." in (agent.folder / "other-work.md").read_text()


def test_a_planners_word_closes_nothing_and_the_builder_sees_its_reasoning(staffed, repo):
    plan = plans(nothing_to_do="It is there.", kind="fix", reason="See shared.py, line 1.")
    line, agent = staffed(planner=plan, coder=BUILDS)
    line.add("one", repo, criterion("one"), text="Add the answer.")
    item = line.drive("one", until="build")
    assert (item.state, item.kind) == ("queued", "fix")
    line.step("one")
    prompt = agent.calls("coder")[0].prompt
    assert "See shared.py, line 1." in prompt and "AC-1 failed" in prompt
    assert "from one import" not in prompt


@pytest.mark.parametrize(
    ("asked", "ending"),
    [
        (HOLDS, ("closed", "already_done")),
        (criterion("one"), ("queued", "handback")),
        ({"text": "It works", "check": "true"}, ("queued", "handback")),
    ],
    ids=["true", "false", "vacuous"],
)
def test_a_builder_can_say_that_there_is_nothing_to_do(staffed, repo, asked, ending):
    line, _ = staffed(coder=[Turn(outbox={"nothing_to_do.txt": "Done before."})], fixer=BUILDS)
    line.add("one", repo, asked)
    item = line.drive("one", until="repair")
    assert (item.state, item.reason) == ending


def test_a_testers_test_that_passes_on_the_base_closes_a_brief_of_prose(staffed, repo):
    test = {"criterion": "AC-1", "behaviour": "new", "input": "LIMIT", "expected": "1"}
    tester = [Turn(outbox={"acceptance.json": {"tests": [test | {"command": HOLDS["check"]}]}})]
    line, _ = staffed(planner=plans(nothing_to_do="It is set."), tester=tester, coder=BUILDS)
    line.add("one", repo, text="The limit in shared.py must be exactly 1.")
    item = line.drive("one")
    assert (item.state, roles(item)) == ("closed", ["planner", "tester"])


def test_no_builder_is_paid_for_a_fault_that_does_not_show(staffed, repo):
    line, _ = staffed(coder=BUILDS)
    line.add("one", repo, HOLDS, kind="fix")
    item = line.drive("one")
    assert (item.state, roles(item)) == ("human_required", [])
    assert "does not show on the base" in item.detail
    line.fleet.retry("one")
    assert (line["one"].state, line["one"].stage) == ("queued", "build")


def test_a_duplicate_is_closed_only_once_its_original_is_delivered(staffed, repo):
    claims = {"planner": plans(duplicate_of="one", criteria=["It answers"])}
    line, agent = staffed(coder=BUILDS, by_key={"twin": claims, "other": claims})
    line.add("one", repo, criterion("one"))
    line.add("twin", repo, criterion("one"), text="We need the answer.")
    line.add("other", repo, criterion("other"), text="We need another answer.")
    assert [line.drive(key).state for key in ("twin", "other")] == ["waiting"] * 2
    assert "one (queued)" in agent.calls("planner")[0].prompt
    assert line.drive("one").state == "merged"
    twin = line.drive("twin")
    assert (twin.state, twin.reason, roles(twin)) == ("closed", "duplicate", ["planner"])
    assert line.drive("other", until="build").state == "queued"


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("grep -q mine CHANGELOG.md", ("closed", "duplicate")),
        ("grep -q yours CHANGELOG.md", ("queued", None)),
        (None, ("human_required", "ambiguous_intent")),
    ],
    ids=["proven", "refuted", "unproven"],
)
def test_a_duplicate_with_no_check_needs_a_testers_proof(staffed, notes, command, ending):
    test = {"criterion": "AC-1", "behaviour": "new", "input": "the log", "expected": "an entry"}
    answer = {"acceptance.json": {"tests": [test | {"command": command}]}} if command else {}
    twin = {"planner": plans(duplicate_of="one"), "tester": [Turn(outbox=answer)]}
    line, _ = staffed(coder=[Turn(write={"CHANGELOG.md": "mine\n"})], by_key={"twin": twin})
    line.add("one", notes, {"text": "It is listed", "check": "grep -q mine CHANGELOG.md"})
    line.add("twin", notes, text="List the entry in the changelog.")
    line.drive("one")
    item = line.drive("twin", until="build")
    assert (item.state, item.reason) == ending


def test_a_claim_that_nothing_can_settle_goes_to_a_person_and_not_round_a_loop(staffed, notes):
    idle = [Turn(outbox={"nothing_to_do.txt": "It is said."})]
    line, _ = staffed(planner=plans(kind="docs", nothing_to_do="It is said."), coder=idle)
    line.add("one", notes, text="Give the changelog a heading.")
    item = line.drive("one")
    assert (item.reason, roles(item)) == ("ambiguous_intent", ["planner", "coder"])
    line.fleet.retry("one")
    line.step("one")
    assert roles(line.fleet.item("one")) == ["planner", "coder", "coder"]


def test_planners_that_name_each_other_do_not_wait_for_ever(staffed, repo):
    by_key = {
        "a": {"planner": plans(after=["b"], criteria=["It answers"])},
        "b": {"planner": [*plans(duplicate_of="a"), *plans(criteria=["It answers"])]},
    }
    line, _ = staffed(coder=BUILDS, by_key=by_key)
    for key in "ab":
        line.add(key, repo, text="Give the answer.")
    assert line.drive("a").follows == ("b",)
    assert line.drive("b", until="build").state == "queued"
    line.fleet.cancel("b")
    assert line["a"].state == "skipped"
    line.fleet.retry("a")
    assert line["a"].state == "queued"


def test_docs_take_three_runs_and_no_tester(staffed, repo):
    line, _ = staffed(
        planner=plans(kind="docs", criteria=["The README names the limit"]),
        coder=[Turn(write={"README.md": "The limit is 1.\n"})],
        tester=[Turn()],
        reviewer=[Turn(outbox={"review.json": {"objections": []}})],
    )
    line.add("one", repo, text="Document the limit.")
    item = line.drive("one")
    assert (item.state, item.kind) == ("merged", "docs")
    assert roles(item) == ["planner", "coder", "reviewer"]
    receipt = replay(line.fleet, "one")
    assert receipt.ok and [row.shows for row in receipt.rows] == ["reviewed"]


def test_images_reach_the_agents_and_one_that_is_lost_holds_the_merge(staffed, repo, tmp_path):
    (tmp_path / "my shot.png").write_bytes(PNG)
    (tmp_path / "one.md").write_text(
        f"---\nkey: one\nkind: Docs\nrepo: {repo}\n---\n# Show the limit\n\n"
        'As in ![it](my%20shot.png), <img src="lost.png"> and not `![code](x.png)`.\n'
    )
    looks = Turn(write={"README.md": "1\n"}, shell='cat ../*/image-1.png > "$AGENT_FOLDER/seen"')
    line, agent = staffed(coder=[looks])
    submit(line.runtime, [Brief.load(tmp_path / "one.md")])
    (tmp_path / "my shot.png").unlink()
    item = line.drive("one")
    assert (agent.folder / "seen").read_bytes() == PNG
    assert "# Show the limit" in agent.calls("coder")[0].prompt
    assert item.state == "final_review"
    assert [(each.code, each.subject) for each in item.concerns] == [("image_not_seen", "lost.png")]


def test_a_builder_that_lost_its_sight_after_planning_holds_the_merge(notes, tmp_path):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write={"a.txt": "a\n"})])
    asked, image = (
        {"text": "It is there", "check": "test -s a.txt"},
        {"link": "a.png", "suffix": "png", "data": "AAAA"},
    )
    line = Stages(tmp_path / "home", agent, merge="auto")
    line.add("one", notes, asked, images=[image])
    line.drive("one", until="build")
    line.fleet.cancel("one")
    blind = SimpleNamespace(provider=agent.provider | {"sees_images": False})
    line = Stages(tmp_path / "home", blind, merge="auto")
    line.fleet.retry("one")
    assert [each.code for each in line.drive("one").concerns] == ["image_not_seen"]
