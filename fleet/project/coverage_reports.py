"""Reads the line coverage that other tools write: LCOV, Cobertura, JaCoCo and Go's profile."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from fleet.project.results import read_report

Lines = dict[int, bool]
"""Whether each line that holds code was run."""
Hit = tuple[str, int, bool]

MAX_BLOCK_LINES = 10_000

_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ [1-9]\d* (\d+)")
_LCOV_LINE = re.compile(r"DA:(\d{1,9}),(\d+)")
_NO_CODE = re.compile(r"[\s\])};,]*(//.*|/\*.*|\*( .*|/)?|else \{|['\"]use strict['\"];?)?\s*")


def read_coverage(
    reports: Iterable[Path], wanted: Collection[str], root: Path, base: str = "."
) -> dict[str, Lines]:
    """The lines of the `wanted` files. Relative paths in a report start at the folder `base`."""
    measured: dict[str, Lines] = {}
    known: dict[str, str | None] = {}
    for name, line, ran in (hit for report in reports for hit in _hits(report)):
        if name not in known:
            known[name] = _meant(name, wanted, root, base)
        if path := known[name]:
            lines = measured.setdefault(path, {})
            if line:
                lines[line] = lines.get(line, False) or ran
    return measured


def merged(*parts: dict[str, Lines]) -> dict[str, Lines]:
    """A line ran if it ran in any of them."""
    whole: dict[str, Lines] = {}
    for path, lines in (item for part in parts for item in part.items()):
        known = whole.setdefault(path, {})
        known.update({line: ran or known.get(line, False) for line, ran in lines.items()})
    return whole


def holds_code(line: str) -> bool:
    """In a language with braces, whether a line is more than a comment or closing brackets."""
    return _NO_CODE.fullmatch(line) is None


def code_lines(source: str, lines: Lines) -> Lines:
    """For tools that count every line of a block, whatever it holds."""
    numbered = enumerate(source.split("\n"), 1)
    return {n: lines[n] for n, text in numbered if n in lines and holds_code(text)}


def _meant(name: str, wanted: Collection[str], root: Path, base: str) -> str | None:
    """Some tools name a file by its package, and so leave out the folders above that."""
    path = posixpath.normpath(posixpath.join(base, name)).removeprefix(f"{root}/")
    if path in wanted or os.access(root / path.replace("\0", ""), os.F_OK):
        return path if path in wanted else None
    fitting = [path for path in wanted if path.endswith(f"/{name}")]
    return fitting[0] if len(fitting) == 1 else None


def _hits(report: Path) -> Iterator[Hit]:
    """Line 0 only says that the file was measured."""
    content = read_report(report)
    if content.lstrip().startswith(b"<"):
        return _xml_hits(content)
    lines = content.decode(errors="replace").splitlines()
    return _go_hits(lines) if content.startswith(b"mode: ") else _lcov_hits(lines)


def _lcov_hits(lines: list[str]) -> Iterator[Hit]:
    name = ""
    for line in lines:
        if line.startswith("SF:"):
            yield (name := line[3:]), 0, False
        elif found := _LCOV_LINE.match(line):
            yield name, int(found[1]), bool(found[2].strip("0"))


def _go_hits(lines: list[str]) -> Iterator[Hit]:
    for found in filter(None, map(_GO_BLOCK.fullmatch, lines)):
        for line in range(int(found[2]), int(found[3]) + 1)[:MAX_BLOCK_LINES]:
            yield found[1], line, found[4] != "0"


def _xml_hits(content: bytes) -> Iterator[Hit]:
    try:
        tree = ElementTree.fromstring(b"" if b"<!ENTITY" in content else content)
    except ElementTree.ParseError:
        return
    for package in tree.iter("package"):
        for file in (*package.iter("class"), *package.iter("sourcefile")):
            is_jacoco = file.tag == "sourcefile"
            in_package = posixpath.join(package.get("name", ""), file.get("name", ""))
            name = in_package if is_jacoco else file.get("filename", "")
            yield name, 0, False
            for line in file.iter("line"):
                number, count = map(line.get, ("nr", "ci") if is_jacoco else ("number", "hits"))
                if re.fullmatch(r"\d{1,9}", number or ""):
                    yield name, int(number or 0), count not in (None, "0")
