"""A `command` provider that leaves its prompt in a folder, and waits for somebody to answer.

`desk.py FOLDER` is the provider, for any role. Each turn gets a folder with `prompt.md` and `run`,
a copy of this file. `run COMMAND`, or `run` with a script on its input, has the waiting provider
run that in its sandbox. `run --done SUMMARY` ends the turn.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

POLL_S, BEAT_S, COMMAND_S = 0.3, 10, 300
SHOWN_CHARS = 30_000


def put(path, text):
    """So that nobody reads half of it."""
    draft = path.with_name(f"{path.name}.draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def waiting(folder):
    return [each.parent for each in folder.glob("*/prompt.md")]


def serve(folder, key, role):
    turn = folder / f"{key}.{len(list(folder.glob(f'{key}.*'))) + 1}.{role}"
    turn.mkdir()
    (turn / "run").write_text(f"#!/usr/bin/env python3\n{Path(__file__).read_text()}")
    (turn / "run").chmod(0o755)
    put(turn / "prompt.md", sys.stdin.read())
    beat = 0.0
    try:
        while not (turn / "done").exists():
            for request in sorted(turn.glob("*.request")):
                if not request.with_suffix(".result").exists():
                    put(request.with_suffix(".result"), execute(request))
            if time.monotonic() > beat:
                print(".", end="", flush=True)  # Silence would be taken for a hang.
                beat = time.monotonic() + BEAT_S
            time.sleep(POLL_S)
        print("", (turn / "done").read_text(encoding="utf-8"), sep="\n")
    finally:
        (turn / "prompt.md").replace(turn / "answered.md")


def execute(request):
    """Without the proxy to the package indexes, whose later releases hold the real fix."""
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(["bash", request], env=env, start_new_session=True, **streams)
        try:
            code = process.wait(COMMAND_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            code = process.wait()
        output.seek(0)
        return json.dumps([code, output.read().decode(errors="replace")[-SHOWN_CHARS:]])


def ask(turn, words):
    if words[:1] == ["--done"]:
        put(turn / "done", " ".join(words[1:]))
        return 0
    request = turn / f"{time.time_ns()}.request"
    put(request, " ".join(words) or sys.stdin.read())
    while not request.with_suffix(".result").exists():
        if not (turn / "prompt.md").exists():
            return "This turn is over."
        time.sleep(POLL_S)
    code, output = json.loads(request.with_suffix(".result").read_text())
    print(output, end="")
    return code


if __name__ == "__main__":
    if Path(__file__).name == "run":
        sys.exit(ask(Path(__file__).parent, sys.argv[1:]))
    if (role := os.environ["FLEET_ROLE"]) != "probe":
        serve(Path(sys.argv[1]), os.environ["FLEET_CORRELATION_KEY"], role)
