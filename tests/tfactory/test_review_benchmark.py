"""How the benchmark of the reviewer counts, and the desk at which its prompts wait."""

import os
import subprocess
import sys
import time

from benchmarks.review import desk
from benchmarks.review.figures import figures


def verdict(*findings, concerns=()):
    return {
        "verdict": "fail" if findings else "pass",
        "findings": [dict(zip(("lane", "code"), f.split(":"), strict=True)) for f in findings],
        "concerns": [{"code": code} for code in concerns],
    }


def test_a_missing_test_stops_nothing_and_an_unjudged_objection_is_needless():
    verdicts = {
        "w/untested": verdict("unit:untested_change"),
        "w/red": verdict("unit:test_failed"),
        "w/shown": verdict("unit:untested_change", "static:fault_shown"),
        "r/real": verdict("static:fault_shown"),
        "r/taste": verdict(concerns=["review_objection"]),
        "r/silent": verdict(concerns=["not_reviewed"]),
    }
    labels = {name: "wrong" if name[0] == "w" else "right" for name in [*verdicts, "w/later"]}
    found = figures(labels, verdicts, {"r/real": False})
    assert found["gates alone"]["wrong_stopped"] == ["w/red"]
    assert found["with all objections"] == {
        "wrong_stopped": ["w/red", "w/shown"],
        "right_objected": ["r/real", "r/taste"],
        "right_needless": ["r/taste"],
    }
    assert (found["blocked or not reviewed"], found["not run"]) == (["r/silent"], ["w/later"])


def test_the_desk_leaves_the_prompt_and_runs_commands_where_the_provider_is(tmp_path):
    (prompt := tmp_path / "asked").write_text("Review it.")
    argv, turn = [sys.executable, desk.__file__, tmp_path], tmp_path / "k.1.reviewer"
    env = os.environ | {"FLEET_ROLE": "reviewer", "FLEET_CORRELATION_KEY": "k"}
    with prompt.open() as stdin:
        provider = subprocess.Popen(argv, stdin=stdin, stdout=subprocess.PIPE, env=env)
    try:
        while not desk.waiting(tmp_path) and provider.poll() is None:
            time.sleep(0.05)
        assert (turn / "prompt.md").read_text() == "Review it."
        run = [sys.executable, turn / "run"]
        said = subprocess.run([*run, "echo $FLEET_ROLE; exit 3"], capture_output=True, check=False)
        assert (said.returncode, said.stdout) == (3, b"reviewer\n")
        subprocess.run([*run, "--done", "Nothing to object."], check=True)
        assert provider.communicate(timeout=30)[0].splitlines()[-1] == b"Nothing to object."
        assert (provider.returncode, desk.waiting(tmp_path)) == (0, [])
    finally:
        provider.kill()
