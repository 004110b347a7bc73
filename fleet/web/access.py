"""The token, and the login sessions that it signs."""

import hmac
import re
import secrets
import time

from fleet.domain.document import Stored
from fleet.domain.failure import BadInput
from fleet.ledger import facts
from fleet.ledger.database import Ledger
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


class EndedSession(Stored, stored_as="EndedSession"):
    """A session that was logged out. It is remembered until it would have expired."""

    name: str
    expires_at: int


class Access:
    """A session is an expiry and a name with a signature, so no browser stores the token itself."""

    def __init__(self, token: str, ledger: Ledger) -> None:
        self._token, self._ledger = token.encode(), ledger

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.strip().encode(errors="replace"), self._token)

    def new_session(self) -> str:
        return self._signed(f"{int(time.time()) + SESSION_S}.{secrets.token_hex(16)}")

    def is_session(self, offered: str) -> bool:
        """Raises LedgerUnavailable if it cannot be told whether the session was logged out."""
        if not (session := self._opened(offered)):
            return False
        with self._ledger.read() as db:
            return facts.find(db, session.name, EndedSession) is None

    def end_session(self, offered: str) -> None:
        if not (session := self._opened(offered)):
            return
        with self._ledger.write() as db:
            for ended in facts.every(db, EndedSession):
                if ended.expires_at < time.time():
                    facts.drop(db, ended.name, EndedSession)
            facts.keep(db, session.name, session)

    def _opened(self, offered: str) -> EndedSession | None:
        """The record that would end the session, if it is genuine and has not expired."""
        if not (found := re.fullmatch(r"(([0-9]{1,12})\.([0-9a-f]+))\.[0-9a-f]+", offered)):
            return None
        if hmac.compare_digest(offered, self._signed(found[1])) and int(found[2]) > time.time():
            return EndedSession(name=found[3], expires_at=int(found[2]))
        return None

    def _signed(self, session: str) -> str:
        signature = hmac.new(self._token, f"session {session}".encode(), "sha256").hexdigest()
        return f"{session}.{signature}"
