"""What a report says of each item, and in what order, whichever way it is then laid out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fleet.domain.attempt import Usage
from fleet.domain.build import UNVERIFIED, ChangedFile
from fleet.domain.lifecycle import State
from fleet.domain.plain_words import (
    LEVEL_WORDS,
    attempt_words,
    code_words,
    counted,
    plainly,
    state_words,
    usage_words,
    without_signatures,
)
from fleet.domain.report import ItemResult, how_to_start, next_action, with_reference
from fleet.domain.review import Fault

LISTED_FILES = 30
_SHOWN_ELSEWHERE = ("awaiting_review", "concerns", "unproven_criteria", "superseded")
"""Reasons whose detail would only repeat the heading, the concerns or the criteria."""


class Fact(NamedTuple):
    """`advice` is Fleet's own prose, with commands in backticks. `quote` is somebody else's.

    In a `list` each line is an entry. The fact of the kind `criteria` counts them, and stands
    where the item's `criteria` are to be shown.
    """

    label: str
    text: str
    kind: Literal[
        "advice", "quote", "list", "markdown", "commands", "link", "criteria", "output"
    ] = "quote"


def groups(items: Sequence[ItemResult]) -> dict[str, list[ItemResult]]:
    """By heading. What needs a person comes first, and of that, what has stopped."""
    found: dict[str, list[ItemResult]] = {
        name: [] for name in ("Needs you", "Merged", "Closed", "Under way", "Not done", "Replaced")
    }
    for item in sorted(items, key=lambda item: item.delivered):
        found[_group(item)].append(item)
    return {name: members for name, members in found.items() if members}


def _group(item: ItemResult) -> str:
    if next_action(item):
        return "Needs you"
    if item.state is State.MERGED:
        return "Merged"
    if item.superseded:
        return "Replaced"
    if item.state is State.CLOSED:
        return "Closed"
    return "Under way" if item.active else "Not done"


def delivered_count(items: Sequence[ItemResult]) -> str:
    """Such as "3 of 4". A revision that was replaced is on neither side."""
    return f"{sum(item.delivered for item in items)} of {sum(not item.replaced for item in items)}"


def totals(items: Sequence[ItemResult]) -> str:
    waiting = sum(bool(next_action(item)) for item in items)
    active = sum(item.active for item in items)
    closed = sum(item.state is State.CLOSED and not item.replaced for item in items)
    replaced = sum(item.replaced for item in items)
    parts = [
        f"{waiting or 'Nothing'} need{'s' * (waiting < 2)} you",
        *[f"{active} under way"] * bool(active),
        *[f"{closed} closed with nothing to build"] * bool(closed),
        *[f"{replaced} replaced"] * bool(replaced),
        usage_words(sum((item.usage for item in items), Usage())),
    ]
    return "; ".join(parts) + "."


def standing(item: ItemResult) -> str:
    """The item's state and its reason, as a phrase."""
    if item.replaced:
        return code_words("superseded")
    reason = f": {code_words(item.reason)}" if item.reason else ""
    return f"{state_words(item.state)}{reason}"


def why(item: ItemResult) -> str | None:
    """The item's `detail`, unless the rest of its account says the same."""
    if not item.detail or item.reason in _SHOWN_ELSEWHERE:
        return None
    return with_reference(item, plainly(item.detail))


def facts(item: ItemResult) -> list[Fact]:
    """What needs a person, what was asked, what was done, what proves it, and where it is."""
    since = item.since_read
    code = item.commit and f"{item.repo}, branch {item.branch}, commit {item.commit[:12]}"
    attempts = [
        f"{turn.role} {turn.provider} (tier {turn.tier}): {attempt_words(turn)}"
        for turn in item.attempts
    ]
    found = [
        Fact("Why", why(item) or "", "markdown" if item.reason == "ambiguous_intent" else "advice"),
        Fact("Next", next_action(item) or "", "advice"),
        *(
            Fact("Concern", f"{each.heading}\n{without_signatures(each.detail)}")
            for each in item.concerns
        ),
        *(fact for each in item.faults for fact in _fault(each)),
        Fact("Back because", item.conflict.summary if item.conflict else ""),
        Fact("Part of", item.parent or ""),
        Fact("Parts", ", ".join(item.parts)),
        Fact("Reverts", item.reverts or ""),
        Fact("Reverted by", item.reverted_by or ""),
        Fact("Asked", item.asked or "", "markdown"),
        *(Fact("Answered", text) for text in item.answers),
        *(Fact("Then asked", text) for text in item.change_requests),
        Fact("Since read", since.summary if since else ""),
        Fact("Summary", item.summary or "", "markdown"),
        Fact("Changed", "\n".join(changed_files(item.changes)), "list"),
        Fact("Criteria", proven_count(item), "criteria"),
        Fact("Verified", plainly(item.claim or "")),
        Fact("Not verified", "\n".join(_gaps(item)), "list"),
        Fact("Notes", "\n".join(_one_line(note) for note in item.notes), "list"),
        Fact("Attempts", "\n".join(map(_one_line, attempts)), "list"),
        Fact("Spent", usage_words(item.usage) if item.attempts else ""),
        Fact("Sandbox", item.sandbox or ""),
        Fact("Code", code or ""),
        Fact("Review", item.pull_request or "", "link"),
        Fact("Start it", how_to_start(item) or "", "commands"),
    ]
    return [fact for fact in found if fact.text]


def _fault(fault: Fault) -> list[Fact]:
    parts = (Fact(label.split(",")[0], text, "output") for label, text in fault.parts)
    return [Fact("Fault shown", f"{fault.heading}\n{fault.objection.problem}"), *parts]


def builder_words(item: ItemResult) -> str:
    """The summary, for a place that marks it as the builder's own in its own way."""
    return (item.summary or "").removeprefix(UNVERIFIED)


def proven_count(item: ItemResult) -> str:
    proven = sum(each.status == "passed" for each in item.criteria)
    return f"{proven} of {len(item.criteria)} proven" if item.criteria else ""


def changed_files(files: Sequence[ChangedFile], most: int = LISTED_FILES) -> list[str]:
    lines = [_one_line(f"{each.path} (+{each.added} -{each.removed})") for each in files[:most]]
    rest = len(files) - most
    return [*lines, f"and {counted(rest, 'more file')}"] if rest > 0 else lines


def _gaps(item: ItemResult) -> list[str]:
    """The claim already says what failed, and that nothing runs on a real target."""
    levels = item.verification["levels"] if item.verification else ()
    return [
        _one_line(f"{LEVEL_WORDS[level['level']].capitalize()}: {level.get('reason')}")
        for level in levels
        if level["status"] == "not_run" and level["level"] != "VAL-3"
    ]


def _one_line(text: str) -> str:
    return " ".join(plainly(text).split())
