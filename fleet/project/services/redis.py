"""A Redis server that starts empty and keeps nothing."""

from pathlib import Path

from fleet.domain.environment import BackingService
from fleet.project.services.server import Server
from fleet.sandbox.process import Command

PROGRAM = "redis-server"
PACKAGE = "redis-server"


def redis_server(service: BackingService, programs: Path, data: Path) -> Server:
    port, password = service.listens_on, service.password
    argv = [str(programs / PROGRAM), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    if password:
        argv += ["--requirepass", password]
    if password and service.user and service.user != "default":
        argv += ["--user", service.user, "on", f">{password}", "~*", "&*", "+@all"]
    command = Command(argv, data, serves=port, quiet=True)
    return Server(command, "Ready to accept connections", clients=programs)
