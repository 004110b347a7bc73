"""The HTTP client with which the relay reaches a provider's endpoint."""

import contextlib
import functools
import os
import ssl
from urllib.parse import urlsplit

import httpx

from fleet.sandbox.network import LOOPBACK_NAMES

_AUTHORITY_FILES = ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def client_for(url: str) -> httpx.Client:
    """It uses the worker's proxy, except for the worker's own loopback."""
    is_remote = urlsplit(url).hostname not in LOOPBACK_NAMES
    return httpx.Client(verify=_authorities(), trust_env=is_remote)


@functools.cache
def _authorities() -> ssl.SSLContext:
    """All that the vendors' own clients would trust on this machine."""
    context = httpx.create_ssl_context()
    context.load_default_certs()
    for path in filter(None, map(os.environ.get, _AUTHORITY_FILES)):
        with contextlib.suppress(OSError):  # Node goes on without a file that it cannot read.
            context.load_verify_locations(path)
    return context
