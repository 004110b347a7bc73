"""Imports source files with only the runtime dependencies in sight, and says what they lack.

Reads `{"files", "required", "dev_extras"}` as JSON, and prints `[file, module]` for each failure.
`files` gives each file's modules that only its functions import.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import signal
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

PATIENCE_S = 20


def _key(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def _needed(required: list[str], dev_extras: list[str], installed: dict[str, Any]) -> set[str]:
    """The distributions that `required` and the project's own packages bring, however deep."""
    pending = list(required)
    for name, distribution in installed.items():
        if "dir_info" in (distribution.read_text("direct_url.json") or ""):
            extras = distribution.metadata.get_all("Provides-Extra") or ()
            pending.append(f"{name}[{','.join(each for each in extras if each not in dev_extras)}]")
    seen = set()
    while pending:
        found = re.match(r"([\w.-]+)\s*(?:\[(.*?)\])?", pending.pop().strip())
        name, extras = (_key(found[1]), found[2] or "") if found else ("", "")
        for extra in {"", *(_key(each.strip()) for each in extras.split(","))}:
            if name in installed and (name, extra) not in seen:
                seen.add((name, extra))
                for line in installed[name].requires or ():
                    only_for = re.findall(r"""extra\s*==\s*["']([^"']+)""", line) or [""]
                    pending += [line] if extra in map(_key, only_for) else []
    return {name for name, _ in seen}


def _modules(distribution: Any) -> set[str]:
    return {file.parts[0].partition(".")[0] for file in distribution.files or ()}


class _Hider:
    def __init__(self, hidden: set[str]) -> None:
        self._hidden = hidden

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._hidden:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _load(file: str, deferred: list[str], hidden: set[str]) -> None:
    """In a process of its own. A file that fails in any other way is the tests' business."""
    path, answer = Path(file).absolute().with_suffix(""), os.dup(1)
    os.dup2(2, 1)
    signal.alarm(PATIENCE_S)
    root = next(up for up in path.parents if not (up / "__init__.py").exists())
    sys.path[:0] = [str(root), str(Path.cwd())]
    hidden -= {entry.stem for entry in root.iterdir()}
    sys.meta_path.insert(0, _Hider(hidden))
    try:
        for name in hidden.intersection(deferred):
            importlib.import_module(name)
        importlib.import_module(
            ".".join(p for p in path.relative_to(root).parts if p != "__init__")
        )
    except ModuleNotFoundError as error:
        if error.name in hidden:
            os.write(answer, (json.dumps([file, error.name]) + "\n").encode())
    finally:
        os._exit(0)


def main() -> None:
    asked = json.load(sys.stdin)
    installed = {_key(each.metadata["Name"] or ""): each for each in metadata.distributions()}
    needed = _needed(asked["required"], asked["dev_extras"], installed)
    hidden = {module for each in installed.values() for module in _modules(each)}
    hidden -= {module for name in needed for module in _modules(installed[name])}
    for file, deferred in asked["files"].items():
        if not os.fork():
            _load(file, deferred, hidden)
        os.wait()


if __name__ == "__main__":
    main()
