"""An agent's request, and the few kinds of request that its token is good for."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from fleet.agents.fields import parsed
from fleet.agents.prices import Api
from fleet.domain.document import Json, table

_VERSION = r"(?:/v\d\w*)?"
_GEMINI = _VERSION + r"/models/(\w[\w.@-]*)"
_METERED: dict[Api, str] = {
    "messages": _VERSION + "/messages",
    "responses": _VERSION + "/responses(?:/compact)?",
    "chat": _VERSION + "/chat/completions",
    "gemini": _GEMINI + ":(?:streamG|g)enerateContent",
}
_FREE = {
    "POST": rf"{_VERSION}/(?:messages/count_tokens|responses/input_tokens)|{_GEMINI}:countTokens",
    "GET": rf"{_VERSION}/models|{_GEMINI}",
}


@dataclass(frozen=True)
class Request:
    """`path` lies below the provider's base URL. `headers` hold the real credential."""

    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes

    @cached_property
    def api(self) -> Api | None:
        """The API in which it asks a model for a reply, if it does."""
        named = (api for api, path in _METERED.items() if re.fullmatch(path, self.path))
        return next(named, None) if self.method == "POST" else None

    @property
    def allowed(self) -> bool:
        """Not the account's files, batches or settings, which the real key would open."""
        is_plain = re.fullmatch(r"[!-~]*", self.path + self.query)
        return bool(is_plain and (self.api or re.fullmatch(_FREE[self.method], self.path)))

    @cached_property
    def model(self) -> str:
        in_path = re.match(_GEMINI, self.path)
        return in_path[1] if in_path else str(self._stated.get("model") or "")

    @property
    def streams(self) -> bool:
        return ":stream" in self.path or self._stated.get("stream") is True

    @cached_property
    def lacks_usage(self) -> bool:
        """Chat Completions reports what a stream used only if the request asks for that."""
        is_chat_stream = self.api == "chat" and self.streams
        return is_chat_stream and not table(self._stated, "stream_options").get("include_usage")

    @property
    def metered_body(self) -> bytes:
        if not self.lacks_usage:
            return self.body
        options = table(self._stated, "stream_options") | {"include_usage": True}
        return json.dumps(self._stated | {"stream_options": options}).encode()

    @cached_property
    def _stated(self) -> Json:
        return parsed(self.body)
