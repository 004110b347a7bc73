"""The client's side of the Agent Client Protocol, with an agent that behaves as it is told."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from fleet.agents.access import ANTHROPIC, GOOGLE, OPENAI
from fleet.agents.discovery import starter_config
from fleet.agents.handover import take_over
from fleet.agents.health import probe_provider, warnings
from fleet.agents.instructions import Instructions
from fleet.agents.kinds import acp, make_provider
from fleet.agents.kinds.acp_support.known import KNOWN
from fleet.agents.provider import Assignment
from fleet.domain.attempt import Outcome
from fleet.domain.conversation import Conversation
from fleet.domain.failure import Interrupted
from fleet.settings import ProviderSettings, load_settings
from tests.support.model_server import Fail, InTurn, ModelServer, Say
from tests.support.repos import make_executor, write_files

AGENT = [sys.executable, str(Path(__file__).parent.parent / "support/acp_agent.py")]


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for api in (ANTHROPIC, OPENAI):
        for name in (*api.keys, api.url_variable):
            monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run(tmp_path):
    def ran(manner, *, entry=None, limits=None, cancel_at=None, **given):
        stated = {"name": "a", "kind": "acp", "command": [*AGENT, manner]} | (entry or {})
        checkout = tmp_path / f"checkout-{len(list(tmp_path.iterdir()))}"
        checkout.mkdir()
        with make_executor(tmp_path, providers=[stated], limits=limits or {}) as executor:

            def check():
                if cancel_at and cancel_at in executor.watch.text:
                    raise Interrupted("cancelled")

            executor.watch.check = check
            task = Assignment("coder", "1", "Greet", checkout, executor.folder("outbox"), **given)
            provider = make_provider(executor.settings.providers[0])
            try:
                reply = take_over(executor, provider, task, lambda used: (used.cost_usd or 0) < 10)
            except Interrupted:
                reply = None
        left = {path.name: json.loads(path.read_text()) for path in checkout.iterdir()}
        return SimpleNamespace(reply=reply, log=executor.watch.text, checkout=checkout, **left)

    return ran


def test_permission_is_granted_and_nothing_is_done_for_the_agent(run):
    seen = run("client", instructions=Instructions("TEAM"))
    assert (seen.reply.outcome, seen.reply.detail) == (Outcome.DONE, "done")
    granted, *services = seen.answers
    assert granted["result"]["outcome"] == {"outcome": "selected", "optionId": "allow_once"}
    assert [each["error"]["code"] for each in services] == [-32601] * 3
    assert "true" not in json.dumps(seen.asked["initialize"].get("clientCapabilities"))
    assert not (seen.checkout / "served").exists()
    assert seen.asked["session/prompt"]["prompt"] == [{"type": "text", "text": "TEAM\nGreet"}]
    assert seen.log.splitlines() == ["Greet (pending)", "I will look.", "> Write hello.txt", "done"]


@pytest.mark.parametrize(
    ("manner", "outcome", "detail"),
    [
        ("thinks", Outcome.DONE, "done"),
        ("waits", Outcome.HUNG, "showed no activity"),
        ("dies", Outcome.CRASHED, "status 1: out of order"),
        ("floods", Outcome.CRASHED, "too long"),
        ("refusal", Outcome.DECLINED, "refusal"),
        ("max_tokens", Outcome.CRASHED, "max_tokens"),
        ("nonsense", Outcome.CRASHED, "not as the protocol has it"),
        ("newer", Outcome.UNAVAILABLE, "version 9"),
        ("locked", Outcome.UNAUTHENTICATED, "Authentication required"),
    ],
)
def test_how_a_turn_ends(run, manner, outcome, detail):
    reply = run(manner, limits={"stall_s": 1.5} if manner in ("thinks", "waits") else {}).reply
    assert (reply.outcome, reply.transcript) == (outcome, None) and detail in reply.detail


@pytest.mark.parametrize("manner", ["waits", "deaf"])
def test_a_cancelled_agent_is_told_and_then_ended(run, manner):
    seen = run(manner, cancel_at="Waiting")
    assert (seen.reply, seen.heard["method"]) == (None, "session/cancel")


@pytest.mark.parametrize("limits", [{"stall_s": 1.5}, {"attempt_s": 3}])
def test_an_agent_that_hangs_is_told_too(run, limits):
    seen = run("waits", limits=limits)
    assert (seen.reply.outcome, seen.heard["method"]) == (Outcome.HUNG, "session/cancel")


@pytest.mark.parametrize("manner", ["own-says", "own-dies"])
@pytest.mark.parametrize("is_relayed", [False, True])
def test_a_service_of_its_own_is_refused_by_default(manner, is_relayed, tmp_path, monkeypatch):
    with ModelServer(InTurn((Say("OK"),))) as service, make_executor(tmp_path) as executor:
        address = service.url.split("/")[2]
        monkeypatch.setenv("SERVICE", address)
        stated = {"command": [*AGENT, manner], "env": ["SERVICE"]}
        stated |= {"base_url": service.url} if is_relayed else {}
        reply = probe_provider(executor, ProviderSettings(name="a", kind="acp", **stated))
    assert (reply.outcome, service.requests) == (Outcome.UNAVAILABLE, [])
    assert acp.CUT_OFF in reply.detail and f"refused {address}" in reply.detail


def test_without_the_relay_the_cost_that_it_states_is_held_to_the_budget(run):
    seen = run("spends")
    assert (seen.reply.outcome, seen.reply.usage.cost_usd) == (Outcome.OVER_BUDGET, 11)
    assert "relay" in warnings(ProviderSettings(name="a", kind="acp", command=AGENT))[0]


@pytest.mark.parametrize(
    ("move", "outcome"),
    [
        (Say("OK"), Outcome.DONE),
        (Fail(401), Outcome.UNAUTHENTICATED),
        (Fail(429, retry_after=3600), Outcome.RATE_LIMITED),
        (Fail(400), Outcome.CRASHED),
    ],
)
def test_a_turn_that_ends_well_is_judged_by_what_the_relay_saw(run, move, outcome):
    with ModelServer(InTurn((move,))) as model:
        seen = run("model", entry={"base_url": model.url, "model": "m"})
    assert (seen.reply.outcome, len(model.requests)) == (outcome, 1)
    assert seen.asked["session/set_config_option"]["value"] == "m"


def test_a_known_agent_that_asks_no_model_fails_its_probe(tmp_path):
    write_files(tmp_path, {"opencode": f"#!{sys.executable}\n{Path(AGENT[1]).read_text()}"})
    with ModelServer(InTurn((Say("OK"),))) as model, make_executor(tmp_path) as executor:
        command = [str(tmp_path / "opencode"), "acp"]
        stated = ProviderSettings(name="a", kind="acp", command=command, base_url=model.url)
        reply = probe_provider(executor, stated)
    assert reply.outcome is Outcome.UNAVAILABLE and "asked no model" in reply.detail


def test_it_logs_in_only_with_a_key(run):
    seen = run("logs-in")
    assert (seen.reply.outcome, seen.asked["authenticate"]["methodId"]) == (Outcome.DONE, "api-key")


def test_a_conversation_moves_to_the_new_checkout(run):
    built = run("loads")
    fixed = run("loads", conversation=Conversation.of("a", "acp", built.reply.transcript))
    assert fixed.remembered == [str(fixed.checkout), f"I was in {built.checkout}"]
    assert (fixed.reply.detail, "session/new" in fixed.asked) == ("done", False)


@pytest.mark.parametrize(("manner", "name"), [("forgets", "a"), ("loads", "a/../../../../out")])
def test_a_conversation_that_cannot_be_loaded_gives_way_to_the_summary(run, manner, name):
    saved = json.dumps({"id": "s", "places": ["/a", "/b"], "files": {name: ""}}).encode()
    seen = run(manner, conversation=Conversation.of("a", "acp", saved), summary="CLOSING")
    assert seen.reply.outcome is Outcome.DONE and "session/load" not in seen.asked
    assert "CLOSING" in seen.asked["session/prompt"]["prompt"][0]["text"]


@pytest.mark.parametrize(
    ("command", "keys", "api"),
    [
        ("opencode acp", ["ANTHROPIC_API_KEY"], ANTHROPIC),
        ("opencode acp", ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], OPENAI),
        ("npx -y @google/gemini-cli@0.72.0 --acp", ["OPENAI_API_KEY"], GOOGLE),
        ("mine --model gemini", ["OPENAI_API_KEY"], OPENAI),
    ],
)
def test_the_api_follows_from_the_agent_and_the_keys(command, keys, api, monkeypatch):
    for name in keys:
        monkeypatch.setenv(name, "made-up")
    access = make_provider(ProviderSettings(name="a", kind="acp", command=command.split())).access
    assert (access.api, access.relayed) == (api, True)


def test_the_starter_lists_the_well_known_agents(tmp_path, monkeypatch):
    write_files(tmp_path, {f"bin/{name}": "#!/bin/sh\n" for name in KNOWN})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "fleet.toml").write_text(starter_config())
    found = load_settings(tmp_path / "fleet.toml").providers
    listed = {" ".join(each.command) for each in found if each.kind == "acp"}
    assert listed == {"opencode acp", "qwen --acp", "claude-agent-acp", "codex-acp"}
