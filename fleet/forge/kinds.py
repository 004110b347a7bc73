"""The client for each kind of forge."""

from collections.abc import Callable

from fleet.forge.address import Repository
from fleet.forge.client import Forge
from fleet.forge.gitea import Gitea
from fleet.forge.github import GitHub


def connect(repository: Repository, on_request: Callable[[], None] = lambda: None) -> Forge:
    kind = GitHub if repository.forge.kind == "github" else Gitea
    return kind(repository, on_request)
