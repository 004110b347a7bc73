"""The templates. Every value that they print is escaped."""

import base64
import functools
import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from fleet.client.formatting import age, printable
from fleet.domain.account import builder_words
from fleet.domain.excerpt import both_ends, first_few
from fleet.domain.lifecycle import QUEUES, State
from fleet.domain.markdown import spans
from fleet.domain.plain_words import (
    code_words,
    cost_words,
    plainly,
    state_words,
    usage_words,
)
from fleet.domain.report import how_to_start, next_action
from fleet.domain.repository_url import without_password
from fleet.web.access import FLOWER_USER

STATIC = Path(__file__).with_name("static")

_TONES = {
    "good": "merged passed pass completed done healthy",
    "busy": "running",
    "ask": "final_review human_required asked",
    "warn": "recovering quiet cooling not_run reverify rate_limited interrupted over_budget",
    "bad": "blocked_environment blocked failed fail rejected unauthenticated unavailable hung "
    "crashed",
}
_WORK = dict(zip(QUEUES, ("Planning", "Building", "Verifying", "Merging"), strict=True))
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_HEADINGS_ABOVE = 2
"""The page's own title and sections."""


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
        "plain": lambda text: printable(plainly(text)),
        "markdown": markdown_html,
        "both_ends": both_ends,
        "first_few": first_few,
        "words": _words,
        "without_password": without_password,
        "tone": lambda status: _TONE_OF.get(status, "idle"),
        "factory": _WORK.get,
        "moment": moment,
        "cost": cost_words,
        "usage": usage_words,
    }
    environment.globals |= {
        "factories": list(QUEUES),
        "stylesheet": stylesheet,
        "style_source": style_source,
        "how_to_start": how_to_start,
        "next_action": next_action,
        "builder_words": builder_words,
        "spans": spans,
        "example_brief": example_brief,
        "states": list(State),
        "flower_user": FLOWER_USER,
    }
    return environment


def example_brief() -> str:
    return render("example_brief.md")


def _words(code: str) -> str:
    return state_words(State(code)) if code in set(State) else code_words(code)


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


@functools.cache
def _parser() -> MarkdownIt:
    """A picture becomes a link. A link's definition stays in sight, as all the text does."""
    return _Parser("js-default", {"breaks": True}).disable(["image", "reference"])


def markdown_html(text: str) -> Markup:
    parser = _parser()
    tokens = parser.parse(printable(text))
    for token in tokens:
        token.attrs.pop("style", None)  # The content security policy would refuse it.
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADINGS_ABOVE, 6)}"
        for link in (child for child in token.children or () if child.type == "link_open"):
            link.attrs |= {"rel": "noreferrer", "title": link.attrs["href"]}
    return Markup(parser.renderer.render(tokens, parser.options, {}))
