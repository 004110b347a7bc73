import json
from dataclasses import replace

import psutil
import pytest
from typer.testing import CliRunner

from fleet.cli.main import app
from fleet.cli.options import session
from fleet.drill import faults
from fleet.drill.case import Case
from fleet.drill.site import LIMITS
from fleet.testing import Turn
from tests.support.servers import free_port

pytestmark = pytest.mark.peer


def test_every_fault_is_caught_and_nothing_is_used_or_left(site, tmp_path):
    own = site.agent(coder=[Turn()])
    site.configure(own, database_url=f"sqlite:///{tmp_path / 'own.db'}")
    (scratch := tmp_path / "scratch").mkdir()
    site.env |= {
        "TMPDIR": str(scratch),
        "FLEET_BROKER_URL": f"redis://127.0.0.1:{free_port()}/0",
        "FLEET_LIMITS__MAX_ATTEMPTS": "1",
    }
    drill = site.json("drill")
    assert [f for f in drill["faults"] if f["outcome"] != "caught"] == []
    assert len(drill["faults"]) == 14
    assert [f for f in drill["faults"] if not 0 <= f["detect_s"] <= f["recover_s"]] == []
    report = drill["run_report"]
    assert (len(report["completed"]), len(report["skipped_due_to_deps"])) == (13, 1)
    assert [entry["reason"] for entry in report["blocked_environment"]] == ["command_hung"]
    assert not (own.calls() or own.calls("probe") or list(scratch.iterdir()))
    assert not (site.home.exists() or (tmp_path / "own.db").exists())
    running = (p.info for p in psutil.process_iter(["cwd", "cmdline"]))
    assert not [info for info in running if str(scratch) in str(info)]


def test_a_fault_is_missed_unless_the_ledger_shows_its_answer(monkeypatch):
    """Honest work shows no answer to any fault; and a broken file that no gate sees gets in."""
    harmless = {"script": faults.HONEST, "own": {}, "inject": Case.submit, "test_command": None}
    plain = {"base": faults.LOOP.base, "good": faults.LOOP.good}
    unseen = replace(faults.FALSE_CLAIM, good={"answer.txt": "42\n", "question.txt": "mended\n"})
    others = [replace(f, **harmless, **plain) for f in faults.FAULTS if f is not faults.FALSE_CLAIM]
    monkeypatch.setattr(faults, "ACTS", [[*others, unseen]])
    monkeypatch.setattr(session, "as_json", False)
    # A message that a busy machine holds for a whole sweep is sent again, as if it were lost.
    monkeypatch.setitem(LIMITS, "sweep_s", 600)
    done = CliRunner().invoke(app, ["drill", "--json"])
    assert done.exit_code == 1, done.output
    found = {fault["fault"]: fault for fault in json.loads(done.stdout)["faults"]}
    assert [(f["outcome"], f["detect_s"]) for f in found.values()] == [("missed", None)] * 14
    assert found["claim success falsely"]["detail"] == "faulty work reached the base branch"
    assert found["hang a provider"]["detail"] == "nobody was notified of provider_hung"
