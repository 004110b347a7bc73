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
_CANCEL_WAIT_S = 30


@app.command()
def cancel(key: Key, config: Config = None, as_json: Json = False) -> None:
    """Stop an item. Its work stays on its branch."""
    fleet = session.fleet()
    cancelling = fleet.cancel(key)
    with contextlib.suppress(FleetNotRunning, TimeoutError):
        cancelling.wait(_CANCEL_WAIT_S)
    show_standing(fleet, cancelling)


@app.command()
def retry(key: Key, no_wait: NoWait = False, config: Config = None, as_json: Json = False) -> None:
    """Resume a stopped item and its dependants. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.retry(key), wait=not no_wait and not fleet.is_running())


@app.command()
def approve(
    key: Key, no_wait: NoWait = False, config: Config = None, as_json: Json = False
) -> None:
    """Land an item that is in final_review. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.approve(key), wait=not no_wait)


@app.command()
def answer(
    key: Key, text: str, no_wait: NoWait = False, config: Config = None, as_json: Json = False
) -> None:
    """Answer an item's question, and resume it. Starts the fleet if none runs."""
    fleet = session.fleet()
    _resume(fleet, fleet.answer(key, text), wait=not no_wait and not fleet.is_running())


def _resume(fleet: Fleet, resumed: Run, *, wait: bool) -> None:
    if wait:
        see_through(fleet, lambda: resumed, start=not fleet.is_running())
    else:
        show_standing(fleet, resumed)
