"""Finished work outlasts a remote that is down or refuses it, and is paid for once."""

from pathlib import Path

import pytest

from fleet.aifactory import stage as building
from fleet.domain.failure import NetworkUnavailable
from fleet.domain.lifecycle import Stage
from fleet.git import runner
from tests.support.notes import noted, resume
from tests.support.owner import fetched
from tests.support.repos import git, write_files
from tests.support.servers import free_port

REFUSES = {"hooks/pre-receive": "#!/bin/sh\necho closed for the night >&2; exit 1\n"}


@pytest.fixture
def cut_off(monkeypatch, notes):
    """Sends git to a port of this machine on which nothing listens, until it is called again."""
    monkeypatch.setattr(runner, "RETRY_DELAYS_S", ())

    def switch(off=True):
        monkeypatch.setenv("GIT_CONFIG_COUNT", str(int(off)))
        monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.git://127.0.0.1:{free_port()}/x.insteadOf")
        monkeypatch.setenv("GIT_CONFIG_VALUE_0", notes)

    return switch


def test_the_work_goes_on_through_an_outage_and_lands_after_it(machine, writer, notes, cut_off):
    line = machine(merge="auto")
    line.add("one", notes, noted("one"))
    line.drive("one", until=Stage.BUILD)
    cut_off()
    item = line.drive("one")
    assert (item.state, item.reason, item.stage) == ("waiting", "remote_unavailable", "merge")
    assert resume(line, "one").state == "waiting"
    cut_off(False)
    assert (resume(line, "one").state, len(writer.calls())) == ("merged", 1)


def test_the_wait_is_bounded_and_a_retry_goes_on(machine, writer, notes, cut_off):
    line = machine(merge="auto", limits={"remote_wait_s": 5})
    line.add("one", notes, noted("one"))
    line.drive("one", until=Stage.MERGE)
    cut_off()
    line.drive("one")
    item = resume(line, "one")
    assert (item.state, item.reason) == ("blocked_environment", "network_unavailable")
    cut_off(False)
    line.fleet.retry("one")
    assert (line.drive("one").state, len(writer.calls())) == ("merged", 1)


def test_a_folder_that_vanishes_is_waited_for_but_a_wrong_path_is_not(machine, notes):
    line = machine()
    line.add("one", notes, noted("one"))
    line.add("typo", f"{notes}x", noted("typo"))
    assert line.drive("typo").reason == "repository_unreachable"
    line.drive("one", until=Stage.MERGE)
    Path(notes).rename(f"{notes}.away")
    assert line.drive("one").reason == "remote_unavailable"
    Path(f"{notes}.away").rename(notes)
    assert resume(line, "one").reason == "awaiting_review"


@pytest.mark.parametrize("merge", ["auto", "review"])
def test_refused_work_is_kept(machine, writer, notes, merge):
    write_files(notes, REFUSES)
    line = machine(merge=merge, limits={"remote_wait_s": 5})
    line.add("one", notes, noted("one"))
    assert line.drive("one").reason == "remote_unavailable"
    item = resume(line, "one")
    assert (item.reason, fetched(item, "one.txt")) == ("push_failed", "42")
    assert "closed for the night" in item.detail
    write_files(notes, dict.fromkeys(REFUSES))
    line.fleet.retry("one")
    item = line.drive("one")
    assert (git(notes, "rev-parse", item.branch), len(writer.calls())) == (item.commit, 1)


def test_a_retry_after_a_network_fault_in_the_smoke_boot_runs_no_agent(
    machine, writer, notes, monkeypatch
):
    def offline(*_, **__):
        raise NetworkUnavailable("The package index does not answer.")

    line = machine(merge="auto")
    line.add("one", notes, noted("one"))
    with monkeypatch.context() as patch:
        patch.setattr(building, "smoke", offline)
        assert line.drive("one").reason == "network_unavailable"
    line.fleet.retry("one")
    assert (line.drive("one").state, len(writer.calls())) == ("merged", 1)
