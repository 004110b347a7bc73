"""The report to skim: a line for each item, and then a few facts about those that have some."""

import re
import textwrap
from collections.abc import Sequence

from fleet.domain.account import Fact, why
from fleet.domain.epic import AWAITS_PARTS
from fleet.domain.excerpt import both_ends, first_few
from fleet.domain.keys import as_argument
from fleet.domain.lifecycle import State
from fleet.domain.plain_words import code_words, counted, plainly, state_words
from fleet.domain.report import ItemResult, how_to_start, next_action

ROUTINE_WORDS = 60
"""For an item that merged or simply waits for review, with its line and the labels."""
THE_REST = "For the rest: fleet report KEY, or fleet report --full"
_TITLE_WORDS = 12
_TITLE_CHARS = 80
_STEP_WORDS = 20
_CLOSED_CHARS = 240
_WHY_CHARS = 600
_QUESTION_CHARS = 2000
_UP_TO_A_COMMAND = re.compile(r".*?(`fleet [^`]*`)", re.DOTALL)
_FIGURES = re.compile(r"^(Lines gained|Versions, before and after|Behaviour is kept)|\(ratio")
"""The notes that prove a kind of work other than a feature."""
_SAID_BY_THE_STATE = ("awaiting_review", "concerns", "unproven_criteria", "parts")


def short_title(item: ItemResult) -> str:
    """Some languages put no space between words, so characters count too."""
    words = item.title.split()
    start = " ".join(words[:_TITLE_WORDS])[:_TITLE_CHARS].rstrip()
    return start + "…" * (start != " ".join(words))


def outcome(item: ItemResult) -> str:
    """What happened, as a phrase that starts with the state."""
    if item.replaced:
        return code_words("superseded")
    said = [state_words(item.state)]
    if item.damage:
        said.append("but damaged")
    if item.reason and item.reason not in _SAID_BY_THE_STATE:
        said[-1] += f": {code_words(item.reason)}"
    if item.concerns and item.state is State.FINAL_REVIEW:
        said.append(counted(len(item.concerns), "concern"))
    if item.delivered and item.criteria:
        proven = sum(each.status == "passed" for each in item.criteria)
        said.append(f"{proven} of {counted(len(item.criteria), 'criterion', 'criteria')} proven")
    relatives = {
        f"in {counted(len(item.parts), 'part')}": item.parts,
        f"part of {item.parent}": item.parent,
        f"reverts {item.reverts}": item.reverts,
        f"since reverted by {item.reverted_by}": item.reverted_by,
    }
    return ", ".join([*said, *(words for words, applies in relatives.items() if applies)])


def first_step(item: ItemResult) -> str:
    """The one thing to do, if anything: the advice, as far as its first command."""
    action = " ".join(plainly(next_action(item) or "").split())
    if not (found := _UP_TO_A_COMMAND.match(action)):
        return action
    if action.startswith("Review ") and not item.parts:
        waits = f"; once {first_few(item.follows, 2)} has merged," if item.follows else ", then"
        return f"Review it{waits} {found[1]}"
    return found[0] if len(found[0].split()) <= _STEP_WORDS else f"See below, then {found[1]}"


def line(item: ItemResult) -> str:
    """What follows the item's name."""
    return f"{short_title(item)}: {outcome(item)}. {first_step(item)}".rstrip()


def short_facts(item: ItemResult, among: Sequence[ItemResult]) -> list[Fact]:
    """What its line leaves a person to ask. `among` are the report's items."""
    if item.replaced or item.active:
        return []
    if not item.delivered:
        asks, said = item.reason == "ambiguous_intent", plainly(why(item) or "")
        if item.state is State.CLOSED:  # Nothing failed, so the evidence can wait.
            said = textwrap.shorten(said.partition("\n")[0], _CLOSED_CHARS, placeholder=" …")
        said = both_ends(said, _QUESTION_CHARS if asks else _WHY_CHARS)
        found = [
            Fact("Why", said, "markdown" if asks else "advice"),
            Fact("Next", plainly(next_action(item) or _way_back(item)), "advice"),
        ]
        return [fact for fact in found if fact.text]
    found = _to_weigh(item, among) if item.state is State.FINAL_REVIEW else []
    room = ROUTINE_WORDS - _words(item.name, item.name, line(item)) - sum(map(_length, found))
    for fact in _whereabouts(item):
        if _length(fact) <= room or fact.label == "Review":
            found.append(fact)
            room -= _length(fact)
    return found


def _way_back(item: ItemResult) -> str:
    if item.state is State.SKIPPED and item.follows:
        other = as_argument(item.name.removesuffix(item.key) + item.follows[0])
        return f"It goes on when {item.follows[0]} does: see `fleet report {other}`."
    return f"To build it all the same, `fleet retry {as_argument(item.name)}`."


def _to_weigh(item: ItemResult, among: Sequence[ItemResult]) -> list[Fact]:
    is_held = not (item.reason in _SAID_BY_THE_STATE or item.reason is None)
    concerns = [
        ": ".join(filter(None, (code_words(each.code), each.subject))) for each in item.concerns
    ]
    unproven = [
        " ".join(each.text.split())[:120] for each in item.criteria if each.status != "passed"
    ]
    is_unchanged = item.since_read and not item.since_read.files
    found = [
        Fact("Why", both_ends(plainly(why(item) or ""), _WHY_CHARS) * is_held, "advice"),
        Fact("Back because", item.conflict.summary if item.conflict else ""),
        Fact("Unchanged", "You asked for changes, and the agent made none." * bool(is_unchanged)),
        Fact("Concerns", _some(concerns), "list"),
        Fact("Not proven", _some(unproven), "list"),
        Fact("May conflict", first_few(_overlapping(item, among), 2)),
    ]
    return [fact for fact in found if fact.text]


def _overlapping(item: ItemResult, among: Sequence[ItemResult]) -> list[str]:
    """The others in review that change one of its files."""
    own = {each.path for each in item.changes}
    return [
        other.key
        for other in among
        if other.id != item.id
        and (other.state, other.repo, other.base) == (item.state, item.repo, item.base)
        and not (other.replaced or other.parts or item.parts)
        and not (other.key in item.follows or item.key in other.follows)
        and any(each.path in own for each in other.changes)
    ]


def _whereabouts(item: ItemResult) -> list[Fact]:
    """Most wanted first, since only some may fit."""
    added, removed = sum(e.added for e in item.changes), sum(e.removed for e in item.changes)
    size = f"{counted(len(item.changes), 'file')} (+{added} -{removed})" * bool(item.changes)
    place = f"branch {item.branch} of {item.repo}" if item.branch else ""
    is_open = item.state is State.FINAL_REVIEW
    if is_open and item.reason == AWAITS_PARTS:
        place = f"its parts, {first_few(item.parts, 3)}"
    found = [
        Fact("Review" if is_open else "Code", item.pull_request or place, "link"),
        *(Fact("Measured", note) for note in item.notes if _FIGURES.search(note)),
        Fact("Start it", how_to_start(item) or "", "commands"),
        Fact("Changed", size),
        Fact("Notes", f"{len(item.notes)}, in the full report" * bool(item.notes)),
    ]
    return [fact for fact in found if fact.text]


def _some(entries: Sequence[str], most: int = 3) -> str:
    more = [f"and {len(entries) - most} more"] * (len(entries) > most)
    return "\n".join([*entries[:most], *more])


def _length(fact: Fact) -> int:
    return _words(fact.label, fact.text)


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)
