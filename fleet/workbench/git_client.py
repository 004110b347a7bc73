"""Runs git outside the sandbox, and only ever on directories that no agent can write."""

import base64
import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fleet.domain.failure import EnvironmentBlocked, NetworkUnavailable
from fleet.workbench.bench import Bench, Unwatched
from fleet.workbench.process import Command, Watch

RETRY_PAUSES_S = (1.0, 3.0, 9.0)

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.ext.allow": "never",
    "submodule.recurse": "false",
}
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    **{f"GIT_{who}_NAME": "Fleet" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "fleet@localhost" for who in ("AUTHOR", "COMMITTER")},
}
_OF_ANOTHER_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)")
_NETWORK_FAULT = re.compile(
    r"Could not resolve host|Connection (refused|reset|timed out|closed)|Failed to connect"
    r"|unable to connect|Network is unreachable|early EOF|returned error: (5\d\d|429)"
    r"|Empty reply from server|RPC failed; curl",
    re.IGNORECASE,
)


class Reply(NamedTuple):
    code: int | None
    out: str
    error: str


class _Unstoppable(Unwatched):
    """Work is saved after a cancel too, so git counts as activity and is not interrupted."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch

    def moved(self) -> None:
        self._watch.moved()


def run_git(
    bench: Bench,
    cwd: Path,
    arguments: Sequence[str],
    env: Mapping[str, str],
    *,
    stdin: str | None = None,
    interruptible: bool = False,
) -> Reply:
    options = [word for pair in _SETTINGS.items() for word in ("-c", "=".join(pair))]
    command = Command(["git", *options, *arguments], cwd, env, stdin=stdin, quiet=True)
    watch = bench.watch if interruptible else _Unstoppable(bench.watch)
    bench.root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=bench.root) as out:
        result = bench.run_trusted(command, out, watch)
        out.seek(0)
        text = out.read().decode(errors="surrogateescape")
    return Reply(result.code, text, "It hung." if result.hung else result.output.strip())


def isolated(**variables: str) -> dict[str, str]:
    """An environment in which git reads no configuration, so attributes can name no program."""
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", **_ISOLATED, **variables}


def as_user(bench: Bench, url: str = "") -> dict[str, str]:
    """The worker's own environment, with its credentials, and a forge's token for its URLs."""
    env = {k: v for k, v in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(k)}
    env |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    for forge in bench.settings.forges:
        site = forge.url.rstrip("/") + "/"
        if url.startswith(site) and (token := os.environ.get(forge.token_env)):
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            bench.scrubber.add(token, basic)
            slot = int(env.get("GIT_CONFIG_COUNT") or 0)
            env[f"GIT_CONFIG_KEY_{slot}"] = f"http.{site}.extraHeader"
            env[f"GIT_CONFIG_VALUE_{slot}"] = f"Authorization: Basic {basic}"
            env["GIT_CONFIG_COUNT"] = str(slot + 1)
    return env


def over_network(
    bench: Bench, cwd: Path, url: str, arguments: Sequence[str], *, interruptible: bool = False
) -> Reply:
    """Run git against `url`, and again after a pause while it is the network that fails."""
    for pause_s in (*RETRY_PAUSES_S, None):
        reply = run_git(bench, cwd, arguments, as_user(bench, url), interruptible=interruptible)
        if reply.code is None:
            raise NetworkUnavailable(bench.scrub(f"git {arguments[0]} hung on {url}."))
        if reply.code == 0 or not _NETWORK_FAULT.search(reply.error):
            return reply
        if pause_s:
            bench.say(f"The network failed; trying git {arguments[0]} again in {pause_s:g} s.")
            time.sleep(pause_s)
    raise NetworkUnavailable(bench.scrub(f"{url} cannot be reached: {reply.error[-500:]}"))


def succeeded(bench: Bench, reply: Reply, reason: str, doing: str) -> str:
    if reply.code != 0:
        raise EnvironmentBlocked(reason, bench.scrub(f"{doing}: {reply.error[-800:]}"))
    return reply.out
