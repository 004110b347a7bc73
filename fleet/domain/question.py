"""What a person was asked about a brief, and answered."""

from fleet.domain.document import Stored


class Answers(Stored, stored_as="Answers"):
    pairs: tuple[tuple[str, str], ...] = ()
