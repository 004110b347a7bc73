"""What an item's report says about the network of its agents and installs."""

from fleet.domain.document import Stored

MOST_NOTES = 50


class NetworkNotes(Stored, stored_as="NetworkNotes"):
    notes: tuple[str, ...] = ()
