"""What the fleet writes on a forge. Users' and agents' words in it can only be read."""

import re
from collections.abc import Callable, Sequence

from fleet.domain.commit_message import split_trailers, with_trailer
from fleet.domain.evidence import Concern
from fleet.domain.verification import Trace, Verdict

MAX_BODY_CHARS = 60_000
"""GitHub takes 65,536."""

_BREAK = "\u200b"
_LIVE = re.compile(r"@|#|!(?=\d)|GH(?=-\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_NAMES_PERSON = re.compile(r"(?i)(signed-off|co-authored)-by: [^<>@#]+<[^<>\s]+>")
_MARKUP = re.compile(r"[\\`*_\[\]|~$#]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_RESULT = {"passed": "proven", "failed": "failed", "not_run": "**not proven**"}


def inert(text: str, limit: int) -> str:
    """One line that mentions nobody, links nowhere and closes nothing.

    Forges find references in a title or a commit message too, where there is no escaping. A space
    of no width breaks them everywhere.
    """
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * limit]).split())
    line = _LIVE.sub(rf"\g<0>{_BREAK}", line)
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def escaped(text: str, limit: int = 400) -> str:
    """`inert`, for Markdown."""
    return _MARKUP.sub(r"\\\g<0>", inert(text, limit)).translate(_ENTITIES)


def pull_title(title: str) -> str:
    """Gitea would take a title that starts with WIP for a draft, and never merge it."""
    return re.sub(r"(?i)^(?=\[?wip\b)", "Fleet: ", inert(title, 200))


def merge_message(message: str, pull: int, tree: str) -> tuple[str, str]:
    """The title and body of the commit that a forge makes of a pull request."""
    prose, trailers = split_trailers(with_trailer(message, "Verified-Tree", tree))
    subject, *body = prose.split("\n")
    # An address must stay whole, or the forge knows neither a sign-off nor a co-author.
    trailers = [line if _NAMES_PERSON.fullmatch(line) else inert(line, 200) for line in trailers]
    text = "\n".join([*(inert(line, 1000) for line in body), "", *trailers])
    return f"{pull_title(subject)} (#{pull})", text.strip()


def pull_body(verdict: Verdict, key: str, issue: int | None, scrub: Callable[[str], str]) -> str:
    """Secrets go before anything is escaped or cut, which would disguise them."""

    def text(words: str, limit: int = 400) -> str:
        return escaped(scrub(words), limit)

    def row(subject: str, result: str, evidence: str) -> str:
        return f"| {text(subject)} | {result} | {text(evidence)} |"

    block = verdict.verification
    opening = [
        *([f"Closes #{issue}", ""] if issue else []),
        *_concerns(verdict.concerns, key, scrub),
        f"**Claim:** {text(block.claim, 1500)}",
        "",
        f"Fleet verified commit {verdict.commit} (tree `{verdict.tree}`) for `{key}`, and reached "
        f"{block.achieved_level} of {block.target_level}. Sandbox: {text(verdict.sandbox)}.",
        "",
        "| Level | Result | What ran, or why not |",
        "|---|---|---|",
        *(
            row(level.level, level.status.replace("_", " "), level.reason or "; ".join(level.ran))
            for level in block.levels
        ),
        "",
        "| Criterion | Result | Evidence |",
        "|---|---|---|",
    ]
    notes = _fitted([f"- Note: {text(note)}" for note in verdict.notes], 8_000, key)
    room = MAX_BODY_CHARS - sum(len(line) + 1 for line in (*opening, *notes)) - 1
    unproven_first = sorted(block.traceability, key=lambda trace: trace.status == "passed")
    rows = [
        row(f"{t.ac_id}: {t.ac_text}", _RESULT[t.status], t.reason or _evidence(t))
        for t in unproven_first
    ]
    return "\n".join([*opening, *_fitted(rows, room, key), "", *notes]).strip()


def _concerns(concerns: Sequence[Concern], key: str, scrub: Callable[[str], str]) -> list[str]:
    if not concerns:
        return []
    lines = []
    for concern in concerns:
        lines += [f"- **{escaped(scrub(concern.heading))}**"]
        detail = scrub(concern.detail).splitlines()
        lines += [f"  > {escaped(line, 1000)}  " for line in detail if line.strip()]
    opening = "**Concerns:** this does not merge by itself. A person must weigh these, and approve."
    return [opening, "", *_fitted(lines, 20_000, key), ""]


def question(key: str, reason: str, detail: str) -> str:
    lines = [f"> {escaped(line, 2000)}\n>" for line in detail.splitlines() if line.strip()]
    reply = (
        "While `fleet up` runs, a comment here from someone with write access is the answer. "
        f'Otherwise use `fleet answer {key} "..."`.'
    )
    after = reply if reason == "ambiguous_intent" else f"`fleet status {key}` says what to do."
    opening = f"Fleet needs a person before it can go on (`{reason}`):"
    return "\n".join([opening, "", *_fitted(lines, 20_000, key), "", after])


def not_taken(cause: str) -> str:
    return f"Fleet did not take this. {escaped(cause[:1].upper() + cause[1:], 2000)}"


def _fitted(lines: Sequence[str], room: int, key: str) -> Sequence[str]:
    """As many lines as fit, and a count of the rest."""
    room -= 200
    for shown, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            rest = f"And {len(lines) - shown} more: see `fleet status {key}`."
            return [*lines[:shown], "", rest]
    return lines


def _evidence(trace: Trace) -> str:
    tests = "; ".join(trace.tests)
    return f"{tests} ({trace.shows} behaviour)" if trace.shows else tests
