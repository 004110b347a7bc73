"""An item's artifacts, and the media types under which none of them can run as a page."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

_MEDIA = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".webm": "video/webm",
    ".mp4": "video/mp4",
    **dict.fromkeys((".zip", ".gz", ".pdf"), "application/octet-stream"),
}


class Exhibit(NamedTuple):
    name: str
    """Its path below the item's folder."""
    location: str

    @property
    def file(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def media_type(self) -> str:
        """HTML, SVG and scripts are plain text here, like anything else unknown."""
        return _MEDIA.get(self.file.suffix.lower(), "text/plain")

    @property
    def kind(self) -> str:
        return self.media_type.partition("/")[0]


def exhibits(prefix: str, locations: Iterable[str]) -> list[Exhibit]:
    return [Exhibit(place.rpartition(f"/{prefix}/")[2].lstrip("/"), place) for place in locations]
