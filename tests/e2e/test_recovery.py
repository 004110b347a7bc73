"""Real workers on a shared Redis, on a paused machine, and with a damaged broker file."""

import contextlib
import json
import os
import subprocess
import sys
import time

import httpx
import psutil
import pytest

from fleet import Brief
from fleet.testing import Turn
from tests.support.fleet import Site
from tests.support.servers import eventually, free_port

pytestmark = pytest.mark.peer
ANSWER = {"answer.txt": "42\n"}
CRITERION = {"text": "The answer is 42", "check": "grep -qx 42 answer.txt"}


@contextlib.contextmanager
def celery(site, *arguments, **variables):
    argv = [sys.executable, "-m", "celery", "-A", "fleet.app", *arguments]
    with subprocess.Popen(argv, cwd=site.folder, env=site.env | variables) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.filterwarnings("ignore:No worker is alive")
def test_plain_celery_and_flower_serve_only_their_own_fleet(tmp_path, redis_server, monkeypatch):
    monkeypatch.delenv("FLEET_HOME")  # it would give both fleets one ledger
    sites = []
    for name in ("ours", "theirs"):
        (tmp_path / name).mkdir()
        sites.append(site := Site(tmp_path / name))
        site.configure(site.agent(coder=[Turn()]), broker_url=redis_server.url)
    ours, theirs = sites
    port = free_port()

    def shown(path):
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/api/{path}", trust_env=False).json()

    flower = ("flower", "--address=127.0.0.1", f"--port={port}")
    with (
        celery(ours, *flower, FLOWER_UNAUTHENTICATED_API="true"),
        celery(ours, "worker", "-Q", "pfactory.plan", "-c", "1", "-E"),
    ):
        eventually(lambda: shown("workers?refresh=1"), interval=1)
        theirs.fleet.submit(Brief(key="theirs", criteria=[CRITERION]))
        ours.fleet.submit(Brief(key="ours", criteria=[CRITERION]))
        eventually(lambda: ours.fleet.find("ours").stage == "build")
        [task] = eventually(lambda: shown("tasks")).values()
    assert task["name"] == "pfactory.plan" and "ours" in task["args"]
    assert theirs.fleet.runtime.broker.depths()["pfactory.plan"] == 1


def paused_for_longer_than_every_limit(site, run):
    everything = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    for action in ("suspend", "resume"):
        for process in everything:
            with contextlib.suppress(psutil.NoSuchProcess):
                getattr(process, action)()
        time.sleep(20 if action == "suspend" else 0)


def with_the_broker_file_overwritten(site, run):
    (site.home / "broker.db").write_bytes(os.urandom(20_000))


@pytest.mark.parametrize(
    "fault", [paused_for_longer_than_every_limit, with_the_broker_file_overwritten]
)
def test_a_run_goes_on_with_one_agent_call_and_no_alarm(site, fault):
    quiet = 'until test -f "$AGENT_FOLDER/go.released"; do sleep 0.5; done'
    agent = site.agent(coder=[Turn(write=ANSWER, shell=quiet)])
    site.configure(agent, limits={"stall_s": 12})
    with site.background("run", site.brief("one", "", criteria=[CRITERION]), "--json") as run:
        eventually(agent.calls)
        fault(site, run)
        time.sleep(2)
        agent.release("go")
        results = json.load(run.stdout)
    [item] = results["items"]
    assert (item["state"], [turn["outcome"] for turn in item["attempts"]]) == ("merged", ["done"])
    assert results["run_report"]["notifications_sent"] == []
    assert "recovering" not in [event.status for event in site.fleet.events("one")]
