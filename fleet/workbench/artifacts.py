"""Evidence, kept through fsspec in a folder or a bucket."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast

from fleet.domain.failure import EnvironmentBlocked
from fleet.settings import Settings
from fleet.workbench.scrubber import Scrubber

_TEXT_SUFFIXES = (".txt", ".log", ".json", ".ndjson", ".xml", ".md", ".html")


class Artifacts:
    """Stores files under `prefix`, scrubbing those that are text. `stored` lists their places."""

    def __init__(self, settings: Settings, prefix: str) -> None:
        self.stored: list[str] = []
        self._settings, self._prefix = settings, prefix
        self._scrub = Scrubber(settings)

    def put(self, file: Path, name: str) -> str:
        if name.endswith(_TEXT_SUFFIXES):
            return self.put_text(name, file.read_text("utf-8", errors="replace"))
        with file.open("rb") as source, self._writing(name) as target:
            shutil.copyfileobj(source, target)
        return self.stored[-1]

    def put_text(self, name: str, text: str) -> str:
        with self._writing(name) as target:
            target.write(self._scrub(text).encode(errors="replace"))
        return self.stored[-1]

    @contextlib.contextmanager
    def _writing(self, name: str) -> Iterator[BinaryIO]:
        location = f"{self._settings.artifacts}/{self._prefix}/{name}"
        try:
            store, path = _place(self._settings, location)
            store.makedirs(path.rpartition("/")[0], exist_ok=True)
            with store.open(path, "wb") as target:
                yield target
        except (OSError, ImportError) as error:
            detail = f"Evidence cannot be stored at artifacts_url: {error}"
            raise EnvironmentBlocked("artifacts_unavailable", self._scrub(detail)) from error
        self.stored = [*(place for place in self.stored if place != location), location]


def open_artifact(settings: Settings, location: str) -> BinaryIO:
    """Raises FileNotFoundError for anything that is not in the store."""
    store, path = _place(settings, location)
    return cast(BinaryIO, store.open(path, "rb"))


def remove_artifacts(settings: Settings, prefix: str) -> None:
    store, path = _place(settings, f"{settings.artifacts}/{prefix}")
    with contextlib.suppress(FileNotFoundError):
        store.rm(path, recursive=True)


def _place(settings: Settings, location: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    inside = location.removeprefix(f"{settings.artifacts}/")
    if inside == location or ".." in PurePosixPath(inside).parts:
        raise FileNotFoundError(location)
    store, root = url_to_fs(settings.artifacts)
    return store, f"{root}/{inside}"
