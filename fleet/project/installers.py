"""The command that really installs a project, and whose fault it is when that fails."""

import re
import shlex
from pathlib import Path

from fleet.git.checkout import Checkout
from fleet.project.toolchain import Toolchain, parse_package

_PLAIN_PIP = re.compile(r"(?:python3? -m )?pip3? install((?: (?:-[erq]|[^-\s;&|$`][^\s;&|$`]*))+)")
_NETWORK_FAULT = re.compile(
    r"dns error|failed to lookup address|error sending request|Temporary failure in name resolution"
    r"|Name or service not known|Network is unreachable|Connection (refused|reset|timed out)"
    r"|(Read|operation|i/o|Connect) timed? ?out|Max retries exceeded|NewConnectionError"
    r"|no such host"
    r"|\bE(NOTFOUND|AI_AGAIN|CONNRESET|CONNREFUSED|TIMEDOUT|NETUNREACH|429|50[234])\b"
    r"|ERR_SOCKET_TIMEOUT|Could(n't| not) resolve host|spurious network error|UnknownHostException"
    r"|\b(429 Too Many|502 Bad Gateway|503 Service|504 Gateway)|All attempts to connect"
    r"|CERTIFICATE_VERIFY_FAILED|invalid peer certificate|PKIX path",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(
    r"^(?:\S*sh|make)(?:: line \d+|: \d+)?: ([\w.+-]+): (?:command )?not found", re.M
)
_PNPM_BY_LOCKFILE = {"5": "7", "6": "8"}

# Maven and Gradle fetch their test runners only when tests start, and tests get no network.
_MAVEN_RUNNER = "{} -B -q --fail-never test -DargLine=-version >/dev/null"
_GRADLE_RUNNER = """allprojects { afterEvaluate { project -> project.tasks.register('fleetFetch') {
    def wanted = project.configurations.matching { it.name == 'testRuntimeClasspath' }
    doLast { wanted.each { it.resolve() } } } } }
"""


def install_command(toolchain: Toolchain, is_stated: bool, tools: Path) -> str | None:
    """What stands in for the command that a user would type: the same effect, but faster."""
    command = toolchain.install
    if command is None:
        return None
    if plain := _PLAIN_PIP.fullmatch(command.strip()):
        return f"uv pip install{plain[1]}"
    if is_stated:
        return command
    program = command.split()[0]
    if toolchain.name == "maven":
        return f"{program} -B -q test-compile && {_MAVEN_RUNNER.format(program)}"
    if toolchain.name == "gradle":
        script = tools / "fetch.gradle"
        script.write_text(_GRADLE_RUNNER)
        return f"{command} fleetFetch --no-daemon --init-script {shlex.quote(str(script))}"
    return command


def node_manager_package(name: str, checkout: Checkout) -> str:
    """The npm package of the pnpm or yarn that the repository was made with."""
    pinned = str(parse_package(checkout.read("package.json")).get("packageManager", ""))
    stated = re.match(rf"{name}@(\d+\.\d+\.\d+)", pinned)
    if name == "pnpm":
        lock = re.search(r"lockfileVersion: '?(\d+)", checkout.read("pnpm-lock.yaml") or "")
        return (
            f"pnpm@{stated[1] if stated else _PNPM_BY_LOCKFILE.get(lock[1] if lock else '', '10')}"
        )
    is_modern = "\n__metadata:" in (checkout.read("yarn.lock") or "")
    version = stated[1] if stated else "4" if is_modern else "1"
    return f"{'yarn' if version.split('.')[0] == '1' else '@yarnpkg/cli-dist'}@{version}"


def is_network_fault(output: str) -> bool:
    return _NETWORK_FAULT.search(output[-4000:]) is not None


def program_not_found(output: str) -> str | None:
    found = _NOT_FOUND.search(output[-2000:])
    return found[1] if found else None
