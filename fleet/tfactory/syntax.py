"""Parses Python and JavaScript with the interpreters that the project itself runs on."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fleet.project.project import Project

_PYTHON = """
import json, os, sys, warnings
warnings.simplefilter("ignore")
for name in json.load(sys.stdin):
    if os.path.isfile(name) and not os.path.islink(name):
        try:
            compile(open(name, "rb").read(), name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            print(json.dumps([name, type(error).__name__ + ": " + str(error)]))
"""

# A file may be a script or a module. One that trips over a tag is JSX, which is not for node.
_NODE = """
const fs = require("fs"), vm = require("vm");
for (const name of JSON.parse(fs.readFileSync(0, "utf8"))) {
  if (!fs.lstatSync(name, {throwIfNoEntry: false})?.isFile()) continue;
  const source = fs.readFileSync(name, "utf8").replace(/^\\uFEFF?#!.*/, "");
  const errors = [];
  try { vm.compileFunction(source, [], {filename: name}); continue; } catch (e) { errors.push(e); }
  try { new vm.SourceTextModule(source); continue; } catch (e) { errors.push(e); }
  if (source.includes("@flow") || errors.some((e) => e.message.includes("token '<'"))) continue;
  const asModule = /^\\s*(import|export)\\b/m.test(source);
  const line = asModule ? null : errors[0].stack.match(/:(\\d+)\\n/);
  const where = line ? ` (line ${line[1]})` : "";
  console.log(JSON.stringify([name, `SyntaxError: ${errors[+asModule].message}${where}`]));
}
"""


class Parser(NamedTuple):
    language: str
    suffixes: tuple[str, ...]
    argv: tuple[str, ...]


PARSERS = (
    Parser("Python", (".py",), ("python3", "-I", "-S", "-c", _PYTHON)),
    Parser(
        "JavaScript",
        (".js", ".mjs", ".cjs"),
        ("node", "--experimental-vm-modules", "--no-warnings", "-e", _NODE),
    ),
)


def syntax_errors(
    project: Project, parser: Parser, paths: Sequence[str], readable: Sequence[Path] = ()
) -> dict[str, str] | None:
    """The error of each file that does not parse. None if there is no such interpreter."""
    errors: dict[str, str] = {}

    def collect(line: str) -> None:
        if re.match(r'\[".*"\]$', line.strip()):
            errors.update([json.loads(line)])

    result = project.run(
        shlex.join(parser.argv),
        stdin=json.dumps(list(paths)),
        on_line=collect,
        readable=readable,
        quiet=True,
    )
    return errors if result.ok else None
