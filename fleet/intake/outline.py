"""The headings, and the lines above lists, that govern each place in a Markdown document."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from fleet.intake.bullets import without_struck
from fleet.intake.labels import Meaning, is_exclusion, meaning

# Headings have the ranks 1 to 6. A label with a lower rank governs those with a higher one.
BOLD, LEAD_IN, SENTENCE = 7, 8, 9

_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?|__[^_]+__:?|#+[^\s\d].*")
_HTML_LABEL = re.compile(r"<(?:summary|h(?P<level>[1-6]))>(?:<\w+>)*(?P<text>[^<]*)")
_IMAGE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<img [^>]*>")
_MOST_LEADS = 3


class Label(NamedTuple):
    """A heading, or the line above a list."""

    text: str
    rank: int
    meaning: Meaning
    lines: range

    @property
    def is_aside(self) -> bool:
        return self.meaning in (Meaning.NOT_REQUIRED, Meaning.COMMENTARY)


def span_of(block: SyntaxTreeNode) -> range:
    return range(*block.map or (0,))


def rank_of(line: str) -> int:
    if _BOLD_LINE.fullmatch(line):
        return BOLD
    return LEAD_IN if line.endswith(":") or meaning(line) is not Meaning.OTHER else SENTENCE


def labels_in(block: SyntaxTreeNode) -> list[Label]:
    span = span_of(block)
    if block.type == "heading":
        return [_label(block.children[0].content, int(block.tag[1]), span)]
    if block.type == "paragraph":
        return [label for label in _in_paragraph(block) if not _IMAGE.fullmatch(label.text)]
    if block.type == "html_block" and (found := _HTML_LABEL.search(block.content)):
        return [_label(found["text"], int(found["level"] or BOLD), span)]
    if block.type == "blockquote" and len(block.children) == 1:
        return [label for label in labels_in(block.children[0]) if is_exclusion(label.text)]
    return []


def _in_paragraph(block: SyntaxTreeNode) -> Iterator[Label]:
    """A line that is bold or has a meaning of its own stands alone. Others are wrapped text."""
    lines = enumerate(map(str.strip, block.children[0].content.split("\n")), span_of(block).start)

    def apart(entry: tuple[int, str]) -> int:
        number, line = entry
        return number if _BOLD_LINE.fullmatch(line) or meaning(line) is not Meaning.OTHER else -1

    for _, run in groupby(lines, apart):
        numbers, texts = zip(*run, strict=True)
        rank = min(rank_of(texts[0]), rank_of(texts[-1]))
        yield _label(" ".join(texts), rank, range(numbers[0], numbers[-1] + 1))


def _label(typed: str, rank: int, span: range) -> Label:
    text, means = " ".join(typed.split()), meaning(typed)
    if text and not without_struck(text).strip("*_: "):
        return Label(text, rank, Meaning.NOT_REQUIRED, span)
    if rank >= BOLD:
        text = re.sub(r"^#+|\*\*|^__|__:?$", "", without_struck(text))
    return Label(text.strip("*_ "), rank, means, span)


class Outline:
    """Is told of each block in turn. `labels` govern the present place, outermost first."""

    def __init__(self) -> None:
        self.labels: list[Label] = []
        self._leads: dict[Label, Sequence[Label]] = {}
        """The lines that introduce a label, as "It must never:" does "For admins:"."""
        self._above: list[Label] = []
        """The labels since the last block of any other kind."""
        self._follows_list = self._has_listed = False

    def with_leads(self, labels: Sequence[Label]) -> list[Label]:
        return [each for label in labels for each in (*self._leads[label], label)]

    def pass_block(self, *, is_list: bool) -> None:
        self._above, self._follows_list = [], is_list
        self._has_listed |= is_list

    def end_fold(self) -> None:
        """At `</details>`. Criteria may be in several folds."""
        if self.labels and self.labels[-1].rank == BOLD and self.labels[-1].is_aside:
            self.labels.pop()

    def open(self, label: Label) -> None:
        """Close the labels that this one takes the place of."""
        closed = []
        while self.labels and self._closes(label, self.labels[-1]):
            closed.append(self.labels.pop())
        leads = self._introducing(label, closed)
        if not leads and closed and closed[-1].rank == label.rank:
            leads = self._leads[closed[-1]]
        self._leads[label] = () if label.meaning is Meaning.MORE_CRITERIA else leads
        self.labels.append(label)
        self._above = [*self._above[-_MOST_LEADS:], label]
        self._follows_list = False
        self._has_listed &= label.rank >= BOLD and label.meaning is not Meaning.CRITERIA

    def _introducing(self, label: Label, closed: Sequence[Label]) -> Sequence[Label]:
        """The lines just above the label, which have had no list of their own."""

        def introduces(line: Label) -> bool:
            if line not in self._above or line.meaning is not Meaning.OTHER or line.rank < BOLD:
                return False
            if line.text.endswith(":"):
                return line.rank > BOLD or line == self._above[-1]
            is_afterword = line.text.endswith((".", "!", "?")) or label.rank < BOLD
            return line.rank > BOLD and not (self._has_listed and is_afterword)

        if not closed or not all(map(introduces, closed)):
            return ()
        earlier = [each for each in self._leads[closed[-1]] if each in self._above]
        return [*earlier, *reversed(closed)][-_MOST_LEADS:]

    def _closes(self, new: Label, old: Label) -> bool:
        if (new.meaning, old.meaning) == (Meaning.MORE_CRITERIA, Meaning.COMMENTARY):
            return True
        if new.rank < BOLD or old.rank < BOLD:
            return new.rank <= old.rank
        if new.meaning is Meaning.CRITERIA:
            return True
        if old.meaning is Meaning.CRITERIA:
            return False
        if old.is_aside and new.meaning is Meaning.MORE_CRITERIA:
            return self._follows_list
        is_bare_aside = old.meaning is Meaning.COMMENTARY or is_exclusion(old.text)
        if is_bare_aside and new.rank > BOLD and self._above[-1:] == [old]:
            return False
        if new.rank == SENTENCE and old.rank == LEAD_IN:
            return self._follows_list and not old.is_aside
        return new.rank <= old.rank
