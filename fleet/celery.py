"""`python -m fleet.celery worker|beat ...` is `celery -A fleet.app worker|beat ...`, but lighter.

Celery's own command line also loads its shell and Flower, which every process would then carry.
"""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # Holes left by collections would be filled, and their pages copied, after a fork.
    from celery.bin.base import CLIContext
    from celery.bin.beat import beat
    from celery.bin.worker import worker

    from fleet.app import app

    gc.freeze()
    gc.enable()
    command = {"worker": worker, "beat": beat}[sys.argv[1]]
    try:
        command(sys.argv[2:], obj=CLIContext(app, no_color=True, workdir=None, quiet=True))
    except SystemExit as stop:
        # All has stopped by now, but billiard's exit handler would wait for a sleeping thread.
        os._exit(int(stop.code or 0))


if __name__ == "__main__":
    main()
