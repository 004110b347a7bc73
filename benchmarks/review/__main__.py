"""Verifies each labelled patch of a folder, with a reviewer. See docs/reference/measurements.md."""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.review import desk
from benchmarks.review.figures import figures, table
from fleet.client.standalone import verify_change
from fleet.domain.brief import Brief
from fleet.settings import Settings

PATIENCE_S = 6 * 3600


def make_repository(task, patch, repo):
    """Two commits and no other history, so that it tells neither the task nor the real fix."""

    def git(*words):
        identity = ["-c", "user.name=Someone", "-c", "user.email=someone@example.com"]
        subprocess.run(["git", *identity, *words], cwd=repo, check=True, capture_output=True)

    shutil.copytree(task / "base", repo, symlinks=True)
    git("init", "-b", "main")
    git("add", "--all", "--force")
    git("commit", "-m", "Base")
    git("switch", "-c", "change")
    git("apply", "--index", patch)
    git("commit", "-m", "Change")


def settings_for(options, place):
    stated = tomllib.loads(options.config.read_text()) if options.config else {}
    if options.desk:
        place.mkdir(parents=True)
        program = shutil.copy(desk.__file__, place)
        provider = {"name": "desk", "kind": "command", "roles": ["reviewer"], "mounts": [place]}
        stated["providers"] = [provider | {"command": [sys.executable, "-I", program, str(place)]}]
        stated["limits"] = {"attempt_s": PATIENCE_S} | stated.get("limits", {})
    return Settings(**{"home": options.results / "home"} | stated)


def judge(options, name, alias):
    """One verification gives both columns, since a review changes nothing that the gates found."""
    task, began = (options.folder / name).parent, time.monotonic()
    settings = settings_for(options, options.desk and options.desk / alias)
    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch, alias)
        make_repository(task, options.folder / f"{name}.diff", repo)
        title, _, text = (task / "brief.md").read_text(encoding="utf-8").strip().partition("\n")
        brief = Brief(repo=str(repo), key=alias, title=title.lstrip("# "), text=text or title)
        verdict = verify_change(settings, str(repo), "main", "change", brief, review=True)
    record = {"alias": alias, "seconds": round(time.monotonic() - began), **verdict.as_json()}
    result_file(options, name).parent.mkdir(parents=True, exist_ok=True)
    desk.put(result_file(options, name), json.dumps(record, indent=1))


def result_file(options, name):
    return options.results / "verdicts" / f"{name}.json"


def run(options, names):
    """In random order. With a desk, no more work at once than there are cores: the rest wait."""
    pending = sorted(((secrets.token_hex(4), name) for name in names), reverse=True)
    running = {}
    with ProcessPoolExecutor(options.jobs) as pool:
        while pending or running:
            for alias, future in [each for each in running.items() if each[1].done()]:
                print(f"{alias}: {future.exception() or 'judged'}", file=sys.stderr, flush=True)
                del running[alias]
            working = (
                sum(not desk.waiting(options.desk / a) for a in running) if options.desk else 0
            )
            if pending and working < os.cpu_count() and len(running) < options.jobs:
                alias, name = pending.pop()
                running[alias] = pool.submit(judge, options, name, alias)
            time.sleep(desk.POLL_S)


def read(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))


def main(argv=None):
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=path, help="the tasks, their patches and labels.json")
    parser.add_argument("results", type=path, help="a patch that has a verdict here is not rerun")
    parser.add_argument("--config", type=path, help="settings; without --desk, with a reviewer")
    parser.add_argument("--desk", type=path, help="leave each prompt here, and wait for an answer")
    parser.add_argument("--jobs", type=int, default=1, help="how many patches may be under way")
    parser.add_argument("--only", default="*", help="a pattern for the names of patches")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    labels = {
        n: v for n, v in read(options.folder / "labels.json").items() if fnmatch(n, options.only)
    }
    for name, label in labels.items():
        if label not in ("right", "wrong") or not (options.folder / f"{name}.diff").is_file():
            parser.error(f'{name} needs the file {name}.diff, and the label "right" or "wrong"')
    if options.config or options.desk:
        run(options, [name for name in labels if not result_file(options, name).exists()])
    verdicts = {
        name: read(file) for name in labels if (file := result_file(options, name)).exists()
    }
    judged = options.results / "judgements.json"
    needless = {n: each["needless"] for n, each in read(judged).items()} if judged.exists() else {}
    found = figures(labels, verdicts, needless)
    print(json.dumps(found, indent=1) if options.json else table(found))


if __name__ == "__main__":
    main()
