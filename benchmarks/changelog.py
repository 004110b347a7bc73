"""Briefs that all add a line to one changelog: the repairs and approvals that each one costs."""

import argparse
import sys
import tempfile
from collections import Counter

from fleet import Brief, Fleet
from fleet.testing import Turn
from tests.support.fleet import Site
from tests.support.notes import NOTE, noted
from tests.support.repos import git, make_repo

ADDS_A_LINE = Turn(write=NOTE, shell="echo '- @KEY@' >> CHANGELOG.md")
KEEPS_BOTH_SIDES = Turn(shell="sed -i '/^[<=>]\\{7\\}/d' CHANGELOG.md")


def in_review(run):
    run.wait()
    return [item.key for item in run.results().items if item.state == "final_review"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--briefs", type=int, default=10)
    keys = [f"part-{number}" for number in range(parser.parse_args().briefs)]
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(scratch)
        agent = site.agent(coder=[ADDS_A_LINE], fixer=[KEEPS_BOTH_SIDES])
        site.configure(agent, merge="review", limits={"lease_s": 60})
        repo = make_repo(site.folder / "notes.git", {"CHANGELOG.md": "# Changes\n"})
        approvals = Counter()
        with Fleet.local(site.config) as fleet:
            run = fleet.submit(*(Brief(key=key, repo=repo, criteria=[noted(key)]) for key in keys))
            while due := in_review(run):
                approvals.update(due)
                for key in due:
                    fleet.approve(key)
            merged = sum(fleet.item(key).state == "merged" for key in keys)
        repairs = Counter(call.key for call in agent.calls("fixer"))
        kept = len(set(git(repo, "show", "main:CHANGELOG.md").split()) & set(keys))
    print(f"{merged} of {len(keys)} merged, and the changelog has {kept} of their lines")
    for name, counts in (("repairs", repairs), ("approvals", approvals)):
        most = max(counts.values(), default=0)
        print(f"{name}: {counts.total()}, and at most {most} for one item (target: 1)")
    return int(merged < len(keys) or kept < len(keys))


if __name__ == "__main__":
    sys.exit(main())
