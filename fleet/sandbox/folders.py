"""Removes folders that untrusted code has filled."""

import shutil
import subprocess
from pathlib import Path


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
