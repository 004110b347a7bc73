"""The read and edit tools. A script, so that it runs in the sandbox and sees only what that does.

Usage: files.py read|edit, with the arguments as a JSON object on standard input.
"""

import json
import sys
from itertools import islice
from pathlib import Path

PAGE_LINES = 500
PAGE_CHARS = 20_000


def read(path: str, first_line: int) -> str:
    page = ""
    with Path(path).open(encoding="utf-8", errors="replace") as file:
        for number, line in islice(enumerate(file, 1), first_line - 1, None):
            if page and (len(page + line) > PAGE_CHARS or number >= first_line + PAGE_LINES):
                return f"{page}[continues at line {number}]"
            page += line[:PAGE_CHARS]
    return page


def edit(path: str, old: str, new: str) -> str:
    file = Path(path)
    if old:
        text = file.read_bytes().decode(errors="surrogateescape")
        if "\r\n" in text and "\r" not in old + new:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if text.count(old) != 1:
            sys.exit(f"`old` occurs {text.count(old)} times in {path}; it must occur once.")
        new = text.replace(old, new)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(new.encode(errors="surrogateescape"))
    return f"Wrote {path}"


if __name__ == "__main__":
    stated = json.load(sys.stdin)
    try:
        print(read(**stated) if sys.argv[1] == "read" else edit(**stated), end="")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
