"""The agent's loop: ask the model, run its tool calls, and check the limits in between."""

from dataclasses import replace

from pydantic_ai.messages import (
    BinaryContent,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from fleet.agents import launch
from fleet.agents.access import Access
from fleet.agents.api.endpoint import Endpoint, TooLong
from fleet.agents.api.history import History
from fleet.agents.api.tools import TOOLS, Tools
from fleet.agents.fields import well_formed
from fleet.agents.meter import Meter
from fleet.agents.provider import Assignment, Reply, Spend, concluded
from fleet.agents.relay.server import Relay
from fleet.domain.attempt import Outcome
from fleet.domain.conversation import TRANSCRIPT_BYTES
from fleet.sandbox.executor import Executor

INSTRUCTIONS = (
    "You are a coding agent, alone in a repository. Work through the tools. "
    "A reply without a tool call ends your turn."
)
CUT_OFF = (
    "Your reply was cut off at the output limit, and its tool calls were not run. "
    "Go on in smaller steps."
)
TEXT_ONLY = "The request held images. If this model reads only text, set `sees_images = false`."
_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
"""An SVG is text, which the agent reads with its tool."""
MAX_REQUESTS = 1000
MAX_CUT_OFF = 3
DEFINITIONS = [
    ToolDefinition(
        name=name, description=tool.__doc__, parameters_json_schema=tool.model_json_schema()
    )
    for name, tool in TOOLS.items()
]


def probe(executor: Executor, access: Access) -> Reply:
    seconds = launch.probe_seconds(executor.settings.limits)
    meter = Meter(access)
    with (
        Relay(executor, meter, probe=True) as relay,
        Endpoint(executor, access, relay, seconds) as endpoint,
    ):
        # With tools, since a model may answer plain questions and still refuse those.
        answer = endpoint.ask([ModelRequest.user_text_prompt(launch.PROBE_PROMPT)], DEFINITIONS)
    if not isinstance(answer, Reply):
        answer = concluded(answer.text or "", used_tools=bool(answer.tool_calls))
    return replace(relay.judge(answer), usage=meter.total)


def work(executor: Executor, access: Access, assignment: Assignment, spend: Spend) -> Reply:
    instructions = f"{INSTRUCTIONS}\n\n{assignment.instructions.text}".strip()
    earlier = assignment.conversation.transcript if assignment.conversation else None
    images = [
        BinaryContent(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])
        for file in assignment.images
        if access.settings.sees_images and file.suffix in _MEDIA_TYPES
    ]
    try:
        history = History(well_formed(instructions), assignment.prompt, earlier, images)
    except ValueError:
        return Reply(Outcome.CRASHED, "the stored conversation cannot be read")
    meter = Meter(access, spend)
    with (
        Relay(executor, meter) as relay,
        Endpoint(executor, access, relay, executor.settings.limits.attempt_s) as endpoint,
    ):
        reply = _converse(endpoint, Tools(executor, access, assignment), history)
    if reply.outcome is Outcome.DONE:
        executor.say(reply.detail)
        if len(transcript := history.transcript) <= TRANSCRIPT_BYTES:
            reply = replace(reply, transcript=transcript)
    reply = replace(relay.judge(reply), usage=meter.total)
    if images and relay.refusal and not relay.has_answered:
        return replace(reply, outcome=Outcome.DECLINED, detail=f"{reply.detail} {TEXT_ONLY}")
    return reply


def _converse(endpoint: Endpoint, tools: Tools, history: History) -> Reply:
    used_tools, cut_off = False, 0
    for _ in range(MAX_REQUESTS):
        answer = endpoint.ask(history.request(), DEFINITIONS)
        if isinstance(answer, TooLong) and history.make_room():
            continue
        if isinstance(answer, Reply):
            return answer
        cut_off = cut_off + 1 if answer.finish_reason == "length" else 0
        if cut_off > MAX_CUT_OFF:
            return Reply(Outcome.CRASHED, "its replies keep being cut off at the output limit")
        if cut_off:
            history.add(ModelResponse([TextPart((answer.text or "").strip() or "[cut off]")]))
            history.tell([UserPromptPart(CUT_OFF)])
            continue
        history.add(answer)
        if not answer.tool_calls:
            return concluded(answer.text or "", used_tools=used_tools)
        results: list[ModelRequestPart] = [
            ToolReturnPart(
                call.tool_name,
                tools.call(call.tool_name, call.args_as_json_str(), endpoint.seconds_left),
                call.tool_call_id,
            )
            for call in answer.tool_calls
        ]
        history.tell(results)
        used_tools = True
    return Reply(Outcome.HUNG, f"was not done after {MAX_REQUESTS} model requests")
