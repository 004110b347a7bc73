"""The API lane: checks that a running service behaves as its OpenAPI document says."""
