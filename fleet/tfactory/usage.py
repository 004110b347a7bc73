"""How a person installs and starts the service in a clone."""

from fleet.domain.contract import Contract
from fleet.git.checkout import Checkout
from fleet.project.entrypoint import start_command
from fleet.project.toolchain import detect_toolchain

PORT = 8000
VIRTUAL_ENVIRONMENT = ("python3 -m venv .venv", ". .venv/bin/activate")


def start_instructions(checkout: Checkout, contract: Contract) -> str | None:
    """One line for a POSIX shell. None if nothing says how the service starts."""
    start = start_command(checkout, contract.commands)
    if start is None:
        return None
    toolchain = detect_toolchain(checkout, contract.commands)
    steps = list(VIRTUAL_ENVIRONMENT) if toolchain.language == "python" else []
    if steps and (toolchain.install or "").startswith("uv pip "):
        steps.append("pip install uv")
    if toolchain.install:
        steps.append(toolchain.install)
    if toolchain.language == "node" and not start.startswith(("node ", "npm ", "pnpm ", "yarn ")):
        steps.append('export PATH="$PWD/node_modules/.bin:$PATH"')
    return " && ".join([*steps, f"export PORT={PORT}", start])
