"""The bubblewrap sandbox: what a command sees, and what stays hidden whatever is mounted."""

import functools
import os
import shutil
import socket
import stat
import subprocess
from pathlib import Path

from fleet.sandbox import http_proxy
from fleet.sandbox.apparmor import apparmor_remedy
from fleet.sandbox.isolation import Egress, Mounts
from fleet.sandbox.port_forwarder import listeners
from fleet.sandbox.process import Command
from fleet.sandbox.process_tree import PidNamespace, ProcessTree, Serve
from fleet.sandbox.tcp_proxy import Dial, TcpProxy
from fleet.sandbox.variables import SYSTEM, within
from fleet.settings import Settings

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_MACHINE_FACTS = ("/sys/devices/system/cpu", "/sys/fs/cgroup", "/var/cache/fontconfig")
_NOBODY = ("--unshare-user", "--uid", "65534", "--gid", "65534")
_CONNECT_S = 10
_FIRST_UNPRIVILEGED_PORT = 1024


class Bubblewrap:
    name = "bubblewrap"
    own_loopback = True

    def tmpdir(self, folder: Path) -> str:
        return "/tmp"

    def confine(self, command: Command, mounts: Mounts, egress: Egress | None) -> ProcessTree:
        """Only an open network without forwarded ports is the worker's own. Others are proxied."""
        argv = _argv(command.cwd.absolute(), mounts)
        if command.unprivileged and os.getuid() == 0:
            argv += _NOBODY
        if egress and not egress.network.restricted and not command.forward:
            return PidNamespace([*argv, "--share-net"], {}, None)
        dials = {port: _worker_port("127.0.0.1", port) for port in command.reach}
        if egress:
            allowed = egress.network.loopback_ports(port for _, port in listeners())
            bindable = (port for port in allowed if port >= _FIRST_UNPRIVILEGED_PORT)
            others = (port for port in bindable if port != command.serves)
            dials = {port: _worker_port("localhost", port) for port in others} | dials
        ports: dict[int, Serve] = {
            port: functools.partial(TcpProxy, dial=dial)
            for port, dial in {**dials, **command.forward}.items()
        }
        if egress:
            ports[http_proxy.PORT] = functools.partial(
                http_proxy.HttpProxy, network=egress.network, refused=egress.refused
            )
        tree = PidNamespace(argv, ports, command.serves)
        tree.variables = http_proxy.proxy_variables(command.env) if egress else {}
        return tree


def _worker_port(host: str, port: int) -> Dial:
    return functools.partial(socket.create_connection, (host, port), _CONNECT_S)


def sandbox_problem() -> str | None:
    """Why bubblewrap cannot run here, if it cannot."""
    program = shutil.which("bwrap")
    return _probe(program) if program else "bubblewrap (bwrap) is not installed"


@functools.cache
def _probe(program: str) -> str | None:
    argv = [program, *_ISOLATION, *_system(), "/bin/sh", "-c", ":"]
    probe = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if probe.returncode == 0:
        return None
    remedy = apparmor_remedy(program, probe.stderr)
    return f"bubblewrap cannot run here: {probe.stderr.strip()}\n{remedy}".strip()


def private_paths(settings: Settings) -> list[Path]:
    """The fleet's own state and settings."""
    places = [str(settings.home), str(settings.key_file), settings.repos, settings.artifacts]
    places += [str(forge.private_key_file) for forge in settings.forges if forge.private_key_file]
    places += [str(settings.git.signing_key)] if settings.git.signing_key else []
    places += ["fleet.toml", str(settings.config_file or "fleet.toml")]
    for url in (settings.ledger_url, settings.broker_url or ""):
        if database := url.partition("sqlite:///")[2].partition("?")[0]:
            places += [database + suffix for suffix in ("", "-wal", "-shm", "-journal")]
    local = (place.removeprefix("file://") for place in places)
    return [Path(place).resolve() for place in local if "://" not in place]


def _argv(cwd: Path, given: Mounts) -> list[str]:
    """The temporary folder appears as /tmp. A deeper mount or mask wins over one around it."""
    mounts: dict[Path, tuple[str, Path]] = {}
    for option, paths in (("--ro-bind", given.readable), ("--bind", given.writable)):
        for path in paths:
            real = path.resolve()
            mounts[real] = (option, real)
            if path != real and not within(path, (*SYSTEM, *(p for p in mounts if p != path))):
                mounts[path] = (option, real)
    mounts[Path("/tmp")] = ("--bind", given.tmp)
    steps = [(place, [option, str(real), str(place)]) for place, (option, real) in mounts.items()]

    views = {folder: folder for folder in SYSTEM} | {at: real for at, (_, real) in mounts.items()}
    home = Path.home().resolve()
    homes = [home] if within(home, SYSTEM) and home not in mounts else []
    masks = {
        place / secret.relative_to(real): secret
        for place, real in views.items()
        for secret in (*given.private, *homes, *_unreadable_settings())
        if within(secret, [real]) and os.access(secret, os.F_OK)
    }
    for place, secret in masks.items():
        cover = ["--tmpfs"] if secret.is_dir() else ["--ro-bind", os.devnull]
        steps.append((place, [*cover, str(place)]))

    steps.sort(key=lambda step: len(step[0].parts))
    return [
        shutil.which("bwrap") or "bwrap",
        *_ISOLATION,
        *_system(),
        *(word for _, words in steps for word in words),
        *("--remount-ro", "/", "--chdir", str(cwd)),
    ]


@functools.cache
def _system() -> tuple[str, ...]:
    words = ["--proc", "/proc", "--dev", "/dev"]
    for folder in (*SYSTEM, *map(Path, _MACHINE_FACTS)):
        if folder.is_symlink():
            words += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            words += ["--ro-bind", str(folder), str(folder)]
    return tuple(words)


@functools.cache
def _unreadable_settings() -> tuple[Path, ...]:
    """What /etc keeps from other users but this one could read, such as a root's /etc/shadow."""
    found, pending = [], ["/etc"]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink() or not os.access(entry, os.R_OK):
                    continue
                facts = entry.stat()
                if not facts.st_mode & stat.S_IROTH:
                    found += [Path(entry)] if facts.st_size else []
                elif entry.is_dir():
                    pending.append(entry.path)
    return tuple(found)
