from fleet.testing import ScriptedAgent, Turn
from tests.support.repos import git, make_repo
from tests.support.stages import Stages


def test_a_retry_after_conflicting_prerequisites_builds_on_all_of_them(tmp_path):
    repo = make_repo(tmp_path / "kit.git", {"NOTES.md": "Notes\n"})
    agent = ScriptedAgent(
        tmp_path / "agent",
        coder=[Turn(write={"NOTES.md": "@KEY@\n", "@KEY@.txt": "done\n"})],
        fixer=[Turn(write={"NOTES.md": "a\nb\n"})],
        by_key={"c": {"coder": [Turn(shell="cat a.txt b.txt > c.txt")]}},
    )
    line = Stages(tmp_path / "home", agent)
    for key in "ab":
        line.add(key, repo, {"text": "It is there", "check": f"test -f {key}.txt"})
        line.drive(key)
    line.add("c", repo, {"text": "It is there", "check": "test -s c.txt"}, after=["a", "b"])
    assert line.drive("c").reason == "dependency_conflicts"

    line.fleet.retry("c")
    assert line.drive("c").reason == "dependency_conflicts"

    for key in "ab":
        while line[key].state == "final_review":
            line.fleet.approve(key)
            line.drive(key)
    line.fleet.retry("c")
    assert git(repo, "show", f"{line.drive('c').branch}:c.txt") == "done\ndone"
