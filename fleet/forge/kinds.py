"""The client for each kind of forge."""

from collections.abc import Callable

from fleet.forge.address import Repository
from fleet.forge.client import Forge
from fleet.forge.gitea import Gitea
from fleet.forge.github import GitHub
from fleet.settings import ForgeSettings


def kind_of(forge: ForgeSettings) -> type[Forge]:
    return GitHub if forge.kind == "github" else Gitea


def connect(repository: Repository, on_request: Callable[[], None] = lambda: None) -> Forge:
    return kind_of(repository.forge)(repository, on_request)
