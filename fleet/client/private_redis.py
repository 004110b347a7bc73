"""A Redis for one state folder: on loopback, behind a password, and keeping nothing on disk."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator

from fleet.client import ports
from fleet.client.run import FleetNotRunning
from fleet.client.supervisor import Supervisor
from fleet.domain.failure import BadInput
from fleet.engine import private_broker
from fleet.settings import Settings


def redis_program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


@contextlib.contextmanager
def private_redis(settings: Settings, program: str) -> Iterator[Supervisor]:
    if private_broker.address(settings.home):
        raise BadInput(f"Another `fleet up` is running on the state folder {settings.home}.")
    port, password = ports.vacant(), secrets.token_hex(32)
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    config = settings.home / "redis.conf"
    config.touch(mode=0o600)
    config.write_text(f'bind {ports.LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')
    try:
        with Supervisor(settings, {"redis": [program, str(config)]}, tethered=True) as server:
            if not server.listens(port):
                raise FleetNotRunning(server.fault)
            url = f"redis://:{password}@{ports.LOOPBACK}:{port}/0"
            with private_broker.announced(settings.home, url):
                yield server
    finally:
        config.unlink(missing_ok=True)
