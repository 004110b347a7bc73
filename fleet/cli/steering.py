"""Commands by which a person steers an item."""

import contextlib
from typing import Annotated

import typer

from fleet.cli.options import Config, Json, Key, session
from fleet.cli.running import see_through, show_standing
from fleet.client.fleet import Fleet
from fleet.client.run import FleetNotRunning, Run

app = typer.Typer()

NoWait = Annotated[bool, typer.Option("--no-wait", help="Only record it in the ledger.")]
Keys = Annotated[list[str], typer.Argument(metavar="KEY...", help="Items' keys, or repo#key.")]
Commit = Annotated[
    str | None, typer.Option(metavar="SHA", help="The commit that you read. Any other is refused.")
]
_CANCEL_WAIT_S = 30


@app.command()
def cancel(keys: Keys, config: Config = None, as_json: Json = False) -> None:
    """Stop items. Their work is kept."""
    fleet = session.fleet()
    cancelling = fleet.cancel(*keys)
    with contextlib.suppress(FleetNotRunning, TimeoutError):
        cancelling.wait(_CANCEL_WAIT_S)
    show_standing(fleet, cancelling)


@app.command()
def retry(
    keys: Keys, no_wait: NoWait = False, config: Config = None, as_json: Json = False
) -> None:
    """Resume stopped items and their dependants. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.retry(*keys), wait=not no_wait and not fleet.is_running())


@app.command()
def approve(
    keys: Keys,
    commit: Commit = None,
    no_wait: NoWait = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Land items that are in final_review. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.approve(*keys, commit=commit), wait=not no_wait)


@app.command()
def answer(
    key: Key, text: str, no_wait: NoWait = False, config: Config = None, as_json: Json = False
) -> None:
    """Answer an item's question, and resume it. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.answer(key, text), wait=not no_wait and not fleet.is_running())


@app.command()
def revise(
    key: Key,
    text: str,
    commit: Commit = None,
    no_wait: NoWait = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Send delivered work back to its builder, with your words. Starts the fleet if none runs."""
    fleet = session.fleet()
    revising = fleet.revise(key, text, commit=commit)
    _resume(fleet, revising, wait=not no_wait and not fleet.is_running())


def _resume(fleet: Fleet, resumed: Run, *, wait: bool) -> None:
    if wait:
        see_through(fleet, lambda: resumed, start=not fleet.is_running())
    else:
        show_standing(fleet, resumed)
