import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

ROOT = Path(__file__).parent.parent

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_state_folder(monkeypatch, tmp_path):
    """No test sees the developer's settings or state."""
    for name in list(os.environ):
        if name.startswith("FLEET_") and name != "FLEET_PEERS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("FLEET_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def public():
    folder = ROOT.parent / "shared" / "public"
    if not folder.is_dir():
        pytest.skip("the public sample files (../shared/public) are absent")
    return folder
