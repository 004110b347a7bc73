"""Comments sent on lines of a diff: what the agent answered, and where each now stands."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sqlalchemy import Connection

from fleet.domain.attempt import BUILDER_ROLES, Outcome
from fleet.domain.event import Decision
from fleet.domain.item import Item
from fleet.ledger import attempts, journal
from fleet.web.diffs import Diff, FileDiff

_OPENING = re.compile(r"(?:\A|\n\n)(.+):(\d{1,9})( \(a line that was removed\))?\n> (.*)\n")
"""As `LineComment` writes it into a request for changes."""
_NEAR = 5
_ALIKE = 0.5


class Thread(NamedTuple):
    path: str
    line: int
    was_removed: bool
    code: str
    text: str
    answer: str


class Request(NamedTuple):
    """A request for changes to `commit`. `answer` is None until a builder has finished with it."""

    commit: str
    text: str
    answer: str | None

    @property
    def threads(self) -> list[Thread]:
        _, *parts = _OPENING.split(self.text)
        comments = (parts[start : start + 5] for start in range(0, len(parts), 5))
        return [
            Thread(path, int(line), bool(removed), code, text, self._answer_to(f"{path}:{line}"))
            for path, line, removed, code, text in comments
        ]

    def _answer_to(self, place: str) -> str:
        """The paragraphs that name the place, or else all that the agent said."""
        paragraphs = (self.answer or "").split("\n\n")
        own = [each for each in paragraphs if re.search(rf"{re.escape(place)}(?!\d)", each)]
        return "\n\n".join(own or paragraphs)


def requests_of(db: Connection, item: Item) -> list[Request]:
    replies = {
        run.id: run.attempt.detail
        for run in attempts.runs_of(db, item.id)
        if run.attempt.role in BUILDER_ROLES
        and run.attempt.outcome in (Outcome.DONE, Outcome.IMPOSSIBLE)
    }
    return [
        Request(
            str(entry.body.commit),
            entry.body.text,
            next((said for run, said in replies.items() if run > (entry.attempt or 0)), None),
        )
        for entry in journal.of_item(db, item.id, Decision)
        if entry.body.event == "revise"
    ]


def placed(
    diff: Diff, requests: Sequence[Request], since: str
) -> dict[tuple[str, int] | None, list[Thread]]:
    """The threads by file and index of its lines; under None, those whose line is not shown.

    A diff `since` a commit has those of the requests from that commit on.
    """
    first = next((n for n, each in enumerate(requests) if each.commit == since), 0)
    files = {file.path.rpartition(" → ")[2]: file for file in diff.files}
    found: dict[tuple[str, int] | None, list[Thread]] = {}
    for thread in (thread for request in requests[first:] for thread in request.threads):
        file = files.get(thread.path.rpartition(" → ")[2])
        index = _index(file, thread) if file else None
        place = (file.path, index) if file and index is not None else None
        found.setdefault(place, []).append(thread)
    return found


def _index(file: FileDiff, thread: Thread) -> int | None:
    """The nearest line that reads the same, or else the one near its place that is most like it."""

    def likeness(index: int) -> tuple[float, int, bool]:
        text, number = file.lines[index]
        code, distance = text[1:].strip(), abs((number or 0) - thread.line)
        if number is None or (code != thread.code and distance > _NEAR):
            return 0, 0, False
        alike = SequenceMatcher(None, code.casefold(), thread.code.casefold()).ratio()
        return alike + (code == thread.code), -distance, (text[0] == "-") == thread.was_removed

    best = max(range(len(file.lines)), key=likeness, default=None)
    return best if best is not None and likeness(best)[0] >= _ALIKE else None
