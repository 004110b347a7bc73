"""Finds the programs of a built-in server."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from fleet.project.provision import provide
from fleet.project.services import postgres, redis
from fleet.sandbox.bench import Bench

_BUILT_IN = {"postgres": postgres, "redis": redis}


def server_programs(bench: Bench, kind: str, tools: Sequence[str]) -> Path:
    """The folder: of the version in `tools`, else the machine's own, else conda-forge's.

    Raises `missing_tool` if there is none.
    """
    program, package = _BUILT_IN[kind].PROGRAM, _BUILT_IN[kind].PACKAGE
    places = [*bench.variables["PATH"].split(os.pathsep), *postgres.off_path()]
    own = shutil.which(program, path=os.pathsep.join(places))
    stated = next((tool for tool in tools if re.match(rf"{package}(?![\w-])", tool)), None)
    if own and not stated:
        return Path(own).absolute().parent if kind == "redis" else Path(own).resolve().parent
    return provide(bench, stated or package)
