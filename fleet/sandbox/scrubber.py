"""Removes secrets from text before it reaches a log, a report or an artifact."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Mapping
from urllib.parse import quote

from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.secrets import REDACTED, redact, redact_tokens
from fleet.settings import Settings

_SECRET_NAME = re.compile(r"(KEY|TOKEN|TOKEN_BEDROCK|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
_SHORTEST = 8


class Scrubber:
    """Knows the secrets in the settings and the environment, and well-known token shapes."""

    def __init__(self, settings: Settings) -> None:
        self.secrets: frozenset[str] = frozenset()
        self._forms: list[str] = []
        self._public: set[str] = set()
        self._adding = threading.Lock()
        named = [forge.token_env for forge in settings.forges]
        named += [name for entry in settings.repositories for name in entry.install_env]
        for provider in settings.providers:
            named += [*provider.env, provider.api_key_env or ""]
            for server in provider.mcp_servers.values():
                named += [*server.env, server.token_env or ""]
        tokens = (settings.token, settings.backstage.token)
        self.add(*(os.environ.get(name, "") for name in named), *settings.notify_urls)
        self.add(*(token.get_secret_value() for token in tokens if token))
        if settings.key_file.is_file():
            with contextlib.suppress(EnvironmentBlocked):
                self.add(settings.signing_key().decode())
        self.add_variables(os.environ)

    def add(self, *secrets: str) -> None:
        with self._adding:
            self.secrets |= {each for each in map(str.strip, secrets) if len(each) >= _SHORTEST}
            forms = {form for secret in self.secrets for form in spellings(secret)}
            self._forms = sorted(forms, key=len, reverse=True)

    def publish(self, *values: str) -> None:
        """Values that a project states openly, such as its test database's password."""
        self._public.update(values)

    def add_variables(self, variables: Mapping[str, str]) -> None:
        self.add(
            *(
                value
                for name, value in variables.items()
                if _SECRET_NAME.search(name) and not name.startswith("FLEET_CORRELATION")
                if value not in self._public
            )
        )

    def __call__(self, text: str) -> str:
        return redact(self._without_known(text))

    def answer(self, text: str) -> str:
        """For what is acted on. The examples in a plan or a command keep their passwords."""
        return redact_tokens(self._without_known(text))

    def _without_known(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text


def spellings(secret: str) -> set[str]:
    """As it is, inside a JSON string, and inside a URL."""
    return {secret, json.dumps(secret)[1:-1], quote(os.fsencode(secret), safe="")}
