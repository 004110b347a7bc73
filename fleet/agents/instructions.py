"""What a repository tells its coding agents: instruction files and skills, as of one commit."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fleet.git.checkout import Checkout
from fleet.git.history import Entry

TEXT_CHARS = 60_000
SKILL_BYTES = 20 * 1024 * 1024
IMPORT_DEPTH = 5

_INSTRUCTIONS = re.compile(
    r"(?P<scope>(.*/)?)(AGENTS|AGENTS\.override|CLAUDE|GEMINI)\.md|\.claude/rules/.*\.md"
    r"|\.github/copilot-instructions\.md",
    re.IGNORECASE,
)
_NOT_THE_TEAMS = re.compile(r"(^|/)(node_modules|vendor|third_party|\.\w+/skills)/")
_SKILL_FOLDERS = (".agents/skills/", ".claude/skills/", ".codex/skills/", ".gemini/skills/")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_LINK, _EXECUTABLE = "120000", "100755"
_HEADING = "# The repository's instructions\n\nThe team wrote these for its coding agents."


@dataclass(frozen=True)
class SkillFile:
    content: bytes
    executable: bool


@dataclass(frozen=True)
class Instructions:
    """`skills` holds files by their path below a skills folder."""

    text: str = ""
    skills: Mapping[str, SkillFile] = field(default_factory=dict)

    def place(self, text_file: Path, skills_folder: Path) -> None:
        """Write them where a CLI looks for its user's own, in a HOME that is still fresh."""
        text_file.parent.mkdir(parents=True, exist_ok=True)
        if self.text:
            text_file.write_text(self.text, encoding="utf-8")
        for name, file in self.skills.items():
            (path := skills_folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content)
            path.chmod(0o755 if file.executable else 0o644)


def read_instructions(checkout: Checkout, commit: str | None = None) -> Instructions:
    """Give the base commit, unless it is the head: no agent may instruct the next one."""
    tree = _Tree(checkout, checkout.history.listing(commit or checkout.head))
    return Instructions(_text(tree), _skills(tree))


def restore_instructions(checkout: Checkout, base: str) -> None:
    """Undo a change's edits to them in the work tree, where Gemini and Codex also look."""
    edited = [
        path
        for change in checkout.changes(base)
        for path in filter(None, (change.path, change.old_path))
        if _INSTRUCTIONS.fullmatch(path) or path.startswith(_SKILL_FOLDERS)
    ]
    checkout.restore(base, edited)


class _Tree:
    def __init__(self, checkout: Checkout, entries: Mapping[str, Entry]) -> None:
        self.blobs = checkout.history.blobs
        self.files = {path: entry for path, entry in entries.items() if entry.blob}

    def resolved(self, path: str) -> str | None:
        """The file that `path` leads to, through links that stay inside the commit."""
        for _ in range(IMPORT_DEPTH):
            entry = self.files.get(path := posixpath.normpath(path))
            if entry is None or entry.mode != _LINK:
                return path if entry else None
            path = posixpath.join(posixpath.dirname(path), self.blobs.text(entry.id))
        return None

    def folder(self, path: str) -> str:
        """Where the folder `path` is if it is a link, with a slash at the end."""
        entry = self.files.get(path := path.rstrip("/"))
        if entry and entry.mode == _LINK:
            path = posixpath.join(posixpath.dirname(path), self.blobs.text(entry.id))
        return f"{posixpath.normpath(path)}/"


def _text(tree: _Tree) -> str:
    """Files nearest the root come first. Those past the limit are only named."""
    scopes = {
        path: (found["scope"] or "").removesuffix(".claude/")
        for path in tree.files
        if (found := _INSTRUCTIONS.fullmatch(path)) and not _NOT_THE_TEAMS.search(path)
    }
    tree.blobs.load(tree.files[path].id for path in scopes)
    sections, left_out, room = [], [], TEXT_CHARS
    seen: set[tuple[str, str]] = set()
    for start in sorted(scopes, key=lambda path: (scopes[path].count("/"), path.count("/"), path)):
        scope = scopes[start]
        for path, text in _with_imports(tree, start, scope, seen):
            if len(text) > room:
                left_out.append(path)
            if shown := text[:room]:
                sections.append(f"## {path}{scope and f' (for work in {scope})'}\n\n{shown}")
                room -= len(shown)
    if left_out:
        sections.append(f"Not all of these fitted here. Read them: {', '.join(left_out[:200])}")
    text = "\n\n".join([_HEADING, *sections]) + "\n" if sections else ""
    return text.encode(errors="replace").decode()


def _with_imports(
    tree: _Tree, name: str, scope: str, seen: set[tuple[str, str]], depth: int = 0
) -> Iterator[tuple[str, str]]:
    """A file, then those that it names as `@path`. The same content comes only once."""
    path = tree.resolved(name)
    if path is None or depth > IMPORT_DEPTH or (scope, tree.files[path].id) in seen:
        return
    seen.add((scope, tree.files[path].id))
    text = tree.blobs.text(tree.files[path].id).replace("\r\n", "\n").replace("\0", "").strip()
    yield path, text
    for imported in _IMPORT.findall(text[:TEXT_CHARS]):
        beside = posixpath.join(posixpath.dirname(path), imported)
        yield from _with_imports(tree, beside, scope, seen, depth + 1)


def _skills(tree: _Tree) -> dict[str, SkillFile]:
    """Every CLI gets the skills of all. Where two have one name, the first folder's is taken."""
    sources: dict[str, str] = {}
    for folder in map(tree.folder, _SKILL_FOLDERS):
        for path in tree.files:
            name = path.removeprefix(folder).partition("/")[0]
            if path.startswith(folder) and f"{tree.folder(folder + name)}SKILL.md" in tree.files:
                sources.setdefault(name, tree.folder(folder + name))
    entries = {
        f"{name}/{path.removeprefix(source)}": tree.files[real]
        for name, source in sources.items()
        for path in tree.files
        if path.startswith(source) and (real := tree.resolved(path))
    }
    tree.blobs.load(entry.id for entry in entries.values())
    files, room = {}, SKILL_BYTES
    for name, entry in entries.items():
        if ".." not in name.split("/") and (size := tree.blobs.size(entry.id)) <= room:
            content = b"".join(tree.blobs.chunks(entry.id, SKILL_BYTES))
            files[name], room = SkillFile(content, entry.mode == _EXECUTABLE), room - size
    return files
