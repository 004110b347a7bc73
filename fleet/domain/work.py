"""Where an item's commits are kept, and which of them the user's remote has."""

SAVED_BRANCHES = "fleet-saved/"
"""How the names begin of branches that only the fleet's own storage has."""
