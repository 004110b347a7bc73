"""Former home of this name, until its last importer has moved."""

from fleet.project.manifests import parse_package

__all__ = ["parse_package"]
