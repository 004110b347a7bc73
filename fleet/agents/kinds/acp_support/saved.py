"""Takes a conversation out of an agent's HOME, and puts it into another."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from fleet.agents.session import Session
from fleet.domain.conversation import TRANSCRIPT_BYTES
from fleet.sandbox.files import read_bytes
from fleet.sandbox.process import Command

CACHES = (".cache", ".npm", ".bun", "node_modules")
MOVE_IN_SQLITE = """
import sqlite3, sys
old, new, *files = sys.argv[1:]
for database in map(sqlite3.connect, files):
    for table, column in database.execute(
        "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c"
        " where t.sql like 'create table%'"
    ).fetchall():
        database.execute(f'update "{table}" set "{column}" = ? where "{column}" = ?', (new, old))
    database.commit()
"""


class Saved(BaseModel):
    """A conversation: the files that the agent left in its HOME, in its own format."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    id: str
    places: tuple[str, str]
    """The checkout and the HOME of that time."""
    files: dict[Annotated[str, Field(pattern=re.compile(r"^(?!/|(?s:.*/)?\.\.(/|$))"))], bytes]


def files_in(home: Path, state: str) -> Iterator[str]:
    for folder, below, names in os.walk(home / state):
        below[:] = [name for name in below if name not in CACHES]
        paths = (os.path.relpath(Path(folder, name), home) for name in names)
        yield from filter(str.isprintable, paths)


def pack(conversation: str, checkout: str, home: Path, names: Iterable[str]) -> bytes | None:
    """None if the files are too large to keep."""
    files, room = {}, TRANSCRIPT_BYTES
    for name in sorted(names):
        if (content := read_bytes(home, name, room + 1)) is not None:
            files[name], room = content, room - len(content) - len(name)
        if room < 0:
            return None
    saved = Saved(id=conversation, places=(checkout, str(home)), files=files)
    return saved.model_dump_json().encode()


def unpack(transcript: bytes, session: Session, checkout: str, kept: Collection[str]) -> str:
    """Write its files, but for those that are to be `kept`, and give the conversation's id.

    Agents file a conversation under its folder's path, so the new one takes its place. Only whole
    values change, since the model's server checks what the model wrote.
    """
    saved = Saved.model_validate_json(transcript)
    moves = list(zip(saved.places, (checkout, str(session.home)), strict=True))
    databases = []
    for name, content in saved.files.items():
        for old, new in moves:
            name = name.replace(_as_name(old), _as_name(new))
            if content == old.encode():
                content = new.encode()
            elif b"\0" not in content:
                content = content.replace(f'"{old}"'.encode(), f'"{new}"'.encode())
        if name not in kept:
            path = session.write(name, content)
            databases += [str(path)] * content.startswith(b"SQLite format 3\0")
    if databases:  # The agent wrote them, so they are opened only in the sandbox.
        argv = [sys.executable, "-I", "-c", MOVE_IN_SQLITE, *moves[0], *databases]
        session.executor.run(Command(argv, session.home, quiet=True))
    return saved.id


def _as_name(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)
