"""Gates on a change: what is refused by name, whatever its tests report."""

from fleet.tfactory.gates.diff import diff_gates

__all__ = ["diff_gates"]
