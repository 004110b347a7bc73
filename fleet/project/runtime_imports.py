"""Loads source files with the runtime dependencies alone, as a user's install would have them."""

import contextlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fleet.domain.paths import is_aside
from fleet.onboarding.components import owner_of
from fleet.onboarding.toolchains.node.scripts import JAVASCRIPT, development_only, is_shipped
from fleet.onboarding.toolchains.python.manifest import (
    development_extras,
    is_in_product,
    runtime_requirements,
)
from fleet.project.component import Component
from fleet.project.project import Project
from fleet.project.python_environment import PLUGINS

_PATIENCE_S = 20


class NotLoaded(Exception):
    """The files could not be tried."""


def missing_at_runtime(project: Project, paths: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Of an installed project's files, those that need a development dependency, and which.

    Only Python and JavaScript that is not built first. Whatever a file does as it loads is done.
    `paths` gives for each the further modules that it must be able to import.
    """
    plans, missing = list(project.plans.values()), dict[str, str]()
    wanted = [path for path in sorted(paths) if not is_aside(path)]
    for plan in plans:
        component = project.components[plan.name]
        folder = component.folder
        own = {folder.local(p): sorted(paths[p]) for p in wanted if owner_of(p, plans) is plan}
        own = {name: modules for name, modules in own.items() if name in folder.files}
        for argv, options in _commands(component, own):
            ended = component.shell.run(argv, tools=False, quiet=True, **options)
            # A script's own exit ends Node's loader. Python's loads each file in a child.
            if ended.hung or (argv[0] == "python" and not ended.ok):
                raise NotLoaded("it did not end" if ended.hung else ended.output[-300:].strip())
            for line in ended.output.splitlines():
                with contextlib.suppress(ValueError, RecursionError):
                    match json.loads(line):
                        case [str(name), str(module)] if name in own:
                            missing[folder.from_root(name)] = module
    return missing


def _commands(
    component: Component, names: Mapping[str, list[str]]
) -> Iterator[tuple[list[str], dict[str, Any]]]:
    folder, language = component.folder, component.toolchain.language
    if language == "python":
        files = {n: more for n, more in names.items() if n.endswith(".py") and is_in_product(n)}
        required = runtime_requirements(folder)
        if files and required is not None:
            asked = {"files": files, "required": required, "dev_extras": development_extras(folder)}
            script = (PLUGINS / "fleet_imports.py").read_text()
            yield ["python", "-B", "-c", script], {"stdin": json.dumps(asked)}
    elif language == "node" and (hidden := development_only(folder)):
        for name in (each for each in names if each.endswith(JAVASCRIPT) and is_shipped(each)):
            argv = ["node", str(PLUGINS / "runtime_imports.cjs"), name, json.dumps(hidden)]
            yield argv, {"timeout_s": _PATIENCE_S}
