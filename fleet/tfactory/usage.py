"""How a person installs and starts the service in a clone."""

from fleet.domain.contract import Contract
from fleet.git.checkout import Checkout
from fleet.project.entrypoint import start_command
from fleet.project.toolchains import detect_toolchain

PORT = 8000


def start_instructions(checkout: Checkout, contract: Contract) -> str | None:
    """One line for a POSIX shell. None if nothing says how the service starts."""
    start = start_command(checkout, contract.commands)
    if start is None:
        return None
    steps = detect_toolchain(checkout, contract.commands).start_steps(start)
    return " && ".join([*steps, f"export PORT={PORT}", start])
