"""Finding the parts of a brief in its folder."""

import re
from pathlib import Path

from fleet.domain.failure import BadInput
from fleet.intake.files import is_inside, read_text
from fleet.intake.source import Source, parse_one

DATA_SUFFIXES = (".yaml", ".yml", ".json")

_USUAL_NAMES = ("openapi", "swagger")
_VERSION_FIELD = re.compile(rb"""(^|[{,"'])(openapi|swagger)["']?\s*:\s*["']?\d""", re.MULTILINE)
_SNIFFED_BYTES = 10_000_000


def named_file(folder: Path, *names: str) -> Path | None:
    """The file with one of these names, in any letter case."""
    found = [path for path in _entries(folder) if path.name.lower() in names]
    if len(found) > 1:
        raise BadInput(f"holds both {found[0].name} and {found[1].name}; keep one", str(folder))
    return _confined(found[0], folder) if found else None


def openapi_in(folder: Path) -> Source | None:
    """The one OpenAPI document in the folder or, failing that, in the folders directly below."""
    entries = _entries(folder)
    found = _documents(entries, folder)
    if not found:
        below = [path for path in entries if path.is_dir() and not path.is_symlink()]
        found = _documents([path for inner in below for path in _entries(inner)], folder)
    if len(found) > 1:
        names = ", ".join(str(Path(source.name).relative_to(folder)) for source in found)
        raise BadInput(f"holds several OpenAPI documents ({names}); a brief takes one", str(folder))
    return found[0] if found else None


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}", str(folder)) from None


def _confined(path: Path, folder: Path) -> Path:
    if not is_inside(path, folder):
        raise BadInput("is a link that leaves the brief's folder", str(path))
    return path


def _documents(paths: list[Path], folder: Path) -> list[Source]:
    """The OpenAPI documents among the files.

    A file with a usual name counts even if it is broken, so that its error is reported.
    """
    found = []
    for path in paths:
        if path.suffix.lower() not in DATA_SUFFIXES or path.stem.lower() == "catalog-info":
            continue
        is_usual = path.stem.lower() in _USUAL_NAMES
        if is_usual or _states_a_version(_confined(path, folder)):
            source = parse_one(read_text(_confined(path, folder)), str(path))
            if is_usual or (isinstance(source.data, dict) and source.data.keys() & _USUAL_NAMES):
                found.append(source)
    return found


def _states_a_version(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}", str(path)) from None
    # Without its byte order mark and NULs, a document in another encoding is found, then refused.
    return bool(_VERSION_FIELD.search(start.lstrip(b"\xef\xbb\xbf\xfe\xff").replace(b"\0", b"")))
