import os
from pathlib import Path

import pytest


def installed(name):
    folder = Path(os.environ.get("FLEET_PEERS", ".peers")).absolute() / name
    if not (folder / "installed").exists():
        pytest.skip(f"run scripts/peers/{name}.sh")
    return folder
