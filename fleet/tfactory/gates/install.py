"""The commit installs in a fresh environment."""

from fleet.domain.contract import BuiltIn, Lane
from fleet.domain.evidence import LaneResult
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase
from fleet.tfactory.lanes.service import built_in_result


def run(context: Context) -> LaneResult | None:
    if not (fault := context.head.fault):
        return None
    return built_in_result(
        context.contract, BuiltIn.DEPENDENCIES, Lane.UNIT, "the install", [fault]
    )


GATE = Gate(
    "install",
    Phase.INSTALL,
    run,
    (
        Code.firm("install_failed", "the install fails"),
        Code.firm("install_hung", "it hangs, and the base's does not"),
        Code.firm("setup_failed", "a component's `setup` fails"),
        Code.firm("stale_lock_file", "a manifest changed, and the install has to change the lock"),
        *(
            Code.firm(f"{name.lower()}_unavailable", f"the {name} that it asks for cannot be had")
            for name in ("Python", "Node", "Go", "Rust", "Java")
        ),
    ),
    needs_base=False,
)
