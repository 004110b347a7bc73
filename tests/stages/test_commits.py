"""What lands, through the real stages: its commits, and what is said about it."""

import subprocess

import pytest

from fleet.client.doctor import examine
from fleet.domain.lifecycle import Stage
from fleet.sandbox.process import Command
from fleet.testing import ScriptedAgent, Turn
from tests.support.counter import BASE, criterion, feature
from tests.support.repos import commit_files, git, make_executor, make_repo, write_files
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

AUTHOR = "Shop Bot <bot@example.com>"
ONLY_CONVENTIONAL = """#!/bin/sh
while read old new ref; do
    git log --format=%s "$new" --not --all | grep -vE '^(feat|fix): [a-z]' && exit 1
done
exit 0
"""


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE | {".gitignore": "lib/\n"})


@pytest.fixture
def key(tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "bot"], check=True)
    return tmp_path / "bot"


def line_with(tmp_path, repo, agent, **settings):
    line = Stages(tmp_path / "home", agent, merge="auto", **settings)
    line.add("one", repo, criterion("one"))
    return line


def test_repaired_work_lands_as_one_signed_commit_in_the_builders_words(tmp_path, repo, key):
    base = commit_files(repo, {"README.md": "Kit\n"}, "docs: add a readme")
    write_files(repo, {"hooks/pre-receive": ONLY_CONVENTIONAL})
    work = {"one.py": "from lib.maths import ANSWER\n", "lib/maths.py": "ANSWER = 42\n"}
    coder = Turn(
        write=feature() | work | {"shared.py.orig": ""},
        shell="git add -A; git commit -qm 'Add the answer' -m 'People ask.'",
        say="I added the answer.",
    )
    fixer = Turn(write=work, shell="git add -f lib; git commit -qm 'Oops'", say="Added lib.")
    agent = ScriptedAgent(tmp_path / "agent", coder=[coder], fixer=[fixer])
    settings = {"author": AUTHOR, "sign_off": True, "signing_key": key}
    item = line_with(tmp_path, repo, agent, git=settings).drive("one")

    assert item.state == "merged", item.detail
    assert git(repo, "log", "--format=%an <%ae>, %cn%n%B", f"{base}..main") == (
        f"{AUTHOR}, Shop Bot\nfeat: add the answer\n\nPeople ask.\n\n"
        f"Fleet-Key: one\nSigned-off-by: {AUTHOR}"
    )
    (signers := tmp_path / "signers").write_text(f"* {key.with_suffix('.pub').read_text()}")
    git(repo, "-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", "main")

    asked, told = agent.calls("coder")[0].prompt, agent.calls("fixer")[0]
    assert "commit_message.txt, as a Conventional Commit" in asked and "docs: add a readme" in asked
    assert [each["signature"] for each in told.handback["findings"]] == [
        "unit:file_left_out:lib/maths.py"
    ]
    orig = "Left out of the commit (a leftover of a patch or a merge): shared.py.orig."
    assert orig in told.prompt and orig in told.handback["notes"] and orig in item.notes
    assert not any("lib/maths.py" in note for note in item.notes if note.startswith("Left out"))
    assert item.summary == (
        "The builder's own words, unverified: I added the answer.\n\n"
        "After the last repair: Added lib."
    )
    assert item.as_json()["changes"] == [
        {"path": "lib/maths.py", "added": 1, "removed": 0},
        {"path": "one.py", "added": 1, "removed": 0},
        {"path": "tests/test_one.py", "added": 5, "removed": 0},
    ]


def test_the_agents_own_token_never_lands(tmp_path, repo, monkeypatch):
    monkeypatch.setenv("AGENT_TOKEN", token := "k7Qm2-own-9fXw")
    message = {"commit_message.txt": f"Add the answer\n\nTried with {token}."}
    coder = Turn(write=feature(), outbox=message, shell='echo "$AGENT_TOKEN" > debug.txt')
    agent = ScriptedAgent(tmp_path / "agent", coder=[coder], fixer=[Turn({"debug.txt": None})])
    monkeypatch.setattr(ScriptedAgent, "provider", agent.provider | {"env": ["AGENT_TOKEN"]})
    item = line_with(tmp_path, repo, agent).drive("one")
    assert (item.state, item.attempts[0].signature) == ("merged", "static:secret_in_diff:debug.txt")
    history = git(repo, "log", "--all", "--patch")
    assert "Tried with [redacted]." in history
    assert token not in history + repr(item) + repr(agent.calls("fixer"))


def test_a_key_that_cannot_sign_is_found_by_doctor_and_before_an_agent_is_paid(tmp_path, repo, key):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=feature())])
    line = line_with(tmp_path, repo, agent, git={"signing_key": key})

    def doctor():
        return next(check for check in examine(line.fleet) if check.name == "commits")

    assert doctor().status == "ok"
    key.write_text("damaged")
    assert (doctor().status, str(key) in doctor().detail) == ("failed", True)
    item = line.drive("one", until=Stage.VERIFY)
    assert (item.state, item.reason, agent.calls()) == ("blocked_environment", "signing_failed", [])


@pytest.mark.sandboxed
def test_no_sandbox_can_read_the_signing_key(tmp_path, key):
    with make_executor(tmp_path, git={"signing_key": key}) as executor:
        command = Command(f"cat {key} {key}.pub", executor.folder("work"), readable=[tmp_path])
        output = executor.run(command).output
    assert "ssh-ed25519" in output and "PRIVATE" not in output and "redacted" not in output
