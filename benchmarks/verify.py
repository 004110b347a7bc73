"""`fleet verify --base` with the default gates, against a repository's own install, lint and test.

Run it as `python -m benchmarks.verify CLONE@COMMIT...`. Both sides run in the sandbox, on warm
package caches. Choose commits that pass, since a finding spares the costly gates.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet.client.standalone import local_executor, ready_to_run
from fleet.git.checkout import Checkout
from fleet.pfactory.planning import contract_without_brief
from fleet.project.ci_steps import ci_commands, run_steps
from fleet.project.project import Project
from fleet.settings import load_settings

ROUNDS = int(os.environ.get("ROUNDS", "3"))


def own_seconds(repo, commit):
    """The commands that Fleet finds, once each, with none of its plugins."""
    with local_executor(load_settings(None)) as executor:
        head = Checkout.clone(executor, repo, commit)
        ready_to_run(executor, lambda: head)
        environment = contract_without_brief(executor, repo, head).project_environment
        began, project = time.monotonic(), Project(executor, head, environment)
        assert project.install() is None
        project.add_linters(commit)
        for command in (*ci_commands(project, "lint"), *ci_commands(project, "checks")):
            run_steps(project, command)
        for name, command in project.test_commands.items():
            shell = project.components[name].shell
            if "pytest" in command:
                shell.add_tools("pytest")
            result = shell.run(command, quiet=True)
            assert result.ok, result.output
        return time.monotonic() - began


def verify_seconds(repo, commit):
    argv = [Path(sys.executable).with_name("fleet"), "verify", "--json", "--repo", repo]
    began = time.monotonic()
    ran = subprocess.run([*argv, "--base", f"{commit}~", "--ref", commit], capture_output=True)
    verdict = json.loads(ran.stdout)
    assert verdict["verdict"] == "pass", verdict
    return time.monotonic() - began, verdict.get("mutation", {}).get("seconds", 0)


def main(*commits):
    with tempfile.TemporaryDirectory() as home:
        os.environ["FLEET_HOME"] = home
        for each in commits:
            path, _, short = each.rpartition("@")
            repo = str(Path(path).resolve())
            commit = subprocess.check_output(["git", "-C", repo, "rev-parse", short], text=True)
            commit = commit.strip()
            own_seconds(repo, commit), verify_seconds(repo, commit)  # These fill the caches.
            rounds = [
                (own_seconds(repo, commit), *verify_seconds(repo, commit)) for _ in range(ROUNDS)
            ]
            own, verified, mutation = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{Path(path).name}@{short}: {verified / own:.1f} times (target: at most 2.5); "
                f"{verified:.1f} s, {mutation:.1f} s of it for mutants, and {own:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
