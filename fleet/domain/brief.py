"""What a user asks for, as a snapshot that needs none of the files it was read from."""

import hashlib
import json
import re
import unicodedata
from typing import Literal

from pydantic import Field

from fleet.domain.document import Document, Json

KEY_PATTERN = r"^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$"


class Step(Document):
    """One step of a browser journey. Elements are found by role and name, or by label."""

    action: Literal["goto", "fill", "click", "reload", "expect_text", "expect_no_text"]
    target: str = Field("", description="A path, a label or accessible name, or the text.")
    role: str | None = None
    value: str | None = Field(None, description="What `fill` types or selects.")


class BriefCriterion(Document):
    text: str = Field(min_length=1)
    check: str | None = None
    journey: tuple[Step, ...] = ()


class Commands(Document):
    """Shell commands that replace the detected ones. `serve` gets `$PORT`."""

    install: str | None = None
    lint: str | None = None
    test: str | None = None
    serve: str | None = None


class Waiver(Document):
    """Excuses one house standard, for as long as the standard keeps this hash."""

    rule: str
    content_hash: str
    reason: str = Field(min_length=1)


class Brief(Document):
    title: str = ""
    text: str = ""
    key: str | None = Field(None, pattern=KEY_PATTERN, max_length=80)
    issue: int | None = Field(None, ge=1, lt=2**53)
    repo: str | None = Field(None, description="An absolute path or a URL.")
    base: str | None = Field(None, description="Default: the repository's default branch.")
    after: tuple[str, ...] = ()
    commands: Commands = Commands()
    criteria: tuple[BriefCriterion, ...] = ()
    changes_tests: tuple[str, ...] = Field((), description="Tests that are meant to change.")
    refactor: bool = Field(False, description="A pure refactoring, which needs no new test.")
    waivers: tuple[Waiver, ...] = ()
    openapi: Json | None = Field(None, description="As OpenAPI 3, in one document.")
    catalog: tuple[Json, ...] = Field((), description="The entities of catalog-info.yaml.")

    @property
    def digest(self) -> str:
        """Tells an unchanged brief from an edited one."""
        stated = self.model_dump(mode="json", exclude_defaults=True)
        return hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()

    @property
    def correlation_key(self) -> str:
        if self.issue is not None:
            return str(self.issue)
        return self.key or f"pf-{slug(self.title or self.text)}"


def slug(text: str) -> str:
    """Safe in a path or a branch name. A digest stands in for whatever had to be dropped."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
    if words and len(words) <= 60 and not any(c.isalnum() and not c.isascii() for c in plain):
        return words
    return f"{words[:50].strip('-')}-{hashlib.sha256(text.encode()).hexdigest()[:8]}".strip("-")
