"""Writes the reference pages for the commands, the settings, the project file and the Python API.

A setting's meaning is the string below it in its class. Only this script reads those, from the
source, so they cost a running command nothing. A field that is part of a JSON Schema has its
`description` instead.
"""

import ast
import dataclasses
import inspect
import itertools
import json
import typing
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

import fleet
import fleet.testing
from fleet.cli.main import app
from fleet.domain.environment import ProjectFile
from fleet.settings import Settings

ROOT = Path(__file__).parent.parent

_INTERNAL = {
    *("Fleet.started", "Fleet.lacks_keys", "Fleet.find", "Run.activity", "Run.follow"),
    "Settings.config_file",
}
_SHARED_FROM = 3
_STARTS = " Starts the fleet if none runs."
"""Each command's own help says this, and the page says it once."""
_COMMANDS = """\
# Commands

`--config FILE` and `--json` go before or after a command's name. With `--json`, standard output is
[one JSON document](results.md). `fleet --version` prints the version.

A `KEY` is an item's key. Where repositories share one, write `repo#key`; the last part of the
repository's path is enough. A `BRIEF` is a file, a folder or an issue's URL. A command with
`--no-wait` starts the fleet if none runs, and follows its items to their end. Given several keys, a
command acts on all of them or on none.

The exit status is 0 if everything was delivered, closed or passed, 1 if something was not, and 2
for bad input, when nothing is enqueued. `status`, `logs`, `submit` and `cancel` exit 0 whatever
the items' states.
"""
_SETTINGS = """\
# Settings

Fleet reads `--config FILE`, else the file in `FLEET_CONFIG`, else `./fleet.toml`. Every table is
optional, an unknown setting is an error, and relative paths start from the file's folder. A
variable overrides any setting: `FLEET_MERGE=auto`, `FLEET_LIMITS__STALL_S=60`, or
`FLEET_NOTIFY_URLS='["mailto://..."]'`. Names that end in `_s` are seconds, and defaults are in
brackets.

If the file is broken, `status`, `report`, `logs` and `cancel` still work, unless `home` or
`database_url` is itself in doubt. An item keeps
[the settings that it was submitted with](../how-to/share-a-fleet.md).
"""
_PROJECT_FILE = """\
# The project file

`fleet-project.toml` says how a repository runs, and Fleet [detects](toolchains.md) what it leaves
out. [Set up a repository](../how-to/set-up-a-repository.md) has an example.

The file lies at the root, is UTF-8, and has at most 200,000 characters. It is read from the base
commit and is always a protected path, so a change cannot alter how it is itself tested. An unknown
key, a wrong value or a component that does not exist blocks the item as `bad_project_file`.
"""
_PYTHON = """\
# The Python API

[Use Fleet from Python](../how-to/use-fleet-from-python.md) has examples. `Results` and
`ItemResult` have the fields of [the JSON results](results.md).
"""


def meanings(kind: type) -> dict[str, str]:
    """The string below each attribute of the class."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for above, below in itertools.pairwise(definition.body):
        match above, below:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
    return found


def _said(text: str | None, subject: str) -> str:
    if not text:
        raise ValueError(f"{subject} has no description for the reference")
    return " ".join(text.split())


def _nested(annotation: Any) -> type[BaseModel] | None:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_nested, typing.get_args(annotation))), None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return " (required)"
    if field.default_factory or field.default in (None, "", (), {}):
        return ""
    return f" (`{json.dumps(field.default)}`)"


def tables(model: type[BaseModel], path: str = "") -> Iterator[str]:
    """The model's own keys, and then each table within it under its TOML heading."""
    below, rows, inner = meanings(model), [], []
    for name, field in model.model_fields.items():
        subject = f"{model.__name__}.{name}"
        if subject in _INTERNAL:
            continue
        meaning = _said(below.get(name) or field.description, subject)
        if nested := _nested(field.annotation):
            container = typing.get_origin(field.annotation)
            place = path + name + ".NAME" * (container is dict)
            heading = f"[[{place}]]" if container is tuple else f"[{place}]"
            inner += [f"## `{heading}`\n\n{meaning}\n", *tables(nested, f"{place}.")]
        else:
            rows.append(f"- `{name}`{_default(field)}: {meaning}\n")
    yield "".join(rows)
    yield from inner


def _argument(parameter: Any) -> str:
    name = (parameter.metavar or parameter.name.upper()).strip("[]")
    return name if parameter.required else f"[{name}]"


def _value(option: Any) -> str:
    stated = option.type_descriptor.annotation
    for each in (stated, *typing.get_args(stated)):
        if inspect.isclass(each) and issubclass(each, Enum):
            return "|".join(member.value for member in each)
        if typing.get_origin(each) is typing.Literal:
            return "|".join(typing.get_args(each))
    return str(option.metavar or option.name.rpartition("_")[2].upper())


def _option(option: Any, command: str) -> str:
    value = "" if option.is_flag else f" {_value(option)}"
    line = f"- `{', '.join(option.opts)}{value}`: {_said(option.help, f'{command} {option.name}')}"
    if option.required:
        return f"{line} Required."
    return line if option.is_flag or not option.default else f"{line} Default: `{option.default}`."


def _commands() -> Iterator[str]:
    """An option that means the same to several commands is described once, before them."""
    group: Any = typer.main.get_command(app)
    lines = {
        name: {each: _option(each, name) for each in command.params if _is_own_option(each)}
        for name, command in group.commands.items()
    }
    uses = Counter(line for own in lines.values() for line in own.values())
    common = [line for line, count in uses.items() if count >= _SHARED_FROM]
    yield "## Shared options\n\n" + "".join(f"{line}\n" for line in common)
    for name, command in group.commands.items():
        arguments = [_argument(each) for each in command.params if not _is_option(each)]
        shared = [f"`{o.opts[-1]}`" for o, line in lines[name].items() if line in common]
        takes = f" Takes {', '.join(shared)}." * bool(shared)
        does = _said(command.help, name).removesuffix(_STARTS)
        yield f"## `fleet {' '.join([name, *arguments])}`\n\n{does}{takes}\n"
        if own := [line for line in lines[name].values() if line not in common]:
            yield "".join(f"{line}\n" for line in own)


def _is_option(parameter: Any) -> bool:
    return bool(parameter.opts[0].startswith("-"))


def _is_own_option(parameter: Any) -> bool:
    return _is_option(parameter) and parameter.name not in ("config", "as_json")


def _call(name: str, function: Any) -> str:
    stated = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in stated if each.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def _members(kind: type) -> Iterator[tuple[str, str]]:
    if dataclasses.is_dataclass(kind):
        below = meanings(kind)
        for field in dataclasses.fields(kind):
            yield f"`{field.name}`", _said(below.get(field.name), f"{kind.__name__}.{field.name}")
    elif (constructor := vars(kind).get("__init__")) and constructor.__doc__:
        yield _call(kind.__name__, kind), _said(constructor.__doc__, kind.__name__)
    for name, member in vars(kind).items():
        subject = f"{kind.__name__}.{name}"
        if name.startswith(("_", "model_")) or subject in _INTERNAL:
            continue
        if isinstance(member, property):
            yield f"`{name}`", _said(member.__doc__, subject)
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield _call(name, getattr(kind, name)), _said(member.__doc__, subject)


def _python() -> Iterator[str]:
    for module in (fleet, fleet.testing):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            is_class = inspect.isclass(value)
            heading = f"`{path}`" if is_class else _call(path, value)
            yield f"## {heading}\n\n{_said(value.__doc__, path)}\n"
            if is_class and (rows := list(_members(value))):
                yield "".join(f"- {member}: {meaning}\n" for member, meaning in rows)


def generated() -> dict[str, str]:
    """The text of each page, by its path in the repository."""
    pages = {
        "commands": [_COMMANDS, *_commands()],
        "settings": [_SETTINGS, *tables(Settings)],
        "project-file": [_PROJECT_FILE, *tables(ProjectFile)],
        "python-api": [_PYTHON, *_python()],
    }
    mark = "<!-- Written by `make schemas` from the code. -->\n"
    return {f"docs/reference/{name}.md": mark + "\n".join(parts) for name, parts in pages.items()}


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text)
