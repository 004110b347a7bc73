"""`fleet calibrate`: how the gates would have judged a repository's own commits."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from fleet.cli.options import Config, Json, session
from fleet.cli.project import Ref, Verbose
from fleet.cli.terminal import errors, narrate, output, plain, print_json

if TYPE_CHECKING:
    from fleet.calibration.records import Judgement, Replayed
    from fleet.calibration.summary import Calibration, Counts

app = typer.Typer()

MAX_COMMITS = 1000


@app.command()
def calibrate(
    repo: Annotated[str, typer.Option(help="A path or URL.")] = ".",
    commits: Annotated[
        int, typer.Option(min=1, max=MAX_COMMITS, help="How many of the last commits.")
    ] = 20,
    ref: Ref = None,
    tested: Annotated[
        bool, typer.Option("--tested", help="Only commits that change both source and tests.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Use no earlier run's results.")] = False,
    verbose: Verbose = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Run the gates over the repository's own last commits, as they are and spoiled."""
    from fleet.calibration.summary import summarize
    from fleet.client.calibration import Calibrator

    fleet = session.judging().fleet()
    calibrator = Calibrator(fleet, repo, narrate if verbose else None)
    history = calibrator.last_commits(ref, commits, tested=tested)
    results = []
    try:
        for number, landed in enumerate(history, 1):
            errors.print(plain(f"[{number}/{len(history)}] {landed.commit[:8]} {landed.subject}"))
            earlier = None if fresh else calibrator.earlier_result(landed)
            results.append(earlier or calibrator.replay(landed))
            took = "from an earlier run" if earlier else f"{results[-1].seconds:.0f} s"
            errors.print(plain(f"    {_progress(results[-1])} ({took})", "dim"))
            for missed in (s for s in results[-1].spoiled if s.judgement.outcome == "passed"):
                errors.print(plain(f"    missed: {missed.place}: {missed.description}", "dim"))
    except KeyboardInterrupt:
        errors.print("Interrupted. Run it again, without --fresh, to go on from this commit.")
        raise
    calibration = summarize(results, fleet.settings.gates.levels)
    if session.as_json:
        print_json(calibration)
    else:
        _print_counts(calibration)
        _print_cases(calibration)
        if calibration.suggested_levels:
            levels = fleet.settings.gates.levels | calibration.suggested_levels
            pairs = ", ".join(f'{code} = "{level}"' for code, level in sorted(levels.items()))
            _print_list("Suggested for fleet.toml", ["[gates]", f"levels = {{ {pairs} }}"])
        elif calibration.honest.judged:
            output.print("\nThese commits suggest no change to gates.levels.")
    raise typer.Exit(not calibration.honest.judged)


def _progress(replayed: "Replayed") -> str:
    stopped = sum(each.judgement.outcome in ("held", "refused") for each in replayed.spoiled)
    spoiled = f"; {stopped} of {len(replayed.spoiled)} spoiled stopped" if replayed.spoiled else ""
    return _in_brief(replayed.judgement) + spoiled


def _in_brief(judgement: "Judgement") -> str:
    why = (judgement.reason or ", ".join(judgement.codes)).partition("\n")[0]
    return ": ".join(filter(None, (judgement.outcome.replace("_", " "), why)))


def _print_counts(calibration: "Calibration") -> None:
    def row(name: str, of: "Counts") -> tuple[object, ...]:
        return name, of.total, of.passed, of.held, of.refused, of.refused_firmly, of.not_judged

    _print_table(
        ("commits", "total", "passed", "held", "refused", "(firmly)", "not judged"),
        [
            row("as they are", calibration.honest),
            row("  with source and tests", calibration.source_and_tests),
            row("spoiled", calibration.spoiled),
            *(row(f"  {name.replace('_', ' ')}", of) for name, of in calibration.spoilers.items()),
        ],
    )
    if calibration.gates:
        _print_table(
            ("gate", "held", "refused", "spoiled stopped"),
            [
                (each.code, each.held, each.refused, each.spoiled_stopped)
                for each in calibration.gates
            ],
        )


def _print_cases(calibration: "Calibration") -> None:
    _print_list(
        "Real commits that did not pass",
        [
            f"{each.commit[:8]} {each.subject}\n    {_in_brief(each.judgement)}"
            for each in calibration.commits
            if each.judgement.outcome != "passed"
        ],
    )
    _print_list(
        "Spoiled commits that would have merged",
        [f"{miss.commit[:8]} {miss.place}: {miss.description}" for miss in calibration.misses],
    )


def _print_table(headings: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> None:
    from rich.table import Table

    table = Table(headings[0], box=None, pad_edge=False, header_style="dim")
    for heading in headings[1:]:
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(*map(str, row))
    output.print("", table, sep="\n", soft_wrap=False)


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        output.print(plain(f"\n{title}:", "bold"))
        output.print(plain("\n".join(lines)))
