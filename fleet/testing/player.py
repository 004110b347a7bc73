"""The scripted agent's executable. It runs inside the sandbox, on the standard library alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def main(folder: Path) -> int:
    role, key = os.environ["FLEET_ROLE"], os.environ.get("FLEET_CORRELATION_KEY", "")
    number = _record(folder, role, key)
    scripts = json.loads((folder / "script.json").read_text("utf-8").replace("@KEY@", key))
    turns = scripts.get(key, {}).get(role) or scripts[""].get(role)
    return _play(folder, turns[min(number, len(turns) - 1)]) if turns else 0


def _record(folder: Path, role: str, key: str) -> int:
    """Note this call, and return how many like it came before."""
    calls = folder / "calls" / f"{role}-{key}"
    calls.mkdir(parents=True, exist_ok=True)
    handback = os.environ.get("FLEET_HANDBACK")
    call = {
        "role": role,
        "key": key,
        "tier": int(os.environ.get("FLEET_TIER", 1)),
        "prompt": sys.stdin.read(),
        "handback": json.loads(Path(handback).read_bytes()) if handback else None,
        "at": time.time(),
    }
    number = len(list(calls.glob("*.json")))
    draft = calls / f"{os.urandom(4).hex()}.new"
    draft.write_text(json.dumps(call))
    draft.replace(draft.with_suffix(".json"))
    return number


def _play(folder: Path, turn: dict[str, Any]) -> int:
    for name, text in turn["write"].items():
        if text is None:
            Path(name).unlink(missing_ok=True)
        else:
            _write(Path(name), text)
    for name, body in turn["outbox"].items():
        text = body if isinstance(body, str) else json.dumps(body)
        _write(Path(os.environ["FLEET_OUTBOX"], name), text)
    if turn["shell"]:
        variables = os.environ | {"AGENT_FOLDER": str(folder)}
        subprocess.run(turn["shell"], shell=True, check=False, env=variables)
    if turn["say"]:
        print(turn["say"], flush=True)
    while turn["busy_until"] and not (folder / f"{turn['busy_until']}.released").exists():
        print("working", flush=True)
        time.sleep(0.2)
    while turn["hang"]:
        time.sleep(3600)
    return int(turn["exit"])


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
