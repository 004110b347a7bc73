"""Commands that set a machine up and check it."""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from fleet.cli.options import Config, Json, session
from fleet.cli.terminal import output, plain, print_json
from fleet.domain.failure import BadInput
from fleet.ledger.migration import HEAD

app = typer.Typer()

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}
_PACKAGE = Path(__file__).parent.parent
_EXAMPLE = Path("examples/taskboard")


@app.command()
def init(
    example: Annotated[bool, typer.Option("--example", help=f"Write {_EXAMPLE} too.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Write a fleet.toml for the agents on this machine."""
    from fleet.agents.discovery import starter_config

    target, written = session.config or Path("fleet.toml"), []
    wanted = _EXAMPLE if example else target
    if wanted.exists() and not force:
        raise BadInput("exists already; --force replaces it", str(wanted))
    try:
        if force or not target.exists():
            target.write_text(starter_config(), encoding="utf-8")
            written.append(str(target))
        if example:
            # A wheel carries the example inside the package; a checkout has it beside.
            source = next(
                p for p in (_PACKAGE / _EXAMPLE, _PACKAGE.parent / _EXAMPLE) if p.is_dir()
            )
            shutil.copytree(source, _EXAMPLE, dirs_exist_ok=True)
            written.append(str(_EXAMPLE))
    except OSError as error:
        raise BadInput(f"cannot be written: {error.strerror or error}", error.filename) from None
    if session.as_json:
        print_json({"written": written})
    else:
        step = f"fleet run {_EXAMPLE}" if example else "fleet doctor"
        output.print(plain(f"Wrote {' and '.join(written)}. Next: {step}"))


@app.command()
def doctor(config: Config = None, as_json: Json = False) -> None:
    """Check the tools, the ledger, the broker, the standards gate and each provider."""
    from fleet.client.doctor import examine

    checks = []
    for check in examine(session.fleet()):
        checks.append(check)
        if not session.as_json:
            status = (f"{check.status:<9}", _STYLES[check.status])
            output.print(Text.assemble(status, plain(f"{check.name:<18} {check.detail}")))
    healthy = all(check.status != "failed" for check in checks)
    if session.as_json:
        print_json({"ok": healthy, "checks": [check.as_json() for check in checks]})
    raise typer.Exit(not healthy)


@app.command()
def migrate(config: Config = None, as_json: Json = False) -> None:
    """Bring the ledger to this release's schema. Every other command does so too."""
    session.fleet().health()
    if session.as_json:
        print_json({"schema": HEAD})
    else:
        output.print(f"The ledger has schema {HEAD}.")
