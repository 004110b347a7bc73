"""Runs any model-backed provider against the stand-in, inside a namespace of its own."""

import contextlib
import os
import shlex
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.handover import take_over
from fleet.agents.kinds import make_provider
from fleet.agents.provider import Assignment
from fleet.project.indexes import index_hosts
from fleet.sandbox.port_forwarder import listeners
from tests.support.greeting_index import greeting_index
from tests.support.isolation import ROOT, forked, isolated
from tests.support.model_server import InTurn, ModelServer, Moves, Say, Shell
from tests.support.repos import make_executor, write_files

KEY = "made-up-key-0123456789"
CLIS = ("claude", "codex", "gemini")
APIS = ("api-openai", "api-responses", "api-anthropic")
ACPS = ("acp-opencode", "acp-gemini")
RELAYED = (*CLIS, *APIS, "relayed-command")
KEY_VARIABLES = {
    "claude": "ANTHROPIC_API_KEY",
    "codex": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "acp-gemini": "GEMINI_API_KEY",
}
# What Fleet loads only once an agent runs, by the kind of provider.
SLOW_IMPORTS = {
    "all": ("fleet.agents.relay.server", "genai_prices.data"),
    "acp": ("acp",),
    "api": (
        *("fleet.agents.api.loop", "pydantic_ai.models.anthropic", "pydantic_ai.models.openai"),
        *("anthropic.resources", "openai.resources"),
    ),
}


def with_acps(kinds, in_ci=()):
    """These kinds, and the ACP agents. Those are slow to start, so CI runs only some cases."""
    marks = {kind: () if kind in in_ci else pytest.mark.exhaustive for kind in ACPS}
    agents = [pytest.param(kind, marks=marks[kind]) for kind in ACPS]
    return pytest.mark.parametrize("kind", [*kinds, *agents])


def cli(kind, peer="agent-clis"):
    """The pinned copy from scripts/peers; never one that is on PATH."""
    peers = ROOT / os.environ.get("FLEET_PEERS", ".peers")
    program = peers / peer / "node_modules/.bin" / kind
    if not program.exists():
        pytest.skip(f"{kind} is not installed: run scripts/peers/{peer}.sh")
    return str(program)


def provider_entry(kind, **more):
    """A [[providers]] entry that lacks only `base_url`."""
    if kind in CLIS:
        return {"name": kind, "kind": kind, "command": [cli(kind)], **more}
    if kind == "acp-gemini":
        return {"name": kind, "kind": "acp", "command": [cli("gemini"), "--acp"], **more}
    if kind == "acp-opencode":
        stated = {"command": [cli("opencode", "acp-agents"), "acp"], "model": "gpt-4.1"}
        return {"name": kind, "kind": "acp", "api_key_env": "MODEL_KEY", **stated, **more}
    agent = [sys.executable, str(Path(__file__).with_name("model_client.py"))]
    if kind == "command":
        return {"name": kind, "kind": kind, "command": agent, "env": ["MODEL_URL", "MODEL_KEY"]}
    if kind == "relayed-command":
        relayed = {"command": [*agent, "relayed"], "relay": True, "api_key_env": "MODEL_KEY"}
        return {"name": kind, "kind": "command", **relayed, **more}
    stated = {"protocol": kind.removeprefix("api-"), "model": "stand-in"}
    return {"name": kind, "kind": "api", "api_key_env": "MODEL_KEY", **stated, **more}


def key_of(kind):
    return {KEY_VARIABLES.get(kind, "MODEL_KEY"): KEY}


@dataclass(frozen=True)
class Scenario:
    """`{decoy}` in `files` and commands is a second server, and `{model}` in variables the first.

    `in_turn` plays a move for each request, and not for each step. `given` joins the assignment.
    """

    folder: Path
    entry: dict
    moves: tuple
    probe: bool = False
    limits: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    lingers: bool = False
    sandbox: str = "required"
    in_turn: bool = False
    index: bool = False
    given: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Seen:
    reply: object
    booked: object
    requests: list
    decoyed: list
    decoy_host: str
    log: str
    notes: list
    ports_left_open: set


def attempt(kind, folder, *moves, entry=None, variables=None, new_process=False, **options):
    scenario = Scenario(folder, provider_entry(kind, **(entry or {})), moves, **options)
    variables = key_of(kind) if variables is None else variables
    if new_process:
        return isolated(_play, scenario, variables=variables)
    imports = (*SLOW_IMPORTS["all"], *SLOW_IMPORTS.get(scenario.entry["kind"], ()))
    return forked(_play, scenario, variables=variables, imports=imports)


def _play(scenario):
    checkout, outbox = scenario.folder / "checkout", scenario.folder / "outbox"
    checkout.mkdir()
    outbox.mkdir()
    with contextlib.ExitStack() as stack:
        decoy = stack.enter_context(ModelServer(Moves((Say("decoy"),))))
        moves = tuple(
            Shell(move.command.replace("{decoy}", decoy.url)) if isinstance(move, Shell) else move
            for move in scenario.moves
        )
        model = stack.enter_context(ModelServer((InTurn if scenario.in_turn else Moves)(moves)))
        files = {name: text.replace("{decoy}", decoy.url) for name, text in scenario.files.items()}
        write_files(checkout, files)
        os.environ["MODEL_URL"] = "{model}"
        os.environ |= {name: model.url for name, value in os.environ.items() if value == "{model}"}
        if scenario.index:
            os.environ["PIP_INDEX_URL"] = stack.enter_context(greeting_index())
        entry = scenario.entry | {"base_url": model.url}
        if scenario.lingers:
            line = f'{shlex.join(entry["command"])} "$@"; sleep 3600'
            installed = [str(Path(entry["command"][0]).parent.parent)]
            wrapper = f"wrapper/{Path(entry['command'][0]).name}"
            write_files(scenario.folder, {wrapper: f"#!/bin/sh\n{line}\n"})
            entry |= {"command": [str(scenario.folder / wrapper)], "mounts": installed}
        stated = {"providers": [entry], "limits": scenario.limits, "sandbox": scenario.sandbox}
        executor = stack.enter_context(make_executor(scenario.folder, **stated))
        notes, ports = [], set(listeners())
        executor.note = notes.append
        provider = make_provider(executor.settings.providers[0])
        accounts = MemoryAccounts(executor.settings.limits)
        number = accounts.begin("coder", entry["name"], 1)
        if scenario.probe:
            reply = provider.probe(executor)
        else:
            task = Assignment("coder", "142", "Greet the world in a file.", checkout, outbox)
            task = replace(task, indexes=index_hosts(), **scenario.given)
            reply = take_over(executor, provider, task, lambda usage: accounts.spend(number, usage))
        return Seen(
            *(reply, accounts.usage, model.requests),
            *(decoy.requests, decoy.url.removeprefix("http://")),
            *(executor.watch.text, notes, set(listeners()) - ports),
        )
