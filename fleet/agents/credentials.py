"""Where a provider's key and endpoint come from."""

import os
from typing import Final

from fleet.settings import ProviderSettings

VENDORS: Final = ("claude", "codex", "gemini")
OAUTH_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
KEYS = {
    "claude": ("ANTHROPIC_API_KEY",),
    "codex": ("CODEX_API_KEY", "OPENAI_API_KEY"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
}
BASE_URLS = {
    "claude": "ANTHROPIC_BASE_URL",
    "codex": "OPENAI_BASE_URL",
    "gemini": "GOOGLE_GEMINI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "openai": "OPENAI_BASE_URL",
}


def key_variables(settings: ProviderSettings) -> tuple[str, ...]:
    """Where the key is looked for, in order.

    An `api` provider with its own `base_url` may be anybody's server, so it gets a vendor's key
    only if the settings name the variable.
    """
    if settings.api_key_env:
        return (settings.api_key_env,)
    usual = KEYS.get(_vendor(settings), ())
    if settings.kind == "api" and settings.base_url:
        return tuple(name for name in usual if name in settings.env)
    return usual


def api_key(settings: ProviderSettings) -> str | None:
    return next(filter(None, map(_value, key_variables(settings))), None)


def oauth_token(settings: ProviderSettings) -> str | None:
    """Claude's token, where there is no key to prefer to it."""
    is_last_resort = settings.kind == "claude" and not settings.api_key_env
    return _value(OAUTH_TOKEN) if is_last_resort and not api_key(settings) else None


def base_url(settings: ProviderSettings) -> str | None:
    """OpenAI's clients expect `/v1` at the end of it, and Anthropic's add it themselves."""
    vendor = _vendor(settings)
    url = (settings.base_url or _value(BASE_URLS[vendor]) or "").rstrip("/")
    if vendor in ("codex", "openai") and url.count("/") == 2:
        return f"{url}/v1"
    return (url.removesuffix("/v1") if vendor in ("claude", "anthropic") else url) or None


def missing_key(settings: ProviderSettings) -> str | None:
    """Says which variable is not set, if the provider cannot do without it."""
    keyless = settings.kind == "api" and not settings.api_key_env and base_url(settings)
    if keyless or api_key(settings) or oauth_token(settings):
        return None
    return f"{' or '.join(key_variables(settings))} is not set"


def _vendor(settings: ProviderSettings) -> str:
    return settings.protocol if settings.kind == "api" else settings.kind


def _value(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None
