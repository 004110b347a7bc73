"""Real workers, on each broker, under what a night does to them."""

import json
import signal

import psutil
import pytest

from fleet import Brief, Fleet
from fleet.testing import Turn
from tests.support.notes import NOTE, noted
from tests.support.repos import git, make_repo
from tests.support.servers import eventually, free_port

pytestmark = pytest.mark.peer


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", {"README.md": "Notes\n"})


@pytest.fixture
def busy(site, broker_url, repo):
    """An agent that has written half of the work, and finishes it when it is called again."""
    turns = [Turn(write=NOTE, busy_until="never"), Turn(write=NOTE)]
    agent = site.agent(coder=turns)
    site.configure(agent, broker_url=broker_url, merge="auto")
    agent.brief = site.brief("one", "", repo=repo, criteria=[noted("one")])
    return agent


def await_work(site):
    eventually(
        lambda: site.fleet.status().items and "working" in site.fleet.log("one")[0], 200, 0.5
    )


def gone(processes):
    return not [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.sample("redis")
def test_kill_9_of_the_aifactory_worker_in_mid_build_merges_once(site, busy, repo):
    with site.background("run", busy.brief, "--json") as run:
        await_work(site)
        children = psutil.Process(run.pid).children()
        [worker] = [child for child in children if "aifactory.build" in " ".join(child.cmdline())]
        orphans = worker.children(recursive=True)
        worker.kill()
        [item] = json.load(run.stdout)["items"]
        assert run.wait() == 0
    assert (item["state"], item["commit"]) == ("merged", git(repo, "rev-parse", "main"))
    assert git(repo, "rev-list", "--count", "main") == "2"
    statuses = [event.status for event in site.fleet.events("one")]
    assert statuses.count("merged") == 1 and "recovering" in statuses
    assert gone(orphans) and not list((site.home / "work").iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.sample("redis-2")
def test_a_stopped_run_leaves_nothing_behind_and_the_next_resumes(site, busy, repo, stop):
    with site.background("run", busy.brief) as run:
        await_work(site)
        everything = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        run.wait()
    eventually(lambda: gone(everything))
    stopped, saved = site.fleet.find("one"), site.fleet.item("one")
    assert (stopped.reason, stopped.recoveries) == ("worker_stopped", 0)
    assert git(saved.repo, "show", f"{saved.branch}:one.txt") == "42"
    assert not list((site.home / "work").iterdir())
    assert site.run(busy.brief, status=0)["id"] == stopped.id


@pytest.mark.sample("embedded")
def test_the_python_api_cancels_retries_and_waits(site, busy, repo):
    with Fleet.local(site.config) as fleet:
        run = fleet.submit(Brief.load(busy.brief))
        await_work(site)
        cancelled = fleet.cancel("one").wait(timeout=60)
        assert cancelled.state == "cancelled"
        assert git(repo, "show", f"{cancelled.branch}:one.txt") == "42"
        fleet.retry("one")
        assert run.wait(timeout=300).commit == git(repo, "rev-parse", "main")
        assert run.report().terminal_status == "final_review"
    assert not site.fleet.is_running()


def test_a_run_on_a_broker_that_is_down_says_so_and_ends(site, repo):
    site.configure(broker_url=f"redis://127.0.0.1:{free_port()}/0", limits={"no_worker_s": 2})
    done = site.cli("run", site.brief("one", repo=repo), "--json")
    [item] = json.loads(done.stdout)["items"]
    assert (done.returncode, item["state"]) == (1, "blocked_environment")
    assert "correct `broker_url`" in done.stderr


def test_review_approve_and_replay_from_the_command_line(site, repo):
    site.configure(site.agent(coder=[Turn(write=NOTE)]))
    brief = site.brief("one", criteria=[noted("one")])
    item = site.json("run", brief, "--repo", "kit.git", status=0)["items"][0]
    assert (item["state"], item["repo"]) == ("final_review", repo)
    assert "prose" in item["verification"]["claim"]
    assert site.json("approve", "one", status=0)["items"][0]["state"] == "merged"
    [row] = site.json("replay", "one", status=0)["rows"]
    assert (row["base"], row["delivered"]) == ("failed", "passed")


@pytest.mark.parametrize("count", [4, pytest.param(30, marks=pytest.mark.exhaustive)])
def test_many_briefs_on_one_repository_take_about_two_verifications_each(site, repo, count):
    site.configure(site.agent(coder=[Turn(write=NOTE)]), merge="auto")
    keys = [f"part{number}" for number in range(count)]
    briefs = [site.brief(key, "", repo=repo, criteria=[noted(key)]) for key in keys]
    assert {item["state"] for item in site.json("run", *briefs, status=0)["items"]} == {"merged"}
    fleet = site.fleet
    assert max(sum(e.phase == "verify" for e in fleet.events(key)) for key in keys) <= 2
    assert {f"{key}.txt" for key in keys} <= set(
        git(repo, "ls-tree", "--name-only", "main").split()
    )
