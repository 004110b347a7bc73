"""How the scaffold says no."""

from collections.abc import Iterator
from contextlib import contextmanager


class CannotBuild(Exception):
    """The brief asks for something that the scaffold cannot deliver in full."""

    def __init__(self, *causes: str) -> None:
        super().__init__("; ".join(causes))
        self.causes = causes


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Names the operation or field that a refusal inside the block is about."""
    try:
        yield
    except CannotBuild as refusal:
        raise CannotBuild(*(f"{subject}: {cause}" for cause in refusal.causes)) from None


@contextmanager
def noting(causes: list[str]) -> Iterator[None]:
    """Collects a refusal and goes on, so that one reply names every cause."""
    try:
        yield
    except CannotBuild as refusal:
        causes.extend(refusal.causes)
