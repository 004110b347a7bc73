"""The command that rehearses faults."""

from typing import TYPE_CHECKING

import typer
from rich.table import Table
from rich.text import Text

from fleet.cli.display import print_report
from fleet.cli.options import Config, Json, session
from fleet.cli.terminal import errors, output, plain, print_json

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


def _table(rehearsal: "Rehearsal") -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("fault", no_wrap=True)
    table.add_column("outcome")
    for heading in ("detect (s)", "recover (s)"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("what happened", overflow="fold")
    for ruling in rehearsal.faults:
        times = (ruling.detect_s, ruling.recover_s)
        table.add_row(
            ruling.fault,
            Text(ruling.outcome, "green" if ruling.outcome == "caught" else "bold red"),
            *("-" if seconds is None else f"{seconds:.1f}" for seconds in times),
            plain(ruling.detail),
        )
    return table
