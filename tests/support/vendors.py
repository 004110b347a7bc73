"""Runs any model-backed provider against the stand-in, inside a namespace of its own."""

import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.kinds import make_provider
from fleet.agents.provider import Assignment
from tests.support.isolation import ROOT, isolated
from tests.support.model_server import ModelServer, Moves, Say
from tests.support.repos import make_bench, write_files

KEY = "made-up-key-0123456789"
CLIS = ("claude", "codex", "gemini")
APIS = ("api-openai", "api-anthropic")
KEY_VARIABLES = {
    "claude": "ANTHROPIC_API_KEY",
    "codex": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
}


def cli(kind):
    """The pinned copy from scripts/peers/agent-clis.sh; never one that is on PATH."""
    peers = ROOT / os.environ.get("FLEET_PEERS", ".peers")
    program = peers / "agent-clis/node_modules/.bin" / kind
    if not program.exists():
        pytest.skip("the agent CLIs are not installed: run scripts/peers/agent-clis.sh")
    return str(program)


def provider_entry(kind, **more):
    """A [[providers]] entry that lacks only `base_url`."""
    if kind in CLIS:
        return {"name": kind, "kind": kind, "command": [cli(kind)], **more}
    if kind == "command":
        agent = [sys.executable, str(Path(__file__).with_name("model_client.py"))]
        return {"name": kind, "kind": kind, "command": agent, "env": ["MODEL_URL", "MODEL_KEY"]}
    stated = {"protocol": kind.removeprefix("api-"), "model": "stand-in"}
    return {"name": kind, "kind": "api", "api_key_env": "MODEL_KEY", **stated, **more}


def key_of(kind):
    return {KEY_VARIABLES.get(kind, "MODEL_KEY"): KEY}


@dataclass(frozen=True)
class Scenario:
    """`{decoy}` in `files` becomes the address of a second server."""

    folder: Path
    entry: dict
    moves: tuple
    probe: bool = False
    limits: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    lingers: bool = False
    sandbox: str = "required"


@dataclass(frozen=True)
class Seen:
    reply: object
    booked: object
    requests: list
    decoyed: list
    log: str


def attempt(kind, folder, *moves, entry=None, variables=None, **options):
    scenario = Scenario(folder, provider_entry(kind, **(entry or {})), moves, **options)
    return isolated(_play, scenario, variables=key_of(kind) if variables is None else variables)


def _play(scenario):
    checkout, outbox = scenario.folder / "checkout", scenario.folder / "outbox"
    checkout.mkdir()
    outbox.mkdir()
    with ModelServer(Moves(scenario.moves)) as model, ModelServer(Moves((Say("decoy"),))) as decoy:
        files = {name: text.replace("{decoy}", decoy.url) for name, text in scenario.files.items()}
        write_files(checkout, files)
        os.environ["MODEL_URL"] = model.url
        entry = scenario.entry | {"base_url": model.url}
        if scenario.lingers:
            line = f'{shlex.join(entry["command"])} "$@"; sleep 3600'
            installed = [str(Path(entry["command"][0]).parent.parent)]
            entry |= {"command": ["sh", "-c", line, "sh"], "mounts": installed}
        stated = {"providers": [entry], "limits": scenario.limits, "sandbox": scenario.sandbox}
        with make_bench(scenario.folder, **stated) as bench:
            provider = make_provider(bench.settings.providers[0])
            accounts = MemoryAccounts(bench.settings.limits)
            number = accounts.begin("coder", entry["name"], 1)
            if scenario.probe:
                reply = provider.probe(bench)
            else:
                task = Assignment("coder", "142", "Greet the world in a file.", checkout, outbox)
                reply = provider.work(bench, task, lambda usage: accounts.spend(number, usage))
        return Seen(reply, accounts.usage, model.requests, decoy.requests, bench.watch.text)
