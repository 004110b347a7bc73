"""Any agent that speaks the Agent Client Protocol. Its SDK is slow to load, so is imported on use.

The agent is offered no file or terminal service: it uses its own tools, inside the sandbox.
"""

import asyncio
import contextlib
import json
import re
import shutil
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from fleet.agents import launch
from fleet.agents.access import ANTHROPIC, OPENAI, Access, OwnAccess, value_of
from fleet.agents.fields import well_formed
from fleet.agents.kinds import gemini
from fleet.agents.kinds.acp_support import saved
from fleet.agents.kinds.acp_support.known import KNOWN, OTHER, Agent, agent_of
from fleet.agents.kinds.acp_support.transport import Transport
from fleet.agents.meter import growth
from fleet.agents.provider import Reply, concluded
from fleet.agents.relay.server import Relay
from fleet.agents.session import EXIT_GRACE_S, Program, Session
from fleet.domain.attempt import Outcome, Usage
from fleet.domain.document import Json
from fleet.sandbox.clock import awake
from fleet.sandbox.network import UNENFORCED
from fleet.sandbox.process import Command
from fleet.settings import ProviderSettings

if TYPE_CHECKING:
    from acp import schema
    from acp.core import ClientSideConnection

SETTINGS = {"needs": ["command"], "mcp_servers": True}

AUTH_REQUIRED = -32000
CANCEL_S = 2
MESSAGE_MB = 32
GO_ON = "Your last reply broke off. Go on with the task."
UNMETERED = (
    "{} does not reach its model through the relay, so only the cost that it states counts "
    "towards the budget."
)
CUT_OFF = (
    "it reached no model. Add the hosts of its own service to its `allow_hosts`, or make it use "
    "the relay."
)


class UnrelayedAccess(OwnAccess):
    @property
    def warnings(self) -> list[str]:
        return [UNMETERED.format(self.settings.name)]


class AcpSession(Session):
    """The executor supervises the program, while a second thread talks to it as its client."""

    id = ""
    _last_call = ("", "")
    _prompted = _cancelled = _is_heard = False
    _ended_at: float | None = None
    _send_cancel: Callable[[], object] | None = None

    @property
    def agent(self) -> Agent:
        return agent_of(self.settings)

    def arguments(self) -> list[str]:
        return self.agent.arguments(self)

    def prepare(self, url: str | None) -> dict[str, str]:
        text_file = self.home / (self.agent.instructions or "AGENTS.md")
        self.instructions.place(text_file, self.home / self.agent.skills)
        variables = self.agent.configure(self, url) if url else {}
        self._ours = self._files()
        if url and (model := self.settings.model):
            variables[self.access.api.url_variable.replace("BASE_URL", "MODEL")] = model
        return variables

    def run(self, command: Command, relay: Relay | None) -> Reply:
        self._relay, self._checkout = relay, str(command.cwd)
        try:
            self._restore()
        except (ValidationError, OSError):
            return Reply(Outcome.CRASHED, "its saved conversation is damaged")
        told = (
            [command.stdin] if self.agent.instructions else [self.instructions.text, command.stdin]
        )
        ours, theirs = socket.socketpair()
        with ours, theirs, ThreadPoolExecutor(1, "acp") as thread, self._refusals() as refusals:
            talk = thread.submit(asyncio.run, self._talk(ours, "\n".join(filter(None, told))))
            supervised = replace(
                command,
                stdin=None,
                stdio=theirs,
                busy=lambda: self._was_heard() or command.busy(),
                until=lambda: command.until() or self._is_overspent or self._is_over(talk),
                before_end=lambda: self._cancel(talk),
            )
            try:
                result = self.executor.run(supervised)
            finally:
                theirs.shutdown(socket.SHUT_RDWR)
        if relay and relay.failure:
            return relay.failure
        if self._is_overspent:
            return Reply(Outcome.OVER_BUDGET)
        if set(refusals) - {UNENFORCED} and self._has_no_model:
            return Reply(Outcome.UNAVAILABLE, CUT_OFF)
        if reply := talk.result():
            return self._checked(reply)
        if result.ending == "stopped":
            said = launch.last_words(result.output)
            return Reply(Outcome.CRASHED, f"closed its output in mid-turn. {said}".strip())
        return launch.hung(result) if result.hung else launch.crashed(result)

    def _checked(self, reply: Reply) -> Reply:
        """Some agents put a failed request into words, and end their turn as if all were well."""
        relay = self._relay
        if relay is None or reply.outcome is not Outcome.DONE:
            return reply
        if relay.refusal:
            return replace(reply, outcome=Outcome.CRASHED)
        if not relay.has_answered:
            if self.agent is not OTHER:
                return Reply(Outcome.UNAVAILABLE, f"it asked no model at the relay: {reply.detail}")
            self.executor.note(UNMETERED.format(self.settings.name))
        return reply

    @contextlib.contextmanager
    def _refusals(self) -> Iterator[list[str]]:
        """What the executor notes of a run: the hosts that the network refused."""
        noted: list[str] = []
        note, self.executor.note = self.executor.note, noted.append
        try:
            yield noted
        finally:
            self.executor.note = note
            for each in noted:
                note(each)

    @property
    def _is_unmetered(self) -> bool:
        return not (self._relay and (self._relay.has_answered or self._relay.busy()))

    @property
    def _has_no_model(self) -> bool:
        """It asked none at the relay, was let through to none of its own, and did nothing."""
        hosts = self.settings.allow_hosts or self.access.hosts
        is_refused = self._relay and self._relay.refusal
        return (
            self.agent is OTHER
            and self._is_unmetered
            and not (hosts or is_refused or self.used_tools)
        )

    @property
    def _is_overspent(self) -> bool:
        return self._is_unmetered and self.meter.over_budget

    def _hear(self) -> None:
        self._is_heard = True

    def _was_heard(self) -> bool:
        heard, self._is_heard = self._is_heard, False
        return heard

    def _is_over(self, talk: Future[Reply | None]) -> bool:
        """With its input closed, it gets time to save the conversation or to say why it ends."""
        if not talk.done():
            return False
        self._ended_at = self._ended_at or awake()
        reply = talk.result()
        may_wait = reply is None or (self.assignment and reply.outcome is Outcome.DONE)
        return not may_wait or awake() - self._ended_at > EXIT_GRACE_S

    def _cancel(self, talk: Future[Reply | None]) -> None:
        self._cancelled = True
        if self._send_cancel and not talk.done():
            with contextlib.suppress(RuntimeError):  # The turn has just ended.
                self._send_cancel()
            wait([talk], CANCEL_S)

    async def _talk(self, ours: socket.socket, prompt: str) -> Reply | None:
        """None if the agent went away or was cancelled."""
        import acp

        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=MESSAGE_MB * 2**20)
        transport = Transport(reader, writer, self._hear)
        async with acp.connect_to_agent(cast(acp.Client, self), transport) as agent:
            try:
                reply = await self._open(agent) or await self._prompt(agent, prompt)
            except ConnectionError:
                too_long = f"it sent a message that is too long (over {MESSAGE_MB} MB)"
                return Reply(Outcome.CRASHED, too_long) if transport.overran else None
            except ValidationError as error:
                reply = Reply(Outcome.CRASHED, f"its {error.title} is not as the protocol has it")
            except acp.RequestError as error:
                is_login = error.code == AUTH_REQUIRED and self._is_unmetered
                said = f"{error} {json.dumps(error.data) if error.data else ''}".strip()
                outcome = Outcome.UNAUTHENTICATED if is_login else Outcome.CRASHED
                reply = Reply(outcome, self.executor.scrub(well_formed(said))[:2000])
        return None if self._cancelled else reply

    async def _open(self, agent: "ClientSideConnection") -> Reply | None:
        """Begin or load the session. A reply says why that cannot be done."""
        import acp

        hello = await agent.initialize(acp.PROTOCOL_VERSION)
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            version = f"{hello.protocol_version}, and Fleet {acp.PROTOCOL_VERSION}"
            return Reply(Outcome.UNAVAILABLE, f"it speaks version {version}")
        can = hello.agent_capabilities or acp.schema.AgentCapabilities()
        sessions = can.session_capabilities or acp.schema.SessionCapabilities()
        self._can_load = bool(can.load_session or sessions.resume)
        if self.earlier and not self._can_load:
            return Reply(Outcome.DECLINED, "it cannot load a conversation")
        has_http = can.mcp_capabilities and can.mcp_capabilities.http
        if not has_http and any(server.url for server in self.mcp_servers.values()):
            return Reply(Outcome.UNAVAILABLE, "it cannot use an MCP server that has a `url`")
        given: Json = {
            "cwd": self._checkout,
            "mcp_servers": list(self._servers()),
            **self.agent.meta,
        }
        if sessions.additional_directories:
            given["additional_directories"] = self.folders()

        async def begin() -> "list[Any] | None":
            if self.earlier:
                load = agent.load_session if can.load_session else agent.resume_session
                return (await load(session_id=self.id, **given)).config_options
            session = await agent.new_session(**given)
            self.id = session.session_id
            return session.config_options

        try:
            options = await begin()
        except acp.RequestError as error:
            # Any other way to log in would wait for a person.
            ways = [way.id for way in hello.auth_methods or [] if re.search(r"api.?key", way.id)]
            if error.code != AUTH_REQUIRED or not ways:
                raise
            await agent.authenticate(ways[0])
            options = await begin()
        for option in options or []:
            if option.category == "model" and self.settings.model and self.agent is OTHER:
                chosen = {"config_id": option.id, "value": self.settings.model}
                await agent.set_config_option(session_id=self.id, **chosen)
        return None

    def _servers(self) -> Iterator["schema.HttpMcpServer | schema.McpServerStdio"]:
        from acp import schema

        def pairs(values: dict[str, str]) -> list[Any]:
            return [{"name": name, "value": value} for name, value in values.items()]

        for name, server in self.mcp_servers.items():
            if server.url:
                headers = pairs(launch.mcp_headers(server))
                yield schema.HttpMcpServer(type="http", name=name, url=server.url, headers=headers)
            else:
                program, *args = server.command
                program, env = shutil.which(program) or program, pairs(launch.passed(server.env))
                yield schema.McpServerStdio(name=name, command=program, args=args, env=env)

    async def _prompt(self, agent: "ClientSideConnection", prompt: str) -> Reply:
        from acp.schema import TextContentBlock

        loop, relay = asyncio.get_running_loop(), self._relay
        self._send_cancel = lambda: asyncio.run_coroutine_threadsafe(agent.cancel(self.id), loop)
        self._prompted = True
        while True:
            cuts = relay.cuts if relay else 0
            text = TextContentBlock(type="text", text=prompt)
            turn = asyncio.ensure_future(agent.prompt(session_id=self.id, prompt=[text]))
            await asyncio.wait([turn])
            is_cut = relay and relay.awaits_retry and relay.cuts > cuts and not relay.failure
            if self._cancelled or not is_cut:
                break
            turn.exception()  # It gave up on a reply that broke off, which the relay cannot replay.
            prompt, self.said = GO_ON, ""
        reason = turn.result().stop_reason
        if reason == "end_turn":
            return concluded(well_formed(self.said), used_tools=self.used_tools)
        outcome = Outcome.DECLINED if reason == "refusal" else Outcome.CRASHED
        return Reply(outcome, f"it stopped before the end ({reason})")

    async def request_permission(
        self, session_id: str, tool_call: object, options: list["schema.PermissionOption"], **_: Any
    ) -> Json:
        """Granted, since the sandbox is the boundary."""
        by_kind = {option.kind: option.option_id for option in reversed(options)}
        chosen = by_kind.get("allow_once", by_kind.get("allow_always"))
        if self._cancelled or chosen is None:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    async def create_terminal(self, **_: Any) -> None:
        """Left to itself, the SDK would answer as if it had made one."""
        from acp import RequestError

        raise RequestError.method_not_found("terminal/create")

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if not self._prompted:
            return  # A conversation that is loaded is played back first.
        match update.session_update:
            case "agent_message_chunk" if update.content.type == "text" and session_id == self.id:
                self.said = (self.said + update.content.text)[-gemini.LONGEST_ANSWER :]
            case "tool_call" | "tool_call_update":
                self._log_tool(update)
            case "plan":
                self._log("; ".join(f"{step.content} ({step.status})" for step in update.entries))
            case "usage_update" if self._is_unmetered and update.cost:
                if update.cost.currency == "USD" and 0 <= update.cost.amount < float("inf"):
                    self.meter.add(growth(self.meter.total, Usage(cost_usd=update.cost.amount)))

    def _log_tool(self, call: "schema.ToolCallStart | schema.ToolCallProgress") -> None:
        """A call's title may come late, or change once its input is known."""
        if call.session_update == "tool_call":
            self._log(self.said)
            self.said, self.used_tools = "", True
        if (title := call.title) and (call.tool_call_id, title) != self._last_call:
            self._last_call = call.tool_call_id, title
            self.note_tool(well_formed(" ".join(title.split())))
        if call.status == "failed":
            self._log("The tool failed.")

    def _log(self, text: str) -> None:
        if text.strip():
            self.executor.say(self.executor.scrub(well_formed(text.strip()))[:2000])

    def transcript(self) -> bytes | None:
        """None if the agent cannot load a conversation, or its files are too large to keep."""
        if not self._can_load:
            return None
        return saved.pack(self.id, self._checkout, self.home, self._files() - self._ours)

    def _files(self) -> set[str]:
        return set(saved.files_in(self.home, self.agent.state))

    def _restore(self) -> None:
        if self.earlier:
            self.id = saved.unpack(self.earlier.transcript, self, self._checkout, self._ours)


class Acp(Program):
    session = AcpSession
    remark = "Any agent that speaks the Agent Client Protocol:"
    example = (("name", "any"), ("command", ("/opt/agent/run", "--acp")))

    @staticmethod
    def access_for(settings: ProviderSettings) -> Access:
        """An agent that Fleet does not know and has no key for may have a model of its own."""
        agent = agent_of(settings)
        is_stated = settings.base_url or settings.api_key_env or settings.relay
        if agent.api or is_stated or "protocol" in settings.model_fields_set:
            return Access(settings, agent.api)
        apis = sorted((OPENAI, ANTHROPIC), key=lambda api: api.keys[0] not in settings.env)
        for api in apis:
            if value_of(api.keys[0]):
                return Access(settings, api)
        return UnrelayedAccess(settings) if agent is OTHER else Access(settings)

    @classmethod
    def discover(cls) -> list[Json]:
        return [
            {"name": name, "command": [name, *agent.start]}
            for name, agent in KNOWN.items()
            if agent.start is not None and shutil.which(name)
        ]


KIND = Acp
