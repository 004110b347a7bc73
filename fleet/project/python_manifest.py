"""Former home of these names, until their last importers have moved."""

from fleet.project.manifests import parse_ini, parse_toml, table

__all__ = ["parse_ini", "parse_toml", "table"]
