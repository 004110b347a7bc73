"""Changes recorded by their lines, so that they can be compared after the base has moved."""

from fleet.domain.document import Document, Stored


class FileEdit(Document):
    """What a change does to one file. Lines are given by their hashes, wherever they stand."""

    old: str | None = None
    new: str | None = None
    mode: str | None = None
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


class ApprovedChange(Stored, stored_as="Approval"):
    """What a person approved: the change, and what its verdict left them to judge."""

    files: dict[str, FileEdit]
    accepted: frozenset[str]


class Overlap(Document):
    """What the base and the item each did to one file. `words` are those that the base added."""

    base: FileEdit
    own: FileEdit
    words: frozenset[str]


class BaseChange(Stored, stored_as="BaseChange"):
    """What a moved base brought, which the resolution of a conflict with it must keep."""

    replaced: dict[str, str]
    """For each file that it changed, the blob that was there before; empty for a new file."""
    overlaps: dict[str, Overlap]
