"""A trivial item on a history of 50,000 commits against one of 500, each with a warm mirror."""

import statistics
import tempfile
import time
from pathlib import Path

from fleet.testing import ScriptedAgent, Turn
from tests.support.notes import NOTE, noted
from tests.support.repos import lengthen_history, make_repo
from tests.support.stages import Stages

SIZES, ROUNDS = (500, 50_000), 5


def seconds(line, repo, key):
    began = time.perf_counter()
    line.add(key, repo, noted(key))
    item = line.drive(key)
    assert item.state == "merged", item.detail
    return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as scratch:
        agent = ScriptedAgent(Path(scratch, "agent"), coder=[Turn(write=NOTE)])
        line = Stages(Path(scratch, "home"), agent, merge="auto")
        repos = [make_repo(Path(scratch, f"{size}.git")) for size in SIZES]
        for repo, size in zip(repos, SIZES, strict=True):
            lengthen_history(repo, size - 1)
        cold, *warm = (
            [seconds(line, repo, f"item-{number}-{side}") for side, repo in enumerate(repos)]
            for number in range(1 + ROUNDS)
        )
    short, long = map(statistics.median, zip(*warm, strict=True))
    ratio = statistics.median(after / before for before, after in warm)
    print(f"with no mirror yet: {cold[0]:.1f} s, and {cold[1]:.1f} s")
    print(f"warm: {short:.1f} s, and {long:.1f} s: {ratio:.2f} times (target: at most 1.5)")


if __name__ == "__main__":
    main()
