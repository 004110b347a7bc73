"""Redis and PostgreSQL servers of a test's own, on free loopback ports."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, timeout=120, interval=0.1):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(interval)
    return value


class Server:
    """Can be killed and started again on the same port."""

    process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _await(self):
        def ready():
            assert self.process.poll() is None, f"{type(self).__name__} did not start"
            return self.answers()

        eventually(ready, 60, 0.05)


class Redis(Server):
    """Persists nothing."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        self._await()

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


class Postgres(Server):
    def __init__(self, password="made-up"):
        self.password = password
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.port = free_port()
        self.folder = tempfile.mkdtemp(prefix="fleet-postgres-")
        self.as_user = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            user = pwd.getpwnam("postgres")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.as_user |= {"user": user.pw_uid, "group": user.pw_gid}
        options = ["-D", self.folder, "-U", "fleet", "-A", "password", "-E", "UTF8", "--no-sync"]
        with tempfile.NamedTemporaryFile("w") as secret:
            print(password, file=secret, flush=True)
            os.fchmod(secret.fileno(), 0o644)
            argv = [self.programs / "initdb", *options, "--pwfile", secret.name]
            subprocess.run(argv, check=True, **self.as_user)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://fleet:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, name=None):
        name = name or f"ledger_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        options = ["-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-F"]
        self.process = subprocess.Popen(
            [self.programs / "postgres", *options], stderr=subprocess.DEVNULL, **self.as_user
        )
        self._await()

    def answers(self):
        try:
            psycopg.connect(self.url(), connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        """An immediate shutdown, which PostgreSQL recovers from as from a crash."""
        self.process.send_signal(3)
        self.process.wait()
