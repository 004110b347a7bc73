import os
from pathlib import Path

import pytest


def installed(name):
    folder = Path(os.environ.get("FLEET_PEERS", ".peers")).absolute() / name
    if not (folder / "installed").exists():
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"run scripts/peers/{name}.sh")
    return folder
