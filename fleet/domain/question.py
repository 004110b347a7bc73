"""What a person was asked about a brief, and answered."""

from fleet.domain.document import Document


class Answers(Document):
    pairs: tuple[tuple[str, str], ...] = ()
