"""Commands that only read the ledger."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fleet.cli.display import item_table, print_item
from fleet.cli.options import Config, Json, Key, session
from fleet.cli.running import finish
from fleet.cli.terminal import columns, errors, output, plain, print_json
from fleet.client.formatting import age, printable
from fleet.client.run import NOT_RUNNING, FleetNotRunning
from fleet.domain.failure import BadInput
from fleet.domain.lifecycle import ACTIVE
from fleet.domain.report import Results
from fleet.settings import Settings

app = typer.Typer()


class Format(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"


_SUFFIXES = {
    ".html": Format.HTML,
    ".htm": Format.HTML,
    ".md": Format.MARKDOWN,
    ".markdown": Format.MARKDOWN,
}


@app.command()
def status(
    key: Annotated[str | None, typer.Argument(metavar="[KEY]")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show one item, or all that is under way and what finished lately."""
    fleet = session.fleet_to_watch()
    results, health = fleet.status(key), fleet.health()
    if session.as_json:
        print_json(results)
    elif key:
        print_item(results.items[0])
    else:
        output.print(item_table(results.items) if results.items else "Nothing was submitted yet.")
        if health.running and health.last_sweep_age_s is not None:
            workers = sum(factory.workers for factory in health.factories)
            checked = age(health.last_sweep_age_s)
            output.print(f"\n{workers} workers; last self-check {checked} ago.")
    for problem in health.problems:
        errors.print(problem)


@app.command()
def report(
    key: Annotated[str | None, typer.Argument(metavar="[KEY]", help="One item, in full.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Everything about each item.")] = False,
    wave: Annotated[str | None, typer.Option(help="A wave's id. Default: the newest.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every item that `status` shows.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="All that moved in this time, such as 12h.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="As one self-contained document."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write it here, as .html or .md.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Print the report: a line for each item, and what to do about it."""
    fleet = session.fleet_to_watch()
    if key and (wave or since or every):
        raise BadInput("A report covers one item, one wave, a time, or all recent waves. Name one.")
    results = fleet.status(key) if key else fleet.report(wave, since=since, every=every)
    full = full or bool(key)
    if form or file:
        _write_report(fleet.settings, results, form, file, full=full)
        if not session.as_json:
            raise typer.Exit(0 if all(item.succeeded for item in results.items) else 1)
    if not results.items and not session.as_json:
        output.print(
            f"Nothing moved in the last {since}." if since else "Nothing was submitted yet."
        )
        return
    finish(results, key or "", full=full)


def _write_report(
    settings: Settings, results: Results, form: Format | None, file: Path | None, *, full: bool
) -> None:
    from fleet.web.reports import report_file

    if not (form := form or _SUFFIXES.get(file.suffix.lower() if file else "")):
        raise BadInput("Name the file .html or .md, or give --format.", str(file))
    if session.as_json and not file:
        raise BadInput("--json and --format both want standard output. Add --output FILE.")
    text = report_file(settings, results, form.value, full=full)
    if file is None:
        print(text)
        return
    try:
        file.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise BadInput(f"cannot be written: {error.strerror}", str(file)) from None


@app.command()
def logs(
    key: Key,
    follow: Annotated[bool, typer.Option("-f", "--follow", help="Until the item ends.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Print what the item's stages ran and said."""
    fleet, cursor, parts = session.fleet_to_watch(), 0, []
    while True:
        active = fleet.find(key).state in ACTIVE
        text, cursor = fleet.log(key, cursor)
        if session.as_json:
            parts.append(text)
        else:
            print(printable(text), end="", flush=True)
        if not (follow and active):
            break
        if not fleet.is_running():
            raise FleetNotRunning(NOT_RUNNING)
        time.sleep(0.5)
    if session.as_json:
        events = [event.as_json() for event in fleet.events(key)]
        print_json({"key": key, "log": "".join(parts), "events": events})


@app.command()
def schedules(config: Config = None, as_json: Json = False) -> None:
    """Show when each of [[schedules]] runs next. Exits with 1 if one cannot."""
    found = session.fleet().schedules()
    if session.as_json:
        print_json(found)
    elif found.schedules:
        rows = [
            (each.brief, each.cron, f"{each.next_run:%Y-%m-%d %H:%M %Z}", each.last_run or "")
            for each in found.schedules
        ]
        cells = [tuple(map(plain, row)) for row in rows]
        output.print(columns(("brief", "cron", "next run", "last run"), cells))
        for said in filter(None, (each.problem or each.remark for each in found.schedules)):
            errors.print(plain(said))
    else:
        output.print(plain("The settings have no [[schedules]]."))
    raise typer.Exit(any(each.problem for each in found.schedules))
