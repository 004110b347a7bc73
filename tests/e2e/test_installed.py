"""Fleet installed outside the checkout, with nothing but what the package carries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]
ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([find_uv_bin(), "-q", *arguments], check=True)


def install(folder, source):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "-c", ROOT / "constraints.txt", source)
    return folder / "bin" / "fleet"


def carried(folder):
    [package] = folder.glob("lib/*/site-packages/fleet")
    return {path.relative_to(package) for path in package.rglob("*") if path.is_file()}


def test_a_wheel_and_a_git_url_install_the_same_working_fleet(tmp_path):
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "source"], check=True)
    uv("build", "--wheel", "-o", tmp_path / "dist", tmp_path / "source")
    install(tmp_path / "from-git", f"fleet @ git+file://{tmp_path / 'source'}")
    fleet = install(tmp_path / "from-wheel", next((tmp_path / "dist").glob("*.whl")))
    files = carried(tmp_path / "from-wheel")
    assert files == carried(tmp_path / "from-git")
    assert Path("schemas/run-report.schema.json") in files

    (work := tmp_path / "work").mkdir()
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    (work / "fleet.toml").touch()
    subprocess.run([fleet, "init", "--example"], cwd=work, env=env, check=True)
    argv = [fleet, "run", "examples/taskboard", "--json"]
    done = subprocess.run(argv, cwd=work, env=env, capture_output=True, text=True)
    assert json.loads(done.stdout)["items"][0]["state"] == "merged", done.stderr
