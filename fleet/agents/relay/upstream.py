"""The HTTP client with which the relay reaches a provider's endpoint."""

import contextlib
import functools
import os
import ssl
from urllib.parse import urlsplit

import httpx

from fleet.sandbox.http_proxy import workers_proxy
from fleet.sandbox.network import Host

_AUTHORITY_FILES = ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def client_for(url: str) -> httpx.Client:
    """httpx would read every proxy variable, and fail on one that has no bearing on `url`."""
    proxy = workers_proxy(urlsplit(url).scheme, Host.parse(url))
    return httpx.Client(verify=_authorities(), proxy=proxy and proxy.geturl(), trust_env=False)


@functools.cache
def _authorities() -> ssl.SSLContext:
    """All that the vendors' own clients would trust on this machine."""
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()  # These include SSL_CERT_FILE and SSL_CERT_DIR.
    for path in filter(None, map(os.environ.get, _AUTHORITY_FILES)):
        with contextlib.suppress(OSError):  # Node goes on without a file that it cannot read.
            context.load_verify_locations(path)
    return context
