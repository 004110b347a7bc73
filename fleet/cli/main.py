"""`fleet`: gathers the commands, and turns errors into a message and an exit status."""

import errno
import json
import signal
import sys
from typing import Annotated

from fleet.cli.startup import loading

with loading():
    import typer

    from fleet.cli import (
        calibration,
        drill,
        project,
        reporting,
        running,
        serving,
        setup,
        standalone,
        steering,
    )
    from fleet.cli.options import Config, Json, session
    from fleet.cli.terminal import errors, plain
    from fleet.client.run import FleetNotRunning
    from fleet.domain.failure import DISK_FULL, BadInput, DiskFull, Halt, MustWait
    from fleet.ledger.database import LedgerUnavailable

app = typer.Typer(
    help="Turns a brief into working, independently verified, merged software.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_GROUPS = (
    *(running, serving, reporting, steering),
    *(standalone, calibration, project, setup, drill),
)
for commands in _GROUPS:
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fleet {version('fleet')}")
        raise typer.Exit


@app.callback()
def _global_options(
    config: Config = None,
    as_json: Json = False,
    version: Annotated[bool, typer.Option("--version", callback=_print_version)] = False,
) -> None:
    pass


def main() -> None:
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="fleet")
    except BadInput as error:
        _fail(2, "bad_input", str(error), file=error.file, line=error.line)
    except (Halt, MustWait) as error:
        _fail(1, error.reason, error.detail)
    except FleetNotRunning as error:
        _fail(1, "fleet_not_running", str(error))
    except LedgerUnavailable as error:
        _fail(1, error.reason, str(error))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        _fail(1, DISK_FULL, DiskFull(error.filename or "the fleet's files").detail)


def _fail(status: int, reason: str, detail: str, **place: object) -> None:
    errors.print(plain(f"fleet: {detail}" if status == 2 else f"fleet: {reason}: {detail}"))
    if session.as_json:
        print(json.dumps({"error": {"reason": reason, "detail": detail, **place}}, indent=2))
    elif session.as_comment:
        from fleet.forge.verdict_comment import no_verdict_comment

        print(no_verdict_comment(detail), end="")
    sys.exit(status)
