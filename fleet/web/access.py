"""The token, and the login sessions that it signs."""

import hmac
import re
import time

from fleet.domain.failure import BadInput
from fleet.settings import Settings, kept_secret

SESSION_S = 7 * 86400
FLOWER_USER = "fleet"


def token_of(settings: Settings) -> str:
    if settings.token:
        token = settings.token.get_secret_value().strip()
    else:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        token = kept_secret(settings.home / "token")
    if not re.fullmatch(r"[!-~]+", token):
        raise BadInput("The token must be printable ASCII without spaces, to fit in a header.")
    return token


class Access:
    """A session is its expiry with a signature, so no browser stores the token itself."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.strip().encode(errors="replace"), self._token)

    def new_session(self) -> str:
        return self._signed(str(int(time.time()) + SESSION_S))

    def is_session(self, offered: str) -> bool:
        if not (found := re.fullmatch(r"([0-9]{1,12})\.[0-9a-f]+", offered)):
            return False
        return hmac.compare_digest(offered, self._signed(found[1])) and int(found[1]) > time.time()

    def _signed(self, expiry: str) -> str:
        signature = hmac.new(self._token, f"session {expiry}".encode(), "sha256").hexdigest()
        return f"{expiry}.{signature}"
