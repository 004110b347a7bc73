"""Any executable as an agent. Its exit status alone says how it ended."""

import contextlib
import os
from dataclasses import replace

from pydantic import BaseModel, Field, ValidationError

from fleet.agents import launch
from fleet.agents.meter import Meter
from fleet.agents.provider import Assignment, Reply, Spend
from fleet.domain.attempt import Outcome, Usage
from fleet.sandbox.bench import Bench
from fleet.sandbox.process import Command, Result
from fleet.settings import ProviderSettings

USAGE_PREFIX = "FLEET_USAGE "
OUTCOMES = {
    os.EX_DATAERR: Outcome.IMPOSSIBLE,
    os.EX_TEMPFAIL: Outcome.RATE_LIMITED,
    os.EX_NOPERM: Outcome.UNAUTHENTICATED,
}


class UsageLine(BaseModel):
    input_tokens: int = Field(0, ge=0, lt=2**40)
    output_tokens: int = Field(0, ge=0, lt=2**40)
    cost_usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    model: str | None = Field(None, max_length=200)


class CommandAgent:
    def __init__(self, settings: ProviderSettings) -> None:
        self.settings = settings

    def probe(self, bench: Bench) -> Reply:
        command = launch.probe_command(bench, self.settings, self.settings.command)
        return _run(bench, command, Meter(self.settings))

    def work(self, bench: Bench, assignment: Assignment, spend: Spend) -> Reply:
        command = launch.work_command(bench, self.settings, assignment, self.settings.command)
        return _run(bench, command, Meter(self.settings, spend))


def _run(bench: Bench, command: Command, meter: Meter) -> Reply:
    def read(line: str) -> bool:
        if line.startswith(USAGE_PREFIX):
            with contextlib.suppress(ValidationError):
                stated = UsageLine.model_validate_json(line.removeprefix(USAGE_PREFIX))
                meter.add(Usage(**stated.model_dump()))
        return meter.over_budget

    ready = launch.with_program(command)
    if ready is None:
        return launch.not_installed(command)
    result = bench.run(replace(ready, on_line=read))
    reply = Reply(Outcome.OVER_BUDGET) if meter.over_budget else _reply(result)
    return replace(reply, usage=meter.total)


def _reply(result: Result) -> Reply:
    if result.hung:
        return launch.hung(result)
    lines = result.output.splitlines()
    said = "\n".join(line for line in lines if not line.startswith(USAGE_PREFIX))
    if result.ok:
        return Reply(Outcome.DONE, said)
    if result.code in OUTCOMES:
        return Reply(OUTCOMES[result.code], launch.last_words(said))
    return launch.crashed(result)
