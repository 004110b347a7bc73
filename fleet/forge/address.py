"""Which configured forge a URL belongs to. Nothing here sends a request."""

import hashlib
import re
from typing import NamedTuple

from fleet.domain.failure import BadInput
from fleet.settings import ForgeSettings, Settings

_NAME = r"(?!\.\.?(?:/|$))[\w.-]+"
_REPOSITORY = re.compile(rf"({_NAME})/({_NAME}?)(?:\.git)?/*", re.ASCII)
_THREAD = re.compile(rf"({_NAME})/({_NAME})/(issues|pulls?)/0*([1-9]\d{{0,14}})(/.*)?", re.ASCII)


class Repository(NamedTuple):
    forge: ForgeSettings
    slug: str
    """`owner/name`."""

    @property
    def url(self) -> str:
        return f"{self.forge.url.rstrip('/')}/{self.slug}.git"

    def reference(self, key: str) -> str:
        """An item's name in text that stays on the forge, whoever shares its key later."""
        return f"{self.slug}#{key}"


def locate(settings: Settings, url: str) -> Repository | None:
    """None for a repository that is reached through git alone."""
    for forge, path in _below(settings, url):
        if found := _REPOSITORY.fullmatch(path):
            return Repository(forge, f"{found[1]}/{found[2]}")
    return None


def locate_issue(settings: Settings, url: str) -> tuple[Repository, int]:
    paths = _below(settings, re.split(r"[?#]", url.strip())[0])
    if not paths:
        raise BadInput(_unknown_forge(url))
    for forge, path in paths:
        if found := _THREAD.fullmatch(path):
            if found[3] != "issues":
                raise not_an_issue(url)
            return Repository(forge, f"{found[1]}/{found[2]}"), int(found[4])
    raise BadInput("is not an issue's URL, which ends in OWNER/NAME/issues/NUMBER", url)


def not_an_issue(url: str) -> BadInput:
    return BadInput("is a pull request, and only an issue can be a brief", url)


def channel_of(forge: ForgeSettings) -> str:
    """The channel of outgoing messages that carries questions to this forge."""
    return f"{forge.kind}-{hashlib.sha256(forge.url.encode()).hexdigest()[:6]}"


def _below(settings: Settings, url: str) -> list[tuple[ForgeSettings, str]]:
    prefixes = [(forge, forge.url.rstrip("/") + "/") for forge in settings.forges]
    return [
        (forge, url[len(prefix) :])
        for forge, prefix in prefixes
        if url.lower().startswith(prefix.lower())
    ]


def _unknown_forge(url: str) -> str:
    scheme, _, rest = url.strip().partition("://")
    host = re.split(r"[/?#]", rest)[0].rpartition("@")[2].lower()
    kind = "github" if "github" in host else "gitea"
    return (
        f"{host} is not a configured forge, so nothing was fetched. To use its issues, add to "
        f'fleet.toml:\n[[forges]]\nkind = "{kind}"  # "github", or "gitea" for Gitea and Forgejo\n'
        f'url = "{scheme.lower()}://{host}"\ntoken_env = "{kind.upper()}_TOKEN"'
    )
