"""Starts all of a project's services, and lets its commands reach them."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fleet.domain.environment import POSTGRES_EXTENSIONS, BackingService
from fleet.domain.failure import EnvironmentBlocked
from fleet.project.component_shell import SharedEnvironment
from fleet.project.provision import provide
from fleet.project.services import postgres, redis
from fleet.project.services.postgres import postgres_server
from fleet.project.services.redis import redis_server
from fleet.project.services.server import Server, running
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import remove_tree
from fleet.sandbox.process import Command

NEEDS_SANDBOX = (
    "Without a sandbox, a service would share this machine's ports with other items and with "
    "your own databases."
)
_BUILT_IN = {"postgres": postgres, "redis": redis}


@contextlib.contextmanager
def fresh_services(
    executor: Executor, shared: SharedEnvironment, in_project: Callable[..., Command]
) -> Iterator[None]:
    """Their data lasts as long as the block. `in_project` makes a `command` service's command."""
    services = shared.environment.services
    if services:
        require_sandbox(executor, f"The project needs the services {', '.join(services)}.")
    with contextlib.ExitStack() as stack:
        for filled in (shared.forward, shared.service_variables, shared.programs):
            stack.callback(filled.clear)
        # A project's own server may need the built-in ones, so these start first.
        for name, service in sorted(services.items(), key=lambda each: each[1].kind == "command"):
            port = service.listens_on
            if service.command:
                options = {"env": {"PORT": str(port)}, "serves": port, "quiet": True}
                server = Server(in_project(service.command, **options))
            else:
                server = _built_in(executor, shared, service, stack)
            executor.say(f"Starting the service {name} ({service.kind}) on port {port}.")
            shared.forward[port] = stack.enter_context(running(executor, name, server)).dial
            if shared.service_variables.keys().isdisjoint(server.variables):
                shared.service_variables.update(server.variables)
            shared.programs += filter(None, [server.clients])
        yield


def require_sandbox(executor: Executor, need: str) -> None:
    if not executor.sandbox.own_loopback:
        raise EnvironmentBlocked(
            "sandbox_unavailable",
            f"{need} {NEEDS_SANDBOX} `fleet doctor` says how to get one; then `fleet retry`.",
        )


def _built_in(
    executor: Executor,
    shared: SharedEnvironment,
    service: BackingService,
    stack: contextlib.ExitStack,
) -> Server:
    programs = server_programs(executor, service.kind, shared.tools)
    data = executor.folder(service.kind)
    stack.callback(remove_tree, data)
    if service.kind == "redis":
        return redis_server(service, programs, data)
    return postgres_server(executor, service, shared.environment.env, programs, data)


def server_programs(executor: Executor, kind: str, tools: Sequence[str]) -> Path:
    """The folder: of the version in `tools`, else the machine's own, else conda-forge's.

    An extension in `tools` needs conda-forge's server beside it. Raises `missing_tool`.
    """
    program, package = _BUILT_IN[kind].PROGRAM, _BUILT_IN[kind].PACKAGE
    places = [*executor.variables["PATH"].split(os.pathsep), *postgres.off_path()]
    own = shutil.which(program, path=os.pathsep.join(places))
    stated = _named(tools, package)
    extensions = _named(tools, *POSTGRES_EXTENSIONS) if kind == "postgres" else []
    if own and not (stated or extensions):
        return Path(own).absolute().parent if kind == "redis" else Path(own).resolve().parent
    return provide(executor, " + ".join([*(stated or [package]), *extensions]))


def _named(tools: Sequence[str], *packages: str) -> list[str]:
    return [tool for tool in tools if re.match(rf"({'|'.join(packages)})(?![\w-])", tool)]
