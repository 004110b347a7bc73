"""Fleet installed outside the checkout, with nothing but what the package carries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.repos import git

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]
ROOT = Path(__file__).parents[2]
# A plugin runs in a project's own environment, and `__main__` is the command line.
IMPORT_ALL = """
import importlib, pkgutil, fleet
for module in pkgutil.walk_packages(fleet.__path__, "fleet."):
    if ".plugins." not in module.name and not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""


def uv(*arguments):
    subprocess.run([find_uv_bin(), "-q", *arguments], check=True)


def install(folder, source):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "-c", ROOT / "constraints.txt", source)
    return folder / "bin" / "fleet"


def carried(folder):
    [package] = folder.glob("lib/*/site-packages/fleet")
    files = filter(Path.is_file, package.rglob("*"))
    return {path.relative_to(package) for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A clone in `source`, and its wheel installed in `from-wheel`."""
    folder = tmp_path_factory.mktemp("built")
    subprocess.run(["git", "clone", "-q", ROOT, folder / "source"], check=True)
    uv("build", "--wheel", "-o", folder / "dist", folder / "source")
    install(folder / "from-wheel", next((folder / "dist").glob("*.whl")))
    return folder


def run_in(work, built, program, *arguments):
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    argv = [built / "from-wheel/bin" / program, *arguments]
    done = subprocess.run(argv, cwd=work, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def on_the_example(work, built, command):
    (work / "fleet.toml").touch()
    run_in(work, built, "fleet", "init", "--example")
    return json.loads(run_in(work, built, "fleet", command, "examples/taskboard", "--json"))


def test_a_wheel_and_a_git_url_carry_every_file(built, tmp_path):
    install(tmp_path, f"fleet @ git+file://{built / 'source'}")
    files = carried(built / "from-wheel")
    assert files == carried(tmp_path)
    assert files > set(map(Path, git(built / "source/fleet", "ls-files").splitlines()))
    assert Path("schemas/run-report.schema.json") in files


def test_the_wheel_needs_no_development_dependency_and_plans_its_example(built, tmp_path):
    run_in(tmp_path, built, "python", "-c", IMPORT_ALL)
    assert "Water the plants" in str(on_the_example(tmp_path, built, "plan"))


@pytest.mark.exhaustive
def test_the_wheel_merges_its_example(built, tmp_path):
    assert on_the_example(tmp_path, built, "run")["items"][0]["state"] == "merged"
