"""What one model request used and cost: genai-prices' figures, overridden by the user's."""

import contextlib
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from fleet.agents import credentials
from fleet.domain.attempt import Usage
from fleet.domain.document import Json
from fleet.settings import ProviderSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

Api = Literal["messages", "responses", "chat", "gemini"]

_FORMATS: dict[Api, tuple[str, str]] = {
    "messages": ("anthropic", "default"),
    "responses": ("openai", "responses"),
    "chat": ("openai", "chat"),
    "gemini": ("google", "default"),
}
_REQUIRED = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens")
"""genai-prices reads no count from a reply that lacks one of these."""
_VENDORS = ("anthropic", "openai", "google")


def usage_of(settings: ProviderSettings, api: Api, stated: Json, models: list[str]) -> Usage:
    """From a reply's own `usage` object. The first of `models` that has a price sets it."""
    from genai_prices.data_snapshot import get_snapshot

    vendor, flavor = _FORMATS[api]
    reader = get_snapshot().find_provider(None, vendor, None)
    counts = dict.fromkeys(_REQUIRED, 0) | {name: n for name, n in stated.items() if n is not None}
    try:
        reply = {"usage": counts, "usageMetadata": counts}
        _, tokens = reader.extract_usage(reply, api_flavor=flavor)
        sent, received = int(tokens.input_tokens), int(tokens.output_tokens)
    except ValueError:
        return Usage()
    cost = None
    if price := _overridden(settings, _listed(settings, models)):
        with contextlib.suppress(ValueError):  # The counts contradict each other.
            cost = float(price.calc_price(tokens)["total_price"])
    model = models[0] if models else None
    return Usage(input_tokens=sent, output_tokens=received, cost_usd=cost, model=model)


def has_own_prices(settings: ProviderSettings) -> bool:
    return bool(_own_prices(settings))


def _listed(settings: ProviderSettings, models: list[str]) -> "ModelPrice | None":
    """The endpoint's price, else the vendor's. An open model on the user's own server has none."""
    from genai_prices.data_snapshot import get_snapshot

    sellers = [(None, credentials.endpoint(settings)), *((vendor, None) for vendor in _VENDORS)]
    # A gateway puts the vendor before the name, as in `openai/gpt-5`.
    for model in dict.fromkeys([*models, *(name.rpartition("/")[2] for name in models)]):
        for vendor, url in sellers:
            with contextlib.suppress(LookupError):
                _, known = get_snapshot().find_provider_model(model, None, vendor, url)
                return known.get_prices(datetime.now(UTC))
    return None


def _overridden(settings: ProviderSettings, listed: "ModelPrice | None") -> "ModelPrice | None":
    """A price for input covers cached tokens too, unless they are given their own."""
    from genai_prices.types import ModelPrice

    own = _own_prices(settings)
    if not own:
        return listed
    sides = {"input_mtok": ("cache_read_mtok", "cache_write_mtok"), "output_mtok": ()}
    kept = {
        name: getattr(listed, name, None)
        for side, beside in sides.items()
        if side not in own
        for name in (side, *beside)
    }
    known = {name: price for name, price in kept.items() if price is not None}
    return ModelPrice(**dict.fromkeys(sides, Decimal(0)) | known | own)


def _own_prices(settings: ProviderSettings) -> dict[str, Decimal]:
    stated = {
        "input_mtok": settings.usd_per_million_input,
        "output_mtok": settings.usd_per_million_output,
        "cache_read_mtok": settings.usd_per_million_cache_read,
        "cache_write_mtok": settings.usd_per_million_cache_write,
    }
    return {name: Decimal(str(usd)) for name, usd in stated.items() if usd is not None}
