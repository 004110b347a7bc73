"""Writes a project into a checkout, unless that would overwrite or sit beside people's code."""

import hashlib
import json
import os
import re
from pathlib import Path

from fleet.domain.excerpt import first_few
from fleet.scaffold.refusal import CannotBuild

MANIFEST = ".scaffold.json"
MAX_BYTES = 50_000_000

_SHARED = ("README.md", ".gitignore")
_NOT_CODE = re.compile(
    r"(?!(.*/)?(package\.json|requirements[^/]*\.txt)$)"
    r"(.*\.(md|rst|txt|adoc|ya?ml|json|png|jpe?g|svg|gif|pdf)|\.[^/]+|\.git(hub|ea|lab)/.*"
    r"|(license|licence|notice|readme|codeowners|authors)[^/.]*|uv\.lock|fleet\.toml)",
    re.IGNORECASE | re.DOTALL,
)


def install(checkout: Path, files: dict[str, bytes], brief: str) -> None:
    """Replaces what the scaffold wrote before. `brief` is a digest of what was asked for."""
    present = _digests(checkout)
    ours = _manifest(checkout) if present.get(MANIFEST) else {}
    ours |= {
        path: digest for path in files if (digest := _digest(files[path])) == present.get(path)
    }
    theirs = [path for path in _SHARED if path in present and present[path] != ours.get(path)]
    changed = [path for path in ours if path not in _SHARED and present.get(path) != ours[path]]
    if changed:
        raise CannotBuild(f"people have changed what the scaffold wrote: {_some(changed)}")
    foreign = [
        path
        for path, digest in present.items()
        if path not in ours
        and not (digest and (path in _SHARED or (_NOT_CODE.fullmatch(path) and path not in files)))
    ]
    foreign += [path for path in [*files, MANIFEST] if (checkout / path).is_dir()]
    if foreign:
        raise CannotBuild(
            f"the repository has code that the scaffold did not write: {_some(foreign)}"
        )
    written = {path: content for path, content in files.items() if path not in theirs}
    for path in ours.keys() & present.keys() - {*written, *theirs}:
        (checkout / path).unlink()
    for path, content in written.items():
        (checkout / path).parent.mkdir(parents=True, exist_ok=True)
        (checkout / path).write_bytes(content)
    if ".gitignore" in theirs:
        _add_lines(checkout / ".gitignore", files[".gitignore"])
    digests = {path: _digest(written[path]) for path in sorted(written)}
    (checkout / MANIFEST).write_text(
        json.dumps({"brief": brief, "files": digests}, indent=2) + "\n"
    )


def _digests(checkout: Path) -> dict[str, str | None]:
    """Of every file. Links, special files and huge ones are not read, and have none."""
    found: dict[str, str | None] = {}
    for folder, folders, names in os.walk(checkout):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if Path(folder, name).is_symlink()]
        for file in (Path(folder, name) for name in sorted([*names, *links]) if name != ".git"):
            is_plain = file.is_file() and not file.is_symlink() and file.stat().st_size < MAX_BYTES
            path = file.relative_to(checkout).as_posix()
            found[path] = _digest(file.read_bytes()) if is_plain else None
    return found


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _manifest(checkout: Path) -> dict[str, str]:
    try:
        files = json.loads((checkout / MANIFEST).read_bytes())["files"]
        return {path: str(digest) for path, digest in files.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CannotBuild(f"{MANIFEST} is not as the scaffold wrote it") from None


def _add_lines(file: Path, wanted: bytes) -> None:
    lines = file.read_bytes().splitlines()
    if missing := [line for line in wanted.splitlines() if line not in lines]:
        file.write_bytes(b"\n".join([*lines, *missing, b""]))


def _some(paths: list[str]) -> str:
    return first_few(sorted(paths), 5)
