"""What a careless agent leaves running. It touches a file until that file's folder is gone."""

import contextlib
import os
import sys
import time
from pathlib import Path


def main(pulse: Path) -> None:
    if os.fork():
        while not pulse.exists():
            time.sleep(0.02)
        return
    os.setsid()
    os.closerange(0, 3)
    with contextlib.suppress(OSError):
        while True:
            pulse.touch()
            time.sleep(0.05)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
