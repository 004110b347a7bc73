"""Removes folders that untrusted code has filled."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

_REMOVERS = 12
_SOON_S = 0.1


def remove_tree(path: Path) -> None:
    """Remove `path`, however deep or read-only its contents are. No symlink is followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        for tool in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*tool, path.absolute()], capture_output=True, check=False)


def remove_large_tree(path: Path) -> None:
    """A disk may take milliseconds to free each file, and can free many at once."""
    with ThreadPoolExecutor(_REMOVERS) as pool:
        first = pool.submit(shutil.rmtree, path, ignore_errors=True)
        if wait([first], _SOON_S).not_done:
            for _ in range(_REMOVERS - 1):
                pool.submit(shutil.rmtree, path, ignore_errors=True)
    remove_tree(path)
