"""How an agent's program is started: what it may see, and for how long it may run."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fleet.agents.provider import Assignment, Reply
from fleet.domain.attempt import Outcome
from fleet.project.toolchains import package_variables
from fleet.sandbox.bench import Bench
from fleet.sandbox.process import Command, Result
from fleet.sandbox.variables import installation, outermost
from fleet.settings import Limits, ProviderSettings

PROBE_PROMPT = "Reply OK. Use no tool."
PROBE_S = 60
START_UP_S = 8


def probe_seconds(limits: Limits) -> float:
    return min(PROBE_S, limits.stall_s + START_UP_S)


def work_command(
    bench: Bench, settings: ProviderSettings, assignment: Assignment, argv: Sequence[str] | str
) -> Command:
    variables = {
        "FLEET_ROLE": assignment.role,
        "FLEET_CORRELATION_KEY": assignment.key,
        "FLEET_TIER": str(settings.tier),
        "FLEET_OUTBOX": str(assignment.outbox),
    }
    readable = list(assignment.readable)
    if assignment.handback:
        variables["FLEET_HANDBACK"] = str(assignment.handback)
        readable.append(assignment.handback)
    return Command(
        argv=argv,
        cwd=assignment.checkout,
        env=package_variables(bench.cache_dir).always | passed(settings.env) | variables,
        stdin=assignment.prompt,
        network=True,
        readable=readable,
        writable=[assignment.outbox, *filter(Path.exists, settings.mounts)],
        timeout_s=bench.settings.limits.attempt_s,
    )


def probe_command(bench: Bench, settings: ProviderSettings, argv: Sequence[str]) -> Command:
    """Runs in an empty folder, and belongs to no item."""
    folders = bench.folder("probe"), bench.folder("outbox")
    nothing = Assignment("coder", "probe", PROBE_PROMPT, *folders)
    command = work_command(bench, settings, nothing, argv)
    return replace(
        command,
        env={**command.env, "FLEET_ROLE": "probe"},
        timeout_s=probe_seconds(bench.settings.limits),
        quiet=True,
    )


def passed(names: Sequence[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def with_program(command: Command) -> Command | None:
    """The command with its executable and scripts readable. None if there is no executable."""
    name, *arguments = list(command.argv)
    found = shutil.which(name)
    if found is None:
        return None
    program = Path(found).absolute()
    scripts = [Path(word) for word in arguments if word.startswith("/") and _is_file(word)]
    files = [program, *_interpreter(program), *scripts]
    needed = outermost(path for file in files for path in installation(file))
    return replace(
        command,
        argv=[str(program), *arguments],
        readable=[*command.readable, *needed],
    )


def not_installed(command: Command) -> Reply:
    return Reply(Outcome.UNAVAILABLE, f"`{command.argv[0]}` is not found or not executable")


def hung(result: Result) -> Reply:
    how = "showed no activity" if result.ending == "stalled" else "ran out of time"
    return Reply(Outcome.HUNG, f"{how} and was ended after {result.seconds:.0f} s")


def crashed(result: Result) -> Reply:
    said = last_words(result.output)
    return Reply(Outcome.CRASHED, f"exited with status {result.code}" + (said and f": {said}"))


def last_words(output: str) -> str:
    """The end of the last paragraph."""
    paragraph = output.replace("\r\n", "\n").strip().rpartition("\n\n")[2]
    return "\n".join(paragraph.splitlines()[-10:])[-2000:]


def _is_file(word: str) -> bool:
    return os.access(word, os.R_OK) and Path(word).is_file()


def _interpreter(program: Path) -> list[Path]:
    if not os.access(program, os.R_OK):
        return []
    with program.open("rb") as file:
        first = os.fsdecode(file.readline(512))
    words = first[2:].split() if first.startswith("#!") else []
    return [Path(found) for word in words if (found := shutil.which(word))]
