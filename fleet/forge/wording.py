"""What the fleet writes on a forge. Users' and agents' words in it can only be read."""

import re
from collections.abc import Sequence

from fleet.domain.closing import CLOSING_REASONS
from fleet.domain.commit_message import split_trailers, with_trailer
from fleet.domain.epic import AWAITS_PARTS, PARTS_MERGED, PARTS_STOPPED
from fleet.domain.plain_words import code_words, without_signatures

_BREAK = "\u200b"
_LIVE = re.compile(r"@|#|!(?=\d)|GH(?=-\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_NAMES_PERSON = re.compile(r"(?i)(signed-off|co-authored)-by: [^<>@#]+<[^<>\s]+>")
_MARKUP = re.compile(r"[\\`*_\[\]|~$#]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_OF_AN_EPIC = {
    AWAITS_PARTS: "Fleet has split this into parts, each with its own pull request:",
    PARTS_STOPPED: "Fleet cannot finish this:",
    PARTS_MERGED: "The parts have merged, so Fleet closes this:",
}


def inert(text: str, limit: int) -> str:
    """One line that mentions nobody, links nowhere and closes nothing.

    Forges find references in a title or a commit message too, where there is no escaping. A space
    of no width breaks them everywhere.
    """
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * limit]).split())
    line = _LIVE.sub(rf"\g<0>{_BREAK}", line)
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def unlinked(code: str) -> str:
    """For a block of code, where a forge may still read `fixes #7` as an order."""
    return re.sub(
        r"(?:#|GH-|/issues/|/work_items/)(?=\d)", rf"\g<0>{_BREAK}", code, flags=re.IGNORECASE
    )


def escaped(text: str, limit: int = 400) -> str:
    """`inert`, for Markdown."""
    return _MARKUP.sub(r"\\\g<0>", inert(text, limit)).translate(_ENTITIES)


def pull_title(title: str) -> str:
    """Gitea would take a title that starts with WIP for a draft, and never merge it."""
    return re.sub(r"(?i)^(?=\[?wip\b)", "Fleet: ", inert(title, 200))


def merge_message(message: str, pull: str, tree: str) -> tuple[str, str]:
    """The title and body of the commit that a forge makes of `pull`, which reads like #7."""
    prose, trailers = split_trailers(with_trailer(message, "Verified-Tree", tree))
    subject, *body = prose.split("\n")
    # An address must stay whole, or the forge knows neither a sign-off nor a co-author.
    trailers = [line if _NAMES_PERSON.fullmatch(line) else inert(line, 200) for line in trailers]
    text = "\n".join([*(inert(line, 1000) for line in body), "", *trailers])
    return f"{pull_title(subject)} ({pull})", text.strip()


def on_issue(key: str, reason: str, detail: str) -> str:
    """What an item's issue is told. `key` is the item's name as an argument of a command."""
    said = without_signatures(detail).splitlines()
    lines = [f"> {escaped(line, 2000)}\n>" for line in said if line.strip()]
    opening, after = _around(key, reason)
    return "\n".join([opening, "", *fitted(lines, 20_000, key), "", after])


def _around(key: str, reason: str) -> tuple[str, str]:
    if reason in CLOSING_REASONS:
        return (
            f"Fleet has made no change ({code_words(reason)}):",
            f"The issue stays open for its owner to close. `fleet retry {key}` builds it anyway.",
        )
    if reason in _OF_AN_EPIC:
        return _OF_AN_EPIC[reason], f"`fleet report {key}` says more."
    opening = f"Fleet needs a person before it can go on ({code_words(reason)}):"
    if reason == "ambiguous_intent":
        return opening, (
            "While `fleet up` runs, a comment here from someone with write access is the answer. "
            f'Otherwise use `fleet answer {key} "..."`.'
        )
    return opening, (
        "While `fleet up` runs, a comment here that starts with `/fleet`, from someone with "
        f"write access, is a hint to the builder. `fleet status {key}` says what else to do."
    )


def not_taken(cause: str) -> str:
    return f"Fleet did not take this. {escaped(cause[:1].upper() + cause[1:], 2000)}"


def fitted(lines: Sequence[str], room: int, key: str) -> Sequence[str]:
    """As many lines as fit, and a count of the rest."""
    room -= 200
    for shown, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            rest = f"And {len(lines) - shown} more: see `fleet status {key}`."
            return [*lines[:shown], "", rest]
    return lines
