"""The base of everything that is stored in the ledger or passed between factories."""

import hashlib
from typing import Any

import rfc8785
from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def as_json(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)


def content_hash(value: Any) -> str:
    """`sha256:` and the digest of the value's RFC 8785 form."""
    return "sha256:" + hashlib.sha256(rfc8785.dumps(value)).hexdigest()
