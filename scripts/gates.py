"""Writes what follows from the gates' declarations: the docs' page, and the table of levels."""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path

from fleet.tfactory.gate import Code, Phase
from fleet.tfactory.gates import OTHER_STAGES, registry

ROOT = Path(__file__).parent.parent

_MODULE = '''\
"""Written by `make schemas` from fleet/tfactory/gates/, which lower layers cannot import."""

from typing import NamedTuple


class Row(NamedTuple):
    level: str
    settable: tuple[str, ...]
    words: str


# fmt: off
CODES = {{
{rows}
}}
'''
_PAGE = """\
<!-- Written by `make schemas` from fleet/tfactory/gates/. -->
# Gates

A gate is a rule that work must pass. These are the codes of all of them, in the order in which they
run. [How work is verified](../explanation/verification.md) says how they decide.

| Level | An objection |
|---|---|
| firm, where no other is named | goes to the fixer, and stands until it is fixed |
| refuse | goes to the fixer, who may dispute it |
| once | goes to the fixer once, and is then a concern |
| review | is a concern: the work waits for a person |
| note | appears in the report |

[`gates.levels`](../how-to/judge-pull-requests.md#set-a-gates-level) can change any but a firm one.
{sections}"""
_HEADINGS = {
    Phase.READ: "Reading the change",
    Phase.INSTALL: "Installing it",
    Phase.LINT: "Lint and checks",
    Phase.TEST: "The repository's tests",
    Phase.RESULTS: "Their results, beside the base's",
    Phase.PROVE: "The criteria's proofs",
    Phase.COMPARE: "Whether the evidence could have failed",
    Phase.STRESS: "Costly runs, for work with no finding",
    Phase.REVIEW: "The reviewer",
}


def _level(code: Code) -> str:
    if code.settable == ("refuse",):
        return ""
    if "note" in code.settable:
        return f" ({code.level})"
    others = "".join(f" or {level}" for level in code.settable if level != code.level)
    return f" (only {code.level}{others})"


def _section(heading: str, codes: Iterable[Code]) -> str:
    entries = (f"- `{code.name}`{_level(code)}: {code.meaning}\n" for code in codes)
    return f"\n## {heading}\n\n{''.join(entries)}"


def _row(code: Code) -> str:
    settable = "".join(f'"{level}", ' for level in code.settable).strip()
    words = json.dumps(code.words, ensure_ascii=False)
    return f'    "{code.name}": Row("{code.level}", ({settable}), {words}),'


def generated() -> dict[str, str]:
    """The text of each file, by its path in the repository."""
    codes = [*(code for gate in registry() for code in gate.codes), *OTHER_STAGES]
    sections = [
        _section(_HEADINGS[phase], (code for gate in gates for code in gate.codes))
        for phase, gates in itertools.groupby(registry(), lambda gate: gate.phase)
    ]
    sections.append(_section("Other stages", OTHER_STAGES))
    rows = sorted(map(_row, codes))
    return {
        "docs/reference/gates.md": _PAGE.format(sections="".join(sections)),
        "fleet/domain/gate_codes.py": _MODULE.format(rows="\n".join(rows)).replace(
            "\n", "\n# ruff: noqa: E501\n", 1
        ),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text)
