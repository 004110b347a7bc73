"""Two briefs in a row on a running fleet: whole runs of the suite, and time against plain commands.

The library's suite computes for about 30 s. `python -m benchmarks.speed SECONDS` changes that.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from uv import find_uv_bin

from fleet import Brief, Fleet
from fleet.testing import Turn
from tests.support.fleet import Site
from tests.support.repos import make_repo
from tests.support.servers import eventually

TESTS = 60
PYPROJECT = """[project]
name = "sums"
version = "1"
description = "Sums"
[dependency-groups]
dev = ["pytest", "ruff"]
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[tool.ruff]
"""
LIBRARY = "def total(numbers):\n    return sum(numbers)\n"
SUITE = """import time

import pytest

from sums import total


@pytest.mark.parametrize("count", range({tests}))
def test_total(count):
    end = time.monotonic() + {each_s}
    while time.monotonic() < end:
        assert total(range(count * 1000)) == count * 1000 * (count * 1000 - 1) // 2
"""
PLAIN = (
    "git clone -q {repo} plain && cd plain && uv venv -q && . .venv/bin/activate && "
    "uv pip install -q -e . --group dev && ruff check -q . && pytest -q"
)
FEATURES = {"double": 2, "triple": 3}


def turns():
    """Each adds a function, and a test to a file that the base has."""
    library, tests = LIBRARY, "import sums\n\n\ndef test_empty():\n    assert sums.total([]) == 0\n"
    yield {"sums.py": library, "tests/test_small.py": tests}
    for name, factor in FEATURES.items():
        library += f"\n\ndef {name}(number):\n    return number * {factor}\n"
        tests += f"\n\ndef test_{name}():\n    assert sums.{name}(5) == {5 * factor}\n"
        yield {"sums.py": library, "tests/test_small.py": tests}


def plain_seconds(repo, scratch):
    variables = {
        "PATH": os.pathsep.join([str(Path(find_uv_bin()).parent), os.environ["PATH"]]),
        "UV_CACHE_DIR": str(scratch / "uv"),
    }
    folder, began = tempfile.mkdtemp(dir=scratch), time.monotonic()
    argv = ["bash", "-c", PLAIN.format(repo=repo)]
    subprocess.run(argv, cwd=folder, env=os.environ | variables, check=True, capture_output=True)
    return time.monotonic() - began


def item_seconds(fleet, repo, name):
    check = f"python -c 'import sums; assert sums.{name}(1) == {FEATURES[name]}'"
    brief = Brief(key=name, title=name, repo=repo, criteria=[{"text": name, "check": check}])
    began = time.monotonic()
    item = fleet.submit(brief).wait()
    assert item.state == "merged", item.detail
    return time.monotonic() - began


def main(suite_s=30.0):
    with tempfile.TemporaryDirectory() as folder:
        scratch, (base, *changes) = Path(folder), turns()
        suite = SUITE.format(tests=TESTS, each_s=suite_s / TESTS)
        files = base | {"pyproject.toml": PYPROJECT, "tests/test_total.py": suite}
        repo, site = make_repo(scratch / "sums.git", files), Site(scratch)
        work = zip(FEATURES, changes, strict=True)
        agent = site.agent(by_key={name: {"coder": [Turn(write=each)]} for name, each in work})
        limits = {"lease_s": 20, "sweep_s": 5}
        site.configure(agent, merge="auto", gates={"min_mutation_score": 0}, limits=limits)
        os.environ["FLEET_TIMINGS"] = str(timings := scratch / "timings")
        with Fleet.local(site.config) as fleet:
            eventually(lambda: not fleet.health().problems)
            cold, warm = (item_seconds(fleet, repo, name) for name in FEATURES)
        # The first plain run fills its cache, so it is cut short.
        plain_seconds(
            make_repo(scratch / "warm.git", base | {"pyproject.toml": PYPROJECT}), scratch
        )
        plain = plain_seconds(repo, scratch)
        ran = [json.loads(line) for line in timings.read_text().splitlines()]
    whole = sum(each["argv0"] == "python" and each["seconds"] >= suite_s for each in ran)
    print(f"whole runs for two briefs: {whole} (target: 3)")
    print(f"cold item {cold:.1f} s, warm item {warm:.1f} s, plain commands {plain:.1f} s")
    print(f"warm ratio {warm / plain:.2f} (target: at most 2)")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
