"""Repository addresses: whether one is a URL, and whether two name the same repository."""

import posixpath
import re

_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?(?P<host>\[[^]/]*\]|[^/:]+)(?::(?P<port>\d*))?/"
    r"|(?:[^/@]+@)?(?P<ssh_host>[^/:]+):)(?P<path>.*)",
    re.DOTALL,
)


def is_url(repo: str) -> bool:
    """As git does, take a colon before the first slash for the mark of a URL."""
    return ":" in repo.partition("/")[0]


def repository_name(url: str) -> str:
    """The same for HTTPS and SSH, with or without credentials, `.git` or a closing slash."""
    place = url.strip().removeprefix("file://")
    if place.startswith("/") or not (remote := _REMOTE.fullmatch(place.lower())):
        return posixpath.normpath(place).removesuffix("/.git")
    is_own_port = place.lower().startswith("http") and remote["port"] not in (None, "", "80", "443")
    port = f":{remote['port']}" if is_own_port else ""
    path = posixpath.normpath(remote["path"]).removesuffix(".git").strip("/")
    return f"{remote['host'] or remote['ssh_host']}{port}/{path}"


def without_password(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
