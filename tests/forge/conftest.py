import pytest

from fleet.forge.github import GitHub
from fleet.forge.gitlab import GitLab
from fleet.forge.kinds import KINDS
from tests.forge.description import Description
from tests.forge.gitea_server import GiteaServer
from tests.forge.github_server import GitHubServer
from tests.forge.gitlab_description import GitLabDescription
from tests.forge.gitlab_server import GitLabServer
from tests.forge.stand_in import TOKEN
from tests.forge.teams import TEAMS
from tests.support.plain_counter import BASE


@pytest.fixture(scope="session")
def description():
    return Description()


@pytest.fixture
def github(description, tmp_path, monkeypatch):
    monkeypatch.setenv("FORGE_ACCESS", TOKEN)
    monkeypatch.setattr(GitHub, "PAGE_SIZE", 2)  # So that every list is paged.
    with GitHubServer(description, tmp_path / "github", BASE) as server:
        yield server
    assert not server.violations, server.violations[0]


@pytest.fixture
def repo(github):
    return github.repo


@pytest.fixture(scope="session")
def gitlab_description():
    return GitLabDescription()


@pytest.fixture
def gitlab(gitlab_description, tmp_path, monkeypatch):
    monkeypatch.setenv("FORGE_ACCESS", TOKEN)
    monkeypatch.setattr(GitLab, "PAGE_SIZE", 2)
    with GitLabServer(gitlab_description, tmp_path / "forge", BASE) as server:
        yield server
    assert not server.violations, server.violations[0]


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with GiteaServer(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def project(gitea, monkeypatch):
    monkeypatch.setenv("FORGE_ACCESS", gitea.token)
    return gitea.project(BASE)


@pytest.fixture(params=KINDS)
def team(request):
    """A repository on each kind of forge, and the people who work on it."""
    kind = TEAMS[request.param]
    return kind(request.getfixturevalue(kind.fixture))
