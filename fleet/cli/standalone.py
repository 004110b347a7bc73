"""Commands that run one factory, or one gate, by itself."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from fleet.cli.display import evidence_folder
from fleet.cli.options import Config, Json, Key, OneBrief, Repo, read_briefs, session
from fleet.cli.project import Ref, Verbose
from fleet.cli.startup import loading
from fleet.cli.terminal import columns, narrate, output, plain, print_json
from fleet.domain.failure import BadInput
from fleet.domain.plain_words import plainly
from fleet.domain.verification import Verdict

app = typer.Typer()

_STYLES = {"pass": "green", "passed": "green", "fail": "red", "failed": "red", "broken": "red"}
_MAX_CONTRACT_BYTES = 50_000_000


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"


@app.command()
def plan(brief: OneBrief, repo: Repo = None, config: Config = None, as_json: Json = False) -> None:
    """Plan only: show the contract that a brief would get."""
    from fleet.client import standalone

    contract = standalone.plan(session.settings(), read_briefs([brief], repo)[0])
    if session.as_json:
        print_json(contract.as_json())
        return
    output.print(plain(f"{contract.correlation_key}: {contract.feature}\n", "bold"))
    rows = [(c.id, c.source, c.lane, c.text) for c in contract.criteria]
    output.print(_table(("id", "source", "lane", "criterion"), rows))
    for check in contract.readiness:
        if check.status != "pass":
            output.print(plain(f"\n{check.detail} {check.remediation}"))


@app.command()
def verify(
    brief: Annotated[
        str | None, typer.Argument(metavar="[BRIEF]", help="Needed only without --base.")
    ] = None,
    repo: Repo = None,
    ref: Ref = None,
    base: Annotated[
        str | None, typer.Option(help="Judge what --ref changes since it left this branch.")
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="With --base: ask the configured reviewer too.")
    ] = False,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Markdown suits a comment.")
    ] = Format.TEXT,
    verbose: Verbose = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Verify only: judge anybody's change, or committed code against a brief."""
    with loading():
        from fleet.client import standalone
        from fleet.forge.verdict_comment import verdict_comment

    session.as_comment = form is Format.MARKDOWN
    settings = session.judging().settings()
    wanted = None if brief is None else read_briefs([brief], repo)[0]
    say = narrate if verbose else None
    if base is not None:
        repo = (wanted.repo if wanted else repo) or "."
        verdict = standalone.verify_change(settings, repo, base, ref, wanted, say, review=review)
    elif review:
        raise BadInput("A reviewer compares a change with its base. Name that with --base.")
    elif wanted:
        verdict = standalone.verify(settings, wanted, ref, say)
    else:
        raise BadInput("Give a brief, or --base to judge a change without one.")
    if session.as_json:
        print_json(verdict.as_json())
    elif form is Format.MARKDOWN:
        print(verdict_comment(verdict), end="")
    else:
        _print_verdict(verdict)
    raise typer.Exit(verdict.verdict != "pass")


@app.command()
def replay(
    key: Key, verbose: Verbose = False, config: Config = None, as_json: Json = False
) -> None:
    """Run a delivered item's proofs again, on the base and on its commit, with no model."""
    from fleet.client import standalone

    receipt = standalone.replay(session.fleet(), key, narrate if verbose else None)
    if session.as_json:
        print_json(receipt.as_json())
    else:
        before, after = f"base {receipt.base_commit[:8]}", f"delivered {receipt.commit[:8]}"
        rows = [(r.criterion_id, r.base, r.delivered, r.shows, r.criterion) for r in receipt.rows]
        output.print(_table(("id", before, after, "shows", "criterion"), rows))
        for finding in receipt.verdict.findings:
            output.print(plain(finding.summary))
        output.print(f"\nThe receipt {'holds' if receipt.ok else 'does not hold'}.")
    raise typer.Exit(not receipt.ok)


@app.command()
def conformance(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT.json")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """The standards gate alone, on a contract with its `verification` block."""
    from fleet.domain.standards.conformance import standards_conformance

    document = _read_json(contract)
    verification = document.get("verification") if isinstance(document, dict) else None
    result = standards_conformance(document, verification)
    if session.as_json:
        print_json(result)
    else:
        output.print(_coloured(result["status"]))
        for reason in result["reasons"]:
            output.print(plain(f"  {reason}"))
    raise typer.Exit(result["status"] == "fail")


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > _MAX_CONTRACT_BYTES:
            raise BadInput(f"is larger than {_MAX_CONTRACT_BYTES:,} bytes", str(path))
        return json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}", str(path)) from None
    except json.JSONDecodeError as error:
        raise BadInput(f"is not JSON: {error.msg}", str(path), error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"is not JSON: {error}", str(path)) from None


def _coloured(word: str) -> Text:
    return plain(word, _STYLES.get(word, ""))


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Text:
    return columns(headings, ([*map(_coloured, row)] for row in rows))


def _print_verdict(verdict: Verdict) -> None:
    traces = verdict.verification.traceability
    rows = [(t.ac_id, t.status, t.shows or "", t.ac_text) for t in traces]
    if rows:
        output.print(_table(("id", "status", "shows", "criterion"), rows))
    for finding in verdict.findings:
        output.print(plain(f"\n{plainly(finding.signature)}", "bold red"))
        for label in ("sent", "expected", "observed"):
            if value := getattr(finding, label):
                output.print(plain(f"  {label:<10}{value}"))
    for concern in verdict.concerns:
        output.print(plain(f"\nConcern: {concern.heading}", "bold yellow"))
        output.print(plain(concern.detail))
    is_held = verdict.verdict == "pass" and verdict.concerns
    where = f" at {verdict.commit[:12]}" + (", with concerns for a person" if is_held else "")
    output.print(Text.assemble("\n", _coloured(verdict.verdict), where))
    evidence = evidence_folder(verdict.artifacts)
    lines = (verdict.detail, verdict.verification.claim, *verdict.notes)
    for line in filter(None, (*lines, evidence and f"Evidence: {evidence}")):
        output.print(plain(plainly(line)))
