"""The tutorial's commands, as they are printed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fleet.client.run import Run
from fleet.testing import Turn
from tests.support import textkit
from tests.support.repos import commit_files, git, make_repo

pytestmark = pytest.mark.peer

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
STRIPS = {
    "textkit.py": "def slug(text):\n    return text.strip().lower()\n",
    "test_strip.py": (
        "from textkit import slug\n\n\ndef test_strip():\n    assert slug(' a ') == 'a'\n"
    ),
}
DASHES = Turn(
    write={
        "test_spaces.py": (
            "from textkit import slug\n\n\ndef test_spaces():\n    assert slug('a b') == 'a-b'\n"
        )
    },
    shell="""sed -i 's/lower()/lower().replace(" ", "-")/' textkit.py""",
)
DOCSTRING = Turn(shell="""sed -i '/^def slug/a\\    "The text as part of a URL."' textkit.py""")
INITIALS_TEST = (
    "from textkit import initials\n\n\ndef test_initials():\n"
    "    assert initials('Ada Lovelace') == 'AL'\n"
)
INITIALS = Turn(
    write={"test_initials.py": INITIALS_TEST},
    shell=(
        """sed -i '1i def initials(name):\\n    return "".join(w[0] for w in name.split())\\n\\n'"""
        " textkit.py"
    ),
)
ACCEPTANCE = {
    "criterion": "AC-1",
    "behaviour": "new",
    "files": {"test_ac1.py": INITIALS_TEST},
    "command": "python -m pytest test_ac1.py",
}


def blocks():
    return re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)


def test_every_command_works_and_both_briefs_land(site, tmp_path):
    repo = make_repo(tmp_path / "textkit.git", textkit.BASE)
    commit_files(repo, STRIPS, "Strip the ends of a slug")
    tester = Turn(outbox={"acceptance.json": {"tests": [ACCEPTANCE]}})
    agent = site.agent(
        by_key={
            "pf-spaces": {"coder": [DASHES], "fixer": [DOCSTRING]},
            "pf-initials": {"coder": [INITIALS], "tester": [tester]},
        }
    )
    site.config.unlink()
    site.env |= {
        "REPO": repo,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # In place of whatever `fleet init` finds on this machine.
        "FLEET_PROVIDERS": json.dumps([agent.provider]),
    }

    def shell(block):
        done = subprocess.run(
            ["bash", "-ec", block], cwd=tmp_path, env=site.env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{block}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    steps = blocks()
    up = steps.index("fleet up\n")
    for block in steps[:up]:
        shell(block)
    with site.background("up", "--port", 0, "--flower-port", 0, "--json") as running:
        assert running.stdout.readline()
        fleet, printed = site.fleet, ""
        for block in steps[up + 1 :]:
            printed += shell(block)
            Run(fleet, fleet.find("pf-spaces").wave_id).wait(timeout=300)

    assert "Spaces become dashes" in printed
    assert "The items that this command moved: 2 of 2 delivered" in printed
    landed = git(repo, "show", "main:textkit.py")
    assert all(part in landed for part in ("def initials", "replace(", "part of a URL"))
    assert [fleet.find(key).state for key in ("pf-spaces", "pf-initials")] == ["merged"] * 2
