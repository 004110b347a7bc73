"""The templates. Every value that they print is escaped."""

import base64
import functools
import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fleet.client.formatting import age, printable
from fleet.domain.lifecycle import QUEUES
from fleet.domain.plain_words import cost_words
from fleet.domain.report import how_to_start

STATIC = Path(__file__).with_name("static")

_TONES = {
    "good": "merged passed pass completed done healthy",
    "busy": "running",
    "ask": "final_review human_required",
    "warn": "recovering quiet cooling not_run rejected reverify rate_limited interrupted",
    "bad": "blocked_environment blocked failed fail unauthenticated unavailable hung crashed",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def stylesheet() -> Markup:
    """For pages that can fetch nothing: the login, and a report in a file."""
    return Markup((STATIC / "cockpit.css").read_text(encoding="utf-8"))


def style_source() -> str:
    """What lets `stylesheet` through a content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode()}'"


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fleet.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "age": age,
        "printable": printable,
        "words": lambda code: str(code).replace("_", " "),
        "tone": lambda status: _TONE_OF.get(status, "idle"),
        "factory": lambda name: name.removesuffix("factory").upper() + "Factory",
        "moment": moment,
        "cost": cost_words,
    }
    environment.globals |= {
        "factories": list(QUEUES),
        "stylesheet": stylesheet,
        "style_source": style_source,
        "how_to_start": how_to_start,
    }
    return environment


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
