"""The command that rehearses faults."""

from typing import TYPE_CHECKING

import typer
from rich.text import Text

from fleet.cli.display import print_report
from fleet.cli.options import Config, Json, session
from fleet.cli.terminal import columns, errors, output, plain, print_json

if TYPE_CHECKING:
    from fleet.drill.rehearsal import Rehearsal

app = typer.Typer()


@app.command()
def drill(config: Config = None, as_json: Json = False) -> None:
    """Rehearse fourteen faults on a scratch fleet. Uses none of your settings, and no model."""
    from fleet.drill.rehearsal import rehearse

    errors.print("Starting a scratch fleet with scripted agents.")
    rehearsal = rehearse(lambda faults: errors.print(f"Now: {faults}"))
    if session.as_json:
        print_json(rehearsal)
    else:
        output.print(_table(rehearsal))
        print_report(rehearsal)
        total = len(rehearsal.faults)
        summary = f"\n{total - rehearsal.missed} of {total} faults were caught."
        output.print(plain(f"{summary} The scratch fleet and its files are removed.", "bold"))
    raise typer.Exit(1 if rehearsal.missed else 0)


def _table(rehearsal: "Rehearsal") -> Text:
    rows = [
        (
            plain(ruling.fault),
            Text(ruling.outcome, "green" if ruling.outcome == "caught" else "bold red"),
            *(plain("-" if s is None else f"{s:.1f}") for s in (ruling.detect_s, ruling.recover_s)),
            plain(ruling.detail),
        )
        for ruling in rehearsal.faults
    ]
    return columns(("fault", "outcome", "detect (s)", "recover (s)", "what happened"), rows)
