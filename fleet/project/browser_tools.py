"""Where Chromium and ffmpeg are on this machine."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from fleet.settings import Settings

_CHROMIUM_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_chromium(settings: Settings) -> Path | None:
    """The configured browser, else the system's, else one from `playwright install chromium`."""
    if settings.chromium:
        return _first([settings.chromium])
    return _first([*_CHROMIUM_PROGRAMS, *_from_playwright("chromium-*/chrome-linux*/chrome")])


def chromium_remedy() -> str:
    """How to get a browser that Fleet can use. Ubuntu packages Chromium only as a snap."""
    download = f"`{shlex.quote(sys.executable)} -m playwright install --with-deps chromium`"
    programs = filter(None, map(shutil.which, _CHROMIUM_PROGRAMS))
    if snap := next((found for found in programs if _is_snap(Path(found).resolve())), None):
        return f"{snap} is a snap, which cannot run inside the sandbox. Run {download}."
    return f"Install it with `apt-get install chromium` or, on Ubuntu, with {download}."


def find_ffmpeg() -> Path | None:
    return _first(["ffmpeg", *_from_playwright("ffmpeg-*/ffmpeg-*")])


def _from_playwright(pattern: str) -> list[Path]:
    folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path.home() / ".cache/ms-playwright"
    return sorted(Path(folder).glob(pattern), reverse=True)


def _first(programs: Iterable[str | Path]) -> Path | None:
    found = (Path(place).resolve() for place in map(shutil.which, programs) if place)
    return next((path for path in found if not _is_snap(path)), None)


def _is_snap(program: Path) -> bool:
    """A snap, or Ubuntu's script that starts one, cannot run inside the sandbox."""
    with program.open("rb") as file:
        head = file.read(4096)
    return program.name == "snap" or (head.startswith(b"#!") and b"/snap/bin/" in head)
