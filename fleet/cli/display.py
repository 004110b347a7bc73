"""Items and reports, laid out for a terminal."""

import textwrap
from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from fleet.cli.terminal import output, plain
from fleet.client.formatting import age
from fleet.domain.lifecycle import DELIVERED, STOPPED, State
from fleet.domain.report import ItemResult, Results, how_to_start, next_action

_HEADLINES = {
    "final_review": "everything was delivered",
    "human_required": "something was not delivered",
    "in_progress": "still under way",
}


def state_text(state: State) -> Text:
    style = "green" if state in DELIVERED else "red" if state in STOPPED else "cyan"
    return Text(state, f"bold {'yellow' if state is State.RECOVERING else style}")


def item_table(items: Iterable[ItemResult]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in ("key", "state", "stage", "tier", "activity", "reason"):
        table.add_column(heading, overflow="fold")
    for item in items:
        table.add_row(
            plain(item.key),
            state_text(item.state),
            item.stage,
            str(item.tier),
            Text(f"{age(item.last_activity_age_s)} ago", "yellow" if item.quiet else ""),
            plain(item.reason or ("quiet" if item.quiet else "")),
        )
    return table


def print_report(results: Results) -> None:
    report = results.run_report
    delivered = sum(item.delivered for item in results.items)
    headline = f"{_HEADLINES[report.terminal_status]} ({delivered} of {len(results.items)})"
    output.print(plain(f"\n{report.spec_id}: {headline}", "bold"))
    for item in sorted(results.items, key=lambda item: not item.delivered):
        print_item(item)
    if report.notifications_sent:
        sent = (f"{n.task_id}: {n.cause} ({n.channel})" for n in report.notifications_sent)
        output.print(plain(f"\nNotifications sent: {', '.join(sent)}"))


def print_item(item: ItemResult) -> None:
    reason = f" ({item.reason})" if item.reason else ""
    title = plain(f"{reason}  {item.title}")
    output.print(Text.assemble("\n", plain(item.key, "bold"), "  ", state_text(item.state), title))
    for label, value in _facts(item):
        if value:
            indented = textwrap.indent(value, " " * 12).lstrip()
            output.print(Text.assemble((f"  {label:<10}", "dim"), plain(indented)))


def _facts(item: ItemResult) -> list[tuple[str, str | None]]:
    code = item.commit and f"{item.repo}, branch {item.branch}, commit {item.commit[:12]}"
    usage = item.usage
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.2f}"
    attempts = [
        f"{turn.role} {turn.provider} (tier {turn.tier}): "
        + (turn.verdict or turn.outcome or "at work")
        + (f", {turn.signature}" if turn.signature else "")
        for turn in item.attempts
    ]
    return [
        ("Why", item.detail),
        *(("Concern", f"{concern.heading}\n{concern.detail}") for concern in item.concerns),
        ("Verified", item.claim),
        ("Summary", item.summary),
        ("Notes", "\n".join(item.notes)),
        ("Attempts", "\n".join(attempts)),
        ("Spent", f"{usage.total_tokens:,} tokens, {cost}" if usage.total_tokens else None),
        ("Sandbox", item.sandbox),
        ("Code", code),
        ("Review", item.pull_request),
        ("Evidence", evidence_folder(item.artifacts)),
        ("Start it", how_to_start(item)),
        ("Next", next_action(item)),
    ]


def evidence_folder(artifacts: tuple[str, ...]) -> str | None:
    return min((place.rpartition("/")[0] for place in artifacts), key=len, default=None)
