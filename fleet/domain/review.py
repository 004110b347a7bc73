"""What a reviewer said about a change."""

from fleet.domain.document import Document, Stored


class Objection(Document):
    """`quoted` is the line's text, by which it is found again after the base has moved."""

    file: str
    line: int
    problem: str
    quoted: str = ""


class Review(Stored, stored_as="Review"):
    """`digest` covers the brief and the change's own lines, so the same work is read only once."""

    digest: str
    provider: str
    objections: tuple[Objection, ...] = ()
