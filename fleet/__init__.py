"""Fleet turns a brief into working, independently verified, merged software."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fleet.client.fleet import Fleet
    from fleet.client.run import FleetNotRunning, Run
    from fleet.domain.failure import BadInput
    from fleet.domain.lifecycle import State
    from fleet.intake.brief import Brief

__all__ = ["BadInput", "Brief", "Fleet", "FleetNotRunning", "Run", "State"]

_HOMES = {
    "BadInput": "fleet.domain.failure",
    "Brief": "fleet.intake.brief",
    "Fleet": "fleet.client.fleet",
    "FleetNotRunning": "fleet.client.run",
    "Run": "fleet.client.run",
    "State": "fleet.domain.lifecycle",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fleet' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
