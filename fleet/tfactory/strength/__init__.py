"""Gates on the strength of a change's evidence: whether its tests and checks could have failed."""
