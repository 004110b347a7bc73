import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(("ci", "summary"), [("true", "2 errors"), ("", "2 skipped")])
def test_what_is_absent_is_skipped_at_home_and_fails_in_ci(tmp_path, ci, summary):
    tests = tmp_path / "clone/tests"
    tests.mkdir(parents=True)
    shutil.copy(ROOT / "tests/conftest.py", tests)
    (tests / "test_samples.py").write_text("def test_it(public):\n    pass\n")
    (tests / "test_module.py").write_text("import pytest\n\npytest.importorskip('absent')\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"],
        cwd=tests,
        env=os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert summary in done.stdout
    assert done.returncode == bool(ci)
