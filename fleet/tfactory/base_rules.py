"""Puts the base's settings and scripts under the change's source, so that it cannot loosen them."""

import contextlib
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping

from fleet.domain.paths import is_chore, is_code
from fleet.git.change.model import Change, Edit
from fleet.git.checkout import Checkout
from fleet.git.folder import Folder
from fleet.onboarding.rule_files import SHARED_FILES, is_settings, named_files, with_base_sections
from fleet.project.ci_steps import CiCommand, Kind
from fleet.project.project import Project
from fleet.sandbox.files import read_bytes
from fleet.source import parse
from fleet.tfactory.editing import files_from, rewrite

# A match is only a candidate: it counts if the command fails without it.
_SUPPRESSION = re.compile(
    r"(?:#|//|/\*+)\s*(noqa|(?:ruff|flake8|mypy|pyright|pylint|isort|yapf|fmt)\s*:|nosec|nolint"
    r"|nopmd|nosonar|checkstyle:\s*off"
    r"|pragma:? no cover|eslint|@ts-(?:nocheck|expect-error)|(?:istanbul|c8|v8) ignore"
    r"|@?[\w-]{1,30}(?::\s*|-)(?:ignore|disable|suppress)|shellcheck disable)"
    r"|#!?\[(allow|expect)\(|(?P<java>@(?:[\w.]+\.)?Suppress(?:FB)?Warnings)\b",
    re.IGNORECASE,
)
_MANY_LINES = re.compile(
    r"#\s*((ruff|flake8|mypy)\s*:|\w+:\s*(off|skip.file))|eslint(-disable)?(\s|\*|$)|@ts-nocheck"
    r"|#!\[",
    re.IGNORECASE,
)
_EVERY_RULE = re.compile(
    r"#\s*(noqa(?!:\s*[a-z]+\d)|type:\s*ignore(?!\s*\[))|eslint-disable(-next)?-line\s*(\*/|$)"
    r'|@ts-ignore|Warnings\(\W*"(all|PMD|checkstyle)"',
    re.IGNORECASE,
)
_GIT = "git -c user.name=Fleet -c user.email=fleet@localhost --literal-pathspecs"

Texts = dict[str, str | None]
"""What files should hold instead. None: they are as on the base."""


def base_settings(change: Change, base: Checkout, command: CiCommand) -> Texts:
    """Those of the command's settings and scripts that the change edits, adds or removes."""
    named = named_files(Folder(base, command.folder), command.line)
    helpers = {posixpath.dirname(path) for path in named if is_chore(path)}
    files, found = set(change.checkout.files()), Texts()
    for edit in change.edits:
        for path in {edit.path, edit.old_path}:
            folder, name = posixpath.split(path)
            # A stub beside a module is checked in the module's place.
            hides = path.endswith(".pyi") and not edit.old and path[:-1] in files
            is_helper = folder in helpers and is_code(path) and edit.old
            if name in SHARED_FILES:
                text = path == edit.path and with_base_sections(name, edit.before, edit.after)
                found |= {path: text} if text else {}
            elif is_settings(path) or path in named or hides or is_helper:
                found[path] = None
    return found


def is_blanket(comment: str) -> bool:
    return bool(_MANY_LINES.search(comment) or _EVERY_RULE.search(comment))


def _is_for_one_line(line: str) -> bool:
    """Most tools take a comment that stands alone for all that follows it."""
    follows_code = not line.lstrip().startswith(("#", "/", "*", "@", "{"))
    is_for_next = any(word in line for word in ("-next-line", "@ts-expect-error", "@ts-ignore"))
    return (follows_code or is_for_next) and not _MANY_LINES.search(line)


def without_new_suppressions(change: Change, kind: Kind) -> tuple[Texts, list[str]]:
    """The files with the comments made inert that the change adds to silence a tool; and those.

    A test may break a linter's rule on purpose, as by passing a wrong type, and say so there.
    """
    edits = [edit for edit in change.edits if is_code(edit.path)]
    moved = Counter(line for edit in edits for line in _removed_lines(edit))
    texts, added = Texts(), []
    for edit in edits:
        before, after = edit.before, edit.after
        has_more = len(_SUPPRESSION.findall(after)) > len(_SUPPRESSION.findall(before))
        # A check may make a generated file again, and would then see the difference.
        heading = (before or after if kind == "checks" else before)[:500].lower()
        if not has_more or "@generated" in heading or "do not edit" in heading:
            continue
        lines, source = after.split("\n"), parse(edit.path, after)
        rows = {node.start_point.row for node in source.comments} if source else set()
        for number, line in enumerate(lines):
            found = _SUPPRESSION.search(line) if number + 1 in edit.added_lines else None
            if found and kind == "lint" and edit.is_of_tests and _is_for_one_line(line):
                continue
            if found and moved[line.strip()]:
                moved[line.strip()] -= 1
            elif found and (number in rows or found[2] or not source):
                if found["java"]:
                    _blank_arguments(lines, number, found.end())
                else:
                    lines[number] = _SUPPRESSION.sub(_inert, line)
                added.append(f"{edit.path}:{number + 1}: {line[found.start() :].strip()[:100]}")
                texts[edit.path] = ""
        if edit.path in texts:
            texts[edit.path] = "\n".join(lines)
    return texts, added


def _removed_lines(edit: Edit) -> Iterator[str]:
    """The suppressions that the edit takes away, or moves."""
    after = enumerate(edit.after.split("\n"), 1)
    kept = Counter(line.strip() for number, line in after if number not in edit.added_lines)
    removed = Counter(map(str.strip, edit.before.split("\n"))) - kept
    return filter(_SUPPRESSION.search, removed.elements())


def _blank_arguments(lines: list[str], row: int, column: int) -> None:
    """Java's tools pass over a warning's name that they do not know."""
    rest = "\n".join(lines[row:])
    end = rest.find(")", column)
    names = re.sub(r'"[^"\n]*"', lambda name: f'"{"x" * (len(name[0]) - 2)}"', rest[column:end])
    lines[row:] = (rest[:column] + names + rest[end:]).split("\n")


def _inert(found: re.Match[str]) -> str:
    """As long as it was, for a formatter's sake."""
    return found[0].replace(found[1] or found[2], "x" * len(found[1]) if found[1] else "warn")


@contextlib.contextmanager
def replaced(project: Project, base: str, texts: Mapping[str, str | None]) -> Iterator[None]:
    """Inside the block the files are as `texts` has them, and `git diff` shows no difference."""
    checkout = project.checkout
    with files_from(checkout, base, sorted(texts)):
        written = {path: text for path, text in texts.items() if text is not None}
        checkout.restore("HEAD", sorted(written))
        for path, text in written.items():
            held = read_bytes(checkout.path, path, 2**26) or b""
            rewrite(checkout, path, held, text.encode(errors="replace"))
        paths = shlex.join(sorted(texts))
        project.run(f"{_GIT} add -Af -- {paths}; {_GIT} commit -qnm rules", quiet=True)
        yield
