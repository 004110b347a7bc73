"""Former home of these names, until their last importers have moved."""

from fleet.project.manifests import parse_package
from fleet.project.toolchains import Toolchain, detect_toolchain

__all__ = ["Toolchain", "detect_toolchain", "parse_package"]
