"""From a provider's settings to the provider. Only the kinds in use are imported."""

import pkgutil

from fleet.agents.provider import Provider
from fleet.settings import ProviderSettings

KINDS = {
    "scaffold": "fleet.scaffold.provider:Scaffold",
    "command": "fleet.agents.command:CommandAgent",
    "claude": "fleet.agents.vendors.claude:Claude",
    "codex": "fleet.agents.vendors.codex:Codex",
    "gemini": "fleet.agents.vendors.gemini:Gemini",
    "api": "fleet.agents.api.provider:ApiAgent",
}


def make_provider(settings: ProviderSettings) -> Provider:
    provider: Provider = pkgutil.resolve_name(KINDS[settings.kind])(settings)
    return provider
