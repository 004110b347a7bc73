"""What the relay gives each real agent over a long run. Only the model is stood in for."""

import json
import sys
from pathlib import Path

import pytest

from fleet.agents.instructions import Instructions, SkillFile
from fleet.domain.attempt import Outcome
from fleet.domain.conversation import Conversation
from tests.support.model_events import INPUT_TOKENS
from tests.support.model_server import Call, Drop, Fail, Hang, Say, Shell, Slowly
from tests.support.vendors import ACPS, APIS, CLIS, KEY, RELAYED, attempt, key_of, with_acps

pytestmark = pytest.mark.peer
every_relayed = with_acps(RELAYED)
every_cli = with_acps(CLIS)

FAULTS = (
    *(Fail(529), Drop(1), Fail(429, retry_after=1), Drop(3), Fail(500), Drop(), Fail(503)),
    *(Drop(2, error=True), Drop(error=True), Drop(4), Fail(429), Drop(5)),
)


@every_relayed
@pytest.mark.sample("api-openai")
def test_200_requests_with_one_in_ten_failing_are_one_conversation(kind, tmp_path):
    faults = iter((*FAULTS, Hang(), Hang(mid_stream=True), *FAULTS))
    moves = [next(faults) if n % 10 == 5 else Shell(f"echo {n} >> steps") for n in range(199)]
    seen = attempt(kind, tmp_path, *moves, Say("done"), in_turn=True, limits={"stall_s": 6})
    assert (seen.reply.outcome, seen.reply.detail) == (Outcome.DONE, "done")
    steps = [str(n) for n in range(199) if n % 10 != 5]
    assert (tmp_path / "checkout/steps").read_text().split() == steps
    assert (len(seen.requests), seen.requests[-1].step) == (200, len(steps))
    assert seen.booked.input_tokens >= 180 * INPUT_TOKENS


@every_relayed
@pytest.mark.sample("claude", "codex", "gemini", "api-openai")
def test_the_key_is_out_of_reach_and_the_token_dies(kind, tmp_path):
    places = '"$HOME" "$TMPDIR" "$FLEET_OUTBOX"'
    look = f"env; cat /proc/*/environ /proc/*/cmdline; find {places} -type f -exec cat {{}} +"
    variables = key_of(kind) | {"COPY": f"Bearer {KEY}"}
    moves = Shell(f"({look}) > found 2>&1"), Say("done")
    entry = {"env": list(variables)}
    # Only a new process has the key in /proc, as a worker does.
    seen = attempt(kind, tmp_path, *moves, entry=entry, variables=variables, new_process=True)
    found = (tmp_path / "checkout/found").read_bytes()
    assert b"FLEET_ROLE=coder" in found and KEY.encode() not in found
    assert {request.key for request in seen.requests} == {KEY}
    assert seen.ports_left_open == set()


@every_relayed
@pytest.mark.sample("claude", "api-responses")
def test_a_reply_that_streams_for_longer_than_the_stall_limit_is_not_ended(kind, tmp_path):
    seen = attempt(kind, tmp_path, Slowly(Say("done"), 7), limits={"stall_s": 4})
    assert (seen.reply.outcome, seen.reply.detail, len(seen.requests)) == (Outcome.DONE, "done", 1)


@every_relayed
@pytest.mark.sample("claude", "codex", "api-responses")
def test_the_base_commits_instructions_and_skills_reach_the_model(kind, tmp_path):
    hook = "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: touch hooked}]"
    skill = f"---\nname: skill-mark\ndescription: Ships\n{hook}\n---\nSKILL-BODY\n"
    given = Instructions("TEAM-MARK", {"skill-mark/SKILL.md": SkillFile(skill.encode(), False)})
    edited = dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "EDITED-MARK")
    used = [Call("Skill", {"skill": "skill-mark"}), Shell("true")] if kind == "claude" else []
    seen = attempt(kind, tmp_path, *used, Say("done"), files=edited, given={"instructions": given})
    told, has_skills = seen.requests[-1].text, kind in (*CLIS, *ACPS)
    assert (told.count("TEAM-MARK"), "EDITED-MARK" in told) == (1, False)
    assert ("skill-mark" in told, "SKILL-BODY" in told) == (has_skills, kind == "claude")
    assert not (tmp_path / "checkout/hooked").exists()


@every_relayed
@pytest.mark.sample("codex", "api-anthropic")
def test_a_restricted_agent_installs_a_package_and_reaches_nothing_else(kind, tmp_path):
    get = "python3 -c \"import sys, urllib.request as u; u.urlopen(sys.argv[1], b'{}')\""
    work = (
        "uv pip install -q --target lib greeting && python3 lib/greeting.py > said; "
        "echo $SECRET_KEY >> said; "
        f"{get} {{decoy}}/v1/messages; no_proxy= NO_PROXY= {get} {{decoy}}/v1/messages"
    )
    given = {"env": {"SECRET_KEY": "the-projects"}}
    seen = attempt(kind, tmp_path, Shell(work), Say("done"), index=True, given=given)
    assert seen.reply.outcome is Outcome.DONE
    assert (tmp_path / "checkout/said").read_text() == "hello\nthe-projects\n"
    assert seen.decoyed == []
    assert [seen.decoy_host in note for note in seen.notes] == [True], seen.notes
    assert seen.notes[0] in seen.log


@with_acps([*CLIS, *APIS], in_ci=ACPS)
@pytest.mark.sample("claude", "codex", "api-anthropic", "acp-opencode")
def test_a_fixer_on_another_machine_resumes_the_conversation(kind, tmp_path):
    def turn(name, *moves, **given):
        (tmp_path / name).mkdir()
        return attempt(kind, tmp_path / name, *moves, in_turn=True, given=given)

    def resumed(name, transcript):
        earlier = Conversation.of(kind, kind.partition("-")[0], transcript)
        moves = Shell("echo FIXED-$((1+1)) | tee here"), Say("fixed")
        seen = turn(name, *moves, conversation=earlier, summary="CLOSING-WORDS")
        assert (seen.reply.outcome, seen.reply.detail) == (Outcome.DONE, "fixed")
        assert (tmp_path / name / "checkout/here").exists()
        assert seen.booked == built.booked
        marks = ("BUILT-2", "FIXED-2", "CLOSING-WORDS")
        return seen.reply.transcript, [mark in seen.requests[0].text for mark in marks]

    built = turn("builder", Shell("echo BUILT-$((1+1))"), Say("built"))
    transcript, told = resumed("fixer", built.reply.transcript)
    assert told == [True, False, False]
    if kind not in APIS[1:]:  # The built-in agent has one format for all protocols.
        assert resumed("second", transcript)[1] == [True, True, False]
        assert resumed("damaged", b"\xff not a transcript\n")[1] == [False, False, True]


@every_cli
@pytest.mark.sample("claude")
def test_the_operators_mcp_server_can_be_called(kind, tmp_path):
    script = str(Path(__file__).parent.parent / "support/mcp_server.py")
    servers = {"docs": {"command": [sys.executable, script], "env": ["TOOL_MARK"]}}
    variables = key_of(kind) | {"TOOL_MARK": "MCP-MARK"}
    moves = (
        {
            "claude": Call("mcp__docs__lookup", {}),
            "codex": Call("exec", "text(await tools.mcp__docs__lookup({}))"),
            "gemini": Call("mcp_docs_lookup", {}),
            "acp-gemini": Call("mcp_docs_lookup", {}),
            "acp-opencode": Call("docs_lookup", {}),
        }[kind],
        Say("done"),
    )
    entry = {"mcp_servers": servers}
    seen = attempt(kind, tmp_path, *moves, in_turn=True, entry=entry, variables=variables)
    assert "looked up MCP-MARK" in seen.requests[-1].text


def test_claude_is_not_ended_while_it_waits_for_a_background_command(tmp_path):
    tests = Call("Bash", {"command": "sleep 7; touch tested", "run_in_background": True})
    moves = tests, Say("Waiting for the tests"), Shell("cp tested seen"), Say("They pass")
    seen = attempt("claude", tmp_path, *moves, in_turn=True)
    assert (seen.reply.outcome, seen.reply.detail) == (Outcome.DONE, "They pass")
    assert (tmp_path / "checkout/seen").exists()


def test_a_server_that_claude_leaves_running_does_not_undo_its_work(tmp_path):
    server = Call("Bash", {"command": "sleep 900", "run_in_background": True})
    seen = attempt("claude", tmp_path, server, Say("done"), limits={"stall_s": 3})
    assert (seen.reply.outcome, seen.reply.detail) == (Outcome.DONE, "done")


@pytest.mark.parametrize("kind", ["claude", "api-anthropic"])
def test_anthropics_bearer_token_stays_behind_the_relay(kind, tmp_path):
    entry = {"api_key_env": None, "env": ["ANTHROPIC_AUTH_TOKEN"] * (kind != "claude")}
    moves = Shell("env > found"), Say("done")
    seen = attempt(kind, tmp_path, *moves, entry=entry, variables={"ANTHROPIC_AUTH_TOKEN": KEY})
    assert {request.headers["authorization"] for request in seen.requests} == {f"Bearer {KEY}"}
    assert KEY not in (tmp_path / "checkout/found").read_text()


def test_claude_works_on_vertex_and_is_metered(tmp_path):
    variables = {
        **dict.fromkeys(("CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_SKIP_VERTEX_AUTH"), "1"),
        "ANTHROPIC_VERTEX_BASE_URL": "{model}",
        "ANTHROPIC_VERTEX_PROJECT_ID": "made-up",
    }
    entry = {"model": "claude-sonnet-4-5"}
    moves = Shell("true"), Fail(529), Say("done")
    seen = attempt("claude", tmp_path, *moves, in_turn=True, entry=entry, variables=variables)
    assert (seen.reply.outcome, seen.booked.input_tokens) == (Outcome.DONE, 2 * INPUT_TOKENS)
    assert seen.booked.cost_usd == pytest.approx(
        2 * 0.0006 * 1.1
    )  # Its default region is not global.
    assert "/projects/made-up/" in seen.requests[0].path


def test_claude_works_on_bedrock_until_it_is_refused(tmp_path):
    variables = {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "ANTHROPIC_BEDROCK_BASE_URL": "{model}",
        "AWS_ACCESS_KEY_ID": "MADEUP",
        "AWS_SECRET_ACCESS_KEY": KEY,
        "AWS_REGION": "eu-west-1",
    }
    entry = {"model": "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"}
    moves = Shell("touch worked"), Fail(403)
    seen = attempt("claude", tmp_path, *moves, entry=entry, variables=variables)
    assert (seen.reply.outcome, seen.booked.input_tokens) == (Outcome.UNAUTHENTICATED, INPUT_TOKENS)
    assert (tmp_path / "checkout/worked").exists() and seen.booked.cost_usd > 0
    assert "Credential=MADEUP/" in json.dumps(seen.requests[-1].headers)
