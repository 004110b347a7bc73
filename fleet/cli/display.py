"""Items and reports, laid out for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.text import Text

from fleet.cli.terminal import columns, output, plain
from fleet.client.formatting import age
from fleet.domain.account import Fact, delivered_count, facts, groups, standing, totals
from fleet.domain.lifecycle import DELIVERED, STOPPED, State
from fleet.domain.plain_words import code_words, state_words
from fleet.domain.report import ItemResult, Results
from fleet.domain.short_report import THE_REST, line, short_facts

_LABEL_WIDTH = 13


def state_text(state: State) -> Text:
    return Text(state_words(state), _style(state))


def _style(state: State) -> str:
    colour = "green" if state in DELIVERED else "red" if state in STOPPED else "cyan"
    return f"bold {'yellow' if state is State.RECOVERING else colour}"


def item_table(items: Sequence[ItemResult]) -> Text:
    """Parts stand below their parent."""
    places = {(item.repo, item.key): number for number, item in enumerate(items)}

    def place(item: ItemResult) -> tuple[int, bool]:
        above = places.get((item.repo, item.parent or ""))
        return (places[item.repo, item.key], False) if above is None else (above, True)

    rows = [
        (
            plain("  " * place(item)[1] + item.name),
            Text("replaced") if item.replaced else state_text(item.state),
            plain(item.stage),
            plain(str(item.tier)),
            Text(f"{age(item.last_activity_age_s)} ago", "yellow" if item.quiet else ""),
            plain(_reason(item)),
        )
        for item in sorted(items, key=place)
    ]
    return columns(("key", "state", "stage", "tier", "activity", "reason"), rows)


def _reason(item: ItemResult) -> str:
    if item.reverted_by:
        return f"since reverted by {item.reverted_by}"
    return code_words(item.reason or ("quiet" if item.quiet else ""))


def print_report(results: Results, title: str = "", *, full: bool = False) -> None:
    """`title` replaces the wave's id where these are not all of its items."""
    report, items = results.run_report, results.items
    output.print(plain(f"\n{title or report.spec_id}: {delivered_count(items)} delivered", "bold"))
    output.print(plain(totals(items)))
    grouped = groups(items)
    for heading, members in grouped.items():
        output.print(plain(f"\n{heading} ({len(members)})", "bold underline"))
        for item in members:
            output.print(
                Text.assemble(plain(item.name, _style(item.state)), plain(f"  {line(item)}"))
            )
    for item in (item for members in grouped.values() for item in members):
        if full:
            print_item(item)
        elif found := short_facts(item, items):
            output.print(plain(f"\n{item.name}", "bold"))
            for fact in found:
                _print_fact(fact.label, fact.text)
    if not full:
        output.print(plain(f"\n{THE_REST}", "dim"))
    elif report.notifications_sent:
        sent = (
            f"{n.task_id}: {code_words(n.cause)} ({n.channel})" for n in report.notifications_sent
        )
        output.print(plain(f"\nNotifications sent: {', '.join(sent)}"))


def print_item(item: ItemResult) -> None:
    """No line is wrapped here, so that a command can be copied whole."""
    output.print(Text.assemble("\n", plain(item.name, "bold"), plain(f"  {item.title}")))
    _print_fact("State", standing(item), _style(item.state))
    for fact in facts(item):
        _print_fact(fact.label, "\n".join(_lines(item, fact)))
    if folder := evidence_folder(item.artifacts):
        _print_fact("Evidence", folder)


def _print_fact(label: str, text: str, style: str = "") -> None:
    indented = textwrap.indent(text, " " * (2 + _LABEL_WIDTH)).lstrip()
    output.print(Text.assemble((f"  {label:<{_LABEL_WIDTH}}", "dim"), plain(indented, style)))


def _lines(item: ItemResult, fact: Fact) -> Iterator[str]:
    yield fact.text
    for criterion in item.criteria if fact.kind == "criteria" else ():
        yield f"{criterion.id}, {criterion.result}: {' '.join(criterion.text.split())}"
        yield f"  Added by {criterion.added_by}. {' '.join(criterion.how.split())}"
        yield from (textwrap.indent(command, " " * 4) for command in criterion.commands)
        for label, text in criterion.parts:
            yield f"  {label}:\n{textwrap.indent(text.rstrip(), ' ' * 4)}"


def evidence_folder(artifacts: tuple[str, ...]) -> str | None:
    return min((place.rpartition("/")[0] for place in artifacts), key=len, default=None)
