"""A worker whose supervisor is gone ends, even if it is stuck."""

import os
import signal
import subprocess
import sys

from fleet.settings import SUPERVISOR_VARIABLE

STUCK = """
import signal, time
from fleet.engine import housekeeping

housekeeping.STOP_GRACE_S = 2
signal.signal(signal.SIGTERM, lambda *_: print("asked to stop", flush=True))
housekeeping.follow_supervisor()
time.sleep(60)
"""


def test_an_orphan_that_does_not_stop_when_asked_is_killed():
    not_its_parent = {SUPERVISOR_VARIABLE: str(os.getppid())}
    done = subprocess.run(
        [sys.executable, "-c", STUCK],
        env=os.environ | not_its_parent,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.stdout, done.returncode) == ("asked to stop\n", -signal.SIGKILL)
