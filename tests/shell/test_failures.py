import subprocess

import pytest

from fleet.shell.failures import hides_failure, shows_failure, stopping_at_failure


def status(script, folder):
    command = ["bash", "-c", stopping_at_failure(script)]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=20).returncode


@pytest.mark.parametrize(
    "script",
    [
        "test a = b\necho done",
        "test a = b; test a = a",
        "# first\r\n[ a = b ]\n[ a = a ]\n",
        "! echo a | grep -q a\ntrue",
        "test a = b && echo ok\ntrue",
        "cd . && test a = b\ntest a = a",
        "for x in b a; do test $x = a; done",
        "(test a = b; test a = a)",
        "sh - <<'END'\nexit 3\nEND\necho done",
        "test a = b > log\ncat log",
        "test a = b > log 2>&1\ncat log",
        "sh -c 'exit 2'; test $? = 2\ntest a = b\ntrue",
        "if true; then test a = b; fi\ntrue",
    ],
)
def test_a_step_that_fails_ends_the_script(script, tmp_path):
    assert subprocess.run(["bash", "-c", script], cwd=tmp_path).returncode == 0
    assert status(script, tmp_path) != 0


@pytest.mark.parametrize(
    "script",
    [
        "yes | grep -q y",
        "yes | grep -q y\nyes | head -1 | grep -q y\n",
        "sh -c 'exit 2'\ntest $? = 2",
        "sh -c 'exit 2'; code=$?; [ $code = 2 ]",
        "out=$(sh -c 'echo usage; exit 2')\necho $out | grep -q usage",
        "sh -c 'echo usage >&2; exit 2' 2> errors\ngrep -q usage errors",
        "rm absent\ntest a = a",
        "test -f absent && rm absent\ntest a = a",
        "echo good | grep -q bad && exit 1\ntrue",
        "echo good | grep -q bad && { echo found; exit 1; }\ntrue",
        "! test a = b\ntest a = a",
        "test a = b || true\ntest a = a",
        "set +e\ntest a = b\ntest a = a",
        "sleep 0.01 &\nwait\ntest a = a",
        "for n in 1 2; do test $n = 2 && break; sleep 0; done\ntest a = a",
        "cat > file <<END\né\nEND\ngrep -q é file # a comment\ntrue",
        "n=0; ((n++)); test $n = 1",
        "same() { test $1 = $2; }\nsame a a\nsame b b",
    ],
)
def test_a_correct_script_still_passes(script, tmp_path):
    assert status(script, tmp_path) == 0
    assert not hides_failure(script)


def test_the_status_of_the_failed_step_is_kept(tmp_path):
    assert status("sh -c 'exit 7'\ntrue", tmp_path) == 7


@pytest.mark.parametrize(
    "script",
    [
        "pytest || true",
        "pytest || :\necho done",
        "pytest || exit 0",
        "cd app && pytest 2>&1 | tail -3",
        "pytest | tee log",
        "pytest && echo ok || echo failed",
        "if pytest; then echo ok; else echo failed; fi",
        "(pytest || true)",
    ],
)
def test_a_script_that_hides_its_failure_is_recognised(script):
    assert hides_failure(script)


@pytest.mark.parametrize(
    "script",
    [
        "curl -s $BASE_URL | grep -q x",
        "set -o pipefail; pytest | tee log",
        "pytest | tee log; exit ${PIPESTATUS[0]}",
        "pytest || { echo failed; exit 1; }",
        "pytest\nkill $server || true",
        "tool --bad && exit 1 || true",
        "if tool --bad; then exit 1; fi",
        "pytest && echo ok",
        "true",
    ],
)
def test_a_script_that_can_fail_is_not(script):
    assert not hides_failure(script)


@pytest.mark.parametrize(
    ("script", "output", "is_lost"),
    [
        ("sh -c 'python check.py; true'", "Traceback:\nAssertionError: 3", True),
        ("pytest | grep passed", "1 failed, 3 passed in 0.1s", True),
        ("node --test | grep '^#'", "# pass 2\n# fail 1", True),
        ("go test ./... | grep -e ---", "--- FAIL: TestFee (0.00s)", True),
        ("pytest", "3 passed, 1 xfailed in 0.1s", False),
        ("report sample.xml", "1 failed, 3 passed in 0.1s", False),
        ("! python -c 'import shop; shop.fee(-1)'", "AssertionError", False),
        ("python bad.py; test $? = 1", "AssertionError", False),
        ("python bad.py && exit 1\ntest -f log", "AssertionError", False),
    ],
)
def test_a_failure_that_only_the_output_shows(script, output, is_lost):
    assert shows_failure(script, output) == is_lost
