"""Plain Celery workers that share only a broker, a ledger, a key, a bucket and a git server."""

import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest
import s3fs

from fleet import Brief, Fleet
from fleet.domain.lifecycle import QUEUES
from fleet.testing import ScriptedAgent, Turn, write_config
from tests.conftest import ROOT
from tests.support.counter import BASE, criterion, feature
from tests.support.repos import git, make_repo
from tests.support.servers import eventually, free_port

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


@contextlib.contextmanager
def running(*argv, port=None, **options):
    def listens():
        assert process.poll() is None, f"{argv[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, argv)), **options) as process:
        try:
            if port:
                eventually(listens)
            yield process
        finally:
            process.terminate()


@pytest.fixture
def bucket(monkeypatch):
    """Sets the variables that lead to this bucket alone, and returns a client."""
    server = ROOT / os.environ.get("FLEET_PEERS", ".peers") / "s3/bin/moto_server"
    if not server.exists():
        pytest.skip("the S3 server is not installed: run scripts/peers/s3.sh")
    port = free_port()
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "FSSPEC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "made-up-id",
        "AWS_SECRET_ACCESS_KEY": "made-up-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with running(server, "-H", "127.0.0.1", "-p", port, port=port):
        client = s3fs.S3FileSystem(
            endpoint_url=variables["AWS_ENDPOINT_URL"], skip_instance_cache=True
        )
        client.mkdir("evidence")
        yield client


@pytest.fixture
def git_server(tmp_path):
    port, root = free_port(), tmp_path / "git"
    make_repo(root / "kit.git", BASE)
    # By its own path: `git daemon` is a wrapper, and its child would be the one to end.
    daemon = f"{git(root, '--exec-path')}/git-daemon"
    options = ["--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack"]
    with running(daemon, *options, f"--base-path={root}", port=port):
        yield f"git://127.0.0.1:{port}"


def test_a_brief_crosses_four_machines(tmp_path, bucket, git_server, redis_server, postgres):
    (tmp_path / "signing.key").write_text("made-up-signing-key")
    shared = {
        "broker_url": redis_server.url,
        "database_url": postgres.new_database(),
        "artifacts_url": "s3://evidence/fleet",
        "signing_key_file": tmp_path / "signing.key",
        "merge": "auto",
    }

    def machine(name):
        script = {"coder": [Turn(write=feature("41"))], "fixer": [Turn(write=feature())]}
        agent = ScriptedAgent(tmp_path / name / "agent", **script)
        return write_config(tmp_path / name / "fleet.toml", providers=[agent.provider], **shared)

    fleet = Fleet(machine("laptop"))
    with contextlib.ExitStack() as stack:
        stack.callback(fleet.ledger.close)
        for name, queues in QUEUES.items():
            folder = machine(name).parent
            celery = (sys.executable, "-m", "celery", "-A", "fleet.app", "worker", "-c", 1)
            options = {"cwd": folder, "env": os.environ | {"FLEET_HOME": str(folder / "home")}}
            stack.enter_context(running(*celery, "-Q", ",".join(queues), "-n", name, **options))
        eventually(lambda: not fleet.health().problems, 240)
        brief = Brief(key="one", repo=f"{git_server}/kit.git", criteria=[criterion("one")])
        item = fleet.submit(brief).wait(timeout=300)

    repo = tmp_path / "git/kit.git"
    assert (item.state, item.commit) == ("merged", git(repo, "rev-parse", "main")), item.detail
    assert [attempt.role for attempt in item.attempts] == ["coder", "fixer"]
    assert git(repo, "show", "main:one.py") == "ANSWER = 42"
    assert all(place.startswith("s3://evidence/fleet/one/") for place in item.artifacts)
    assert all(map(bucket.exists, item.artifacts))
    [verdict] = [place for place in item.artifacts if place.endswith("/verdict.json")]
    assert json.loads(bucket.cat(verdict))["commit"] == item.commit
    for name in QUEUES:
        kept = {path.name for path in (tmp_path / name / "home").iterdir()}
        assert "work" in kept and not kept & {"artifacts", "repos", "ledger.db", "broker.db"}
