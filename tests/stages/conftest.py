import pytest

from fleet.testing import ScriptedAgent, Turn
from tests.support.notes import NOTE
from tests.support.repos import make_repo
from tests.support.stages import Stages


@pytest.fixture
def notes(tmp_path):
    """A repository with no code, so that a trip through the line installs nothing."""
    return make_repo(tmp_path / "notes.git", {"CHANGELOG.md": "# Changes\n"})


@pytest.fixture
def writer(tmp_path):
    return ScriptedAgent(tmp_path / "writer", coder=[Turn(write=NOTE)], fixer=[Turn()])


@pytest.fixture
def machine(tmp_path, writer):
    """Makes lines with a home of their own, which share the ledger, the key and the artifacts."""

    def make(name="home", **settings):
        shared = {
            "database_url": f"sqlite:///{tmp_path / 'ledger.db'}",
            "artifacts_url": str(tmp_path / "artifacts"),
            "signing_key_file": tmp_path / "signing.key",
        }
        return Stages(tmp_path / name, writer, **shared | settings)

    return make
