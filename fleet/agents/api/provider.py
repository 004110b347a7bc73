"""The agent's loop: ask the model, run its tool calls, and check the limits in between."""

from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from fleet.agents import credentials, launch
from fleet.agents.api.endpoint import Endpoint
from fleet.agents.api.tools import TOOLS, Tools
from fleet.agents.meter import Meter
from fleet.agents.provider import Assignment, Reply, Spend, concluded
from fleet.domain.attempt import Outcome, Usage
from fleet.sandbox.bench import Bench
from fleet.settings import ProviderSettings

INSTRUCTIONS = (
    "You are a coding agent, alone in a repository. Work through the tools. "
    "A reply without a tool call ends your turn."
)
MAX_REQUESTS = 300
DEFINITIONS = [
    ToolDefinition(
        name=name, description=tool.__doc__, parameters_json_schema=tool.model_json_schema()
    )
    for name, tool in TOOLS.items()
]


class ApiAgent:
    def __init__(self, settings: ProviderSettings) -> None:
        self.settings = settings

    def probe(self, bench: Bench) -> Reply:
        if missing := credentials.missing_key(self.settings):
            return Reply(Outcome.UNAUTHENTICATED, missing)
        seconds = launch.probe_seconds(bench.settings.limits)
        with Endpoint(bench, self.settings, seconds) as endpoint:
            answer = endpoint.ask([ModelRequest.user_text_prompt(launch.PROBE_PROMPT)], [])
        if isinstance(answer, Reply):
            return answer
        return concluded(answer.text or "", used_tools=False)

    def work(self, bench: Bench, assignment: Assignment, spend: Spend) -> Reply:
        if missing := credentials.missing_key(self.settings):
            return Reply(Outcome.UNAUTHENTICATED, missing)
        meter = Meter(self.settings, spend)
        with Endpoint(bench, self.settings, bench.settings.limits.attempt_s) as endpoint:
            tools = Tools(bench, self.settings, assignment)
            reply = _converse(endpoint, tools, assignment.prompt, meter)
        if reply.outcome is Outcome.DONE:
            bench.say(reply.detail)
        return replace(reply, usage=meter.total)


def _converse(endpoint: Endpoint, tools: Tools, prompt: str, meter: Meter) -> Reply:
    messages: list[ModelMessage] = [
        ModelRequest.user_text_prompt(prompt, instructions=INSTRUCTIONS)
    ]
    for step in range(MAX_REQUESTS):
        if meter.over_budget:
            return Reply(Outcome.OVER_BUDGET)
        answer = endpoint.ask(messages, DEFINITIONS)
        if isinstance(answer, Reply):
            return answer
        used = answer.usage
        meter.add(Usage(input_tokens=used.input_tokens, output_tokens=used.output_tokens))
        if not answer.tool_calls:
            return concluded(answer.text or "", used_tools=step > 0)
        results = [
            ToolReturnPart(
                call.tool_name,
                tools.call(call.tool_name, call.args_as_json_str(), endpoint.seconds_left),
                call.tool_call_id,
            )
            for call in answer.tool_calls
        ]
        messages += [answer, ModelRequest(results, instructions=INSTRUCTIONS)]
    return Reply(Outcome.HUNG, f"was not done after {MAX_REQUESTS} model requests")
