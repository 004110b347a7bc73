"""The API lane: holds a running service to its OpenAPI document."""
