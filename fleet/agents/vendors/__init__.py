"""The vendors' own coding agents, driven through their event streams."""
