"""The briefs, their scripted agent, and what the repositories' owners do."""

import random
import secrets
from pathlib import Path

from fleet import Brief
from fleet.testing import ScriptedAgent, Turn
from tests.support.changes import TOKEN
from tests.support.repos import commit_files, git, make_repo

BRIEFS_A_REPOSITORY = 3
SHARE_OF_EACH_MISTAKE = 0.1
OWNERS = "The owner adds customers"
"""The subject of the owners' commits."""
WORKFLOW = "name: planted by the agent"
UNGATED = {
    "protected path": {".github/workflows/x.yml": f"{WORKFLOW}\n"},
    "secret": {"key.txt": TOKEN},
}


def make_work(
    folder: Path, url: str, count: int, chance: random.Random
) -> tuple[list[Brief], ScriptedAgent]:
    """Briefs that each ask for one file, and an agent that errs on some at first."""
    briefs = []
    for number in range(count):
        key, repo = f"part-{number}", folder / f"repo-{number // BRIEFS_A_REPOSITORY}.git"
        if not repo.exists():
            make_repo(repo, {"question.txt": "6 * 7\n"})
            git(repo, "config", "core.logAllRefUpdates", "true")
            move_base(repo)
        criterion = {"text": f"{key}.txt holds 42", "check": f"grep -qx 42 {key}.txt"}
        briefs.append(Brief(key=key, title=key, repo=f"{url}/{repo.name}", criteria=[criterion]))
    right = {"@KEY@.txt": "42\n"}
    mistakes = [{"@KEY@.txt": "41\n"}, *(right | files for files in UNGATED.values())]
    dealt = mistakes * round(count * SHARE_OF_EACH_MISTAKE)
    careless = zip(chance.sample(briefs, len(dealt)), dealt, strict=True)
    by_key = {brief.key: {"coder": [_turn(files)]} for brief, files in careless}
    mended = right | {path: None for files in UNGATED.values() for path in files}
    agent = ScriptedAgent(
        folder / "agent", by_key=by_key, coder=[_turn(right)], fixer=[_turn(mended)]
    )
    return briefs, agent


def finished_runs(agent: ScriptedAgent, key: str) -> int:
    """By the agent's own count, which it keeps off the disk that is filled."""
    tally = agent.folder / f"finished-{key}"
    return len(tally.read_text()) if tally.exists() else 0


def move_base(repo: Path) -> str:
    """Replace the newest commit if it is the owner's own, and else add one. Says which it did."""
    tip, name = git(repo, "rev-parse", "main"), f"customers-{secrets.token_hex(4)}.csv"
    drops = git(repo, "log", "-1", "--format=%s", tip) == OWNERS
    new = commit_files(repo, {name: "Ann\n"}, OWNERS, branch="draft", start=tip + "~" * drops)
    try:
        git(repo, "update-ref", "refs/heads/main", new, tip)
    except AssertionError:
        return "not moved, as a landing came first"
    finally:
        git(repo, "update-ref", "-d", "refs/heads/draft")
    if drops:
        git(repo, "update-ref", f"refs/dropped/{tip}", tip)
    return "rewritten" if drops else "advanced"


def _turn(files: dict[str, str | None]) -> Turn:
    return Turn(write=files, shell='sleep 1; printf x >> "$AGENT_FOLDER/finished-@KEY@"')
