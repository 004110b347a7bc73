"""The body of a Markdown brief: its title, its listed criteria and the prose that remains."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fleet.intake import bullets
from fleet.intake.labels import Meaning, is_exclusion, is_marked_optional, meaning

_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?|__[^_]+__:?|#+[^\s\d].*")
_SUMMARY = re.compile(r"<summary>(?:<\w+>)*([^<]*)")
_TYPED_BULLET = re.compile(r"^([ \t]*)[•●◦▪‣\u2013\u2014][ \t]+")
# Headings have the ranks 1 to 6. A label with a lower rank governs those with a higher one.
_BOLD, _LEAD_IN, _SENTENCE = 7, 8, 9
_LONGEST_CONTEXT = 300


class Body(NamedTuple):
    title: str
    text: str
    criteria: list[str]
    remarks: list[str]
    """How the unclear parts were read, for the author to check."""


class _Label(NamedTuple):
    """A heading, or the line above a list."""

    text: str
    rank: int
    meaning: Meaning
    lines: range

    @property
    def is_aside(self) -> bool:
        return self.meaning in (Meaning.NOT_REQUIRED, Meaning.COMMENTARY)


def read_body(markdown: str, title: str) -> Body:
    """`title` is the front matter's, if it has one."""
    typed = list(_with_labels_apart(markdown.split("\n")))
    reader = _Reader([_as_markdown(line or "") for line in typed], title)
    reader.read()
    kept = (line for n, line in enumerate(typed) if line is not None and n not in reader.taken)
    return Body(reader.title, "\n".join(kept).strip(), reader.criteria(), reader.remarks)


def _as_markdown(line: str) -> str:
    return _TYPED_BULLET.sub(r"\1- ", line.replace("\xa0", " "))


def _with_labels_apart(lines: list[str]) -> Iterator[str | None]:
    """Markdown would add a label to the bullet just above it. None is an inserted blank line."""
    yield lines[0]
    in_list = False
    for above, line in pairwise(lines):
        in_list = bool(above.strip()) and (
            in_list or bool(bullets.MARKER.match(_as_markdown(above)))
        )
        is_unindented = line[:1].strip() and not bullets.MARKER.match(_as_markdown(line))
        if in_list and is_unindented and _rank(line.strip()) < _SENTENCE:
            in_list = False
            yield None
        yield line


def _rank(line: str) -> int:
    if _BOLD_LINE.fullmatch(line):
        return _BOLD
    return _LEAD_IN if line.endswith(":") or meaning(line) is not Meaning.OTHER else _SENTENCE


@dataclass
class _Reader:
    """Walks the document's blocks, keeping the labels that govern the current one."""

    lines: list[str]
    title: str
    remarks: list[str] = field(default_factory=list)
    taken: set[int] = field(default_factory=set)
    """The lines that became the title or criteria, and so are no part of the prose."""
    _labels: list[_Label] = field(default_factory=list)
    _found: dict[_Label, list[str]] = field(default_factory=dict)
    """For each "Acceptance criteria" label, its criteria."""
    _topics: dict[_Label, str] = field(default_factory=dict)
    _follows_list: bool = False

    def read(self) -> None:
        # With no indented code blocks, an indented list is still a list.
        parser = MarkdownIt("commonmark").disable(["inline", "code"])
        for index, block in enumerate(SyntaxTreeNode(parser.parse("\n".join(self.lines))).children):
            is_list = block.type.endswith("_list")
            if is_list:
                self._take_list(block.children)
            elif _holds_rows(block):
                if any(each.meaning is Meaning.CRITERIA for each in self._labels):
                    first = _short(self.lines[_span(block).start])
                    self.remarks.append(f'"{first}" begins no plain list, so it stays prose.')
            elif label := self._label(block):
                self._open(label)
                self._take_title(label, opens=index == 0)
            self._follows_list = is_list
        if self._found and not self.criteria():
            self.remarks.append("No bullet stands under the acceptance criteria: they stay prose.")

    def criteria(self) -> list[str]:
        """Where several parts of a brief have criteria, each criterion names its part."""
        several = len(self._found) > 1
        return [
            _in_context([self._topics[section]] if several else [], text)
            for section, texts in self._found.items()
            for text in texts
        ]

    def _label(self, block: SyntaxTreeNode) -> _Label | None:
        span = _span(block)
        if block.type == "heading":
            text, rank = block.children[0].content, int(block.tag[1])
        elif block.type == "paragraph":
            *above, text = block.children[0].content.split("\n")
            rank = _rank(text.strip())
            if rank == _BOLD or meaning(text) is not Meaning.OTHER:
                span = span[-1:]
            elif above:
                text, rank = " ".join([*above, text]), min(rank, _rank(above[0].strip()))
                return self._labelled(text, rank, span, meaning(above[0]))
        elif block.type == "html_block" and (summary := _SUMMARY.search(block.content)):
            text, rank = summary[1], _BOLD
        else:
            return None
        return self._labelled(text, rank, span, meaning(text))

    def _labelled(self, text: str, rank: int, span: range, means: Meaning) -> _Label:
        text = " ".join(text.split())
        if text and not bullets.without_struck(text).strip("*_: "):
            means = Meaning.NOT_REQUIRED
        if rank >= _BOLD:
            text = re.sub(r"^#+|\*\*|^__|__:?$", "", bullets.without_struck(text))
        return _Label(text.strip("*_ "), rank, means, span)

    def _open(self, label: _Label) -> None:
        """Close the labels that this one takes the place of."""
        while self._labels and self._closes(label, self._labels[-1]):
            self._labels.pop()
        if label.meaning is Meaning.CRITERIA:
            above = [each.text for each in self._labels if each.text != self.title]
            names_its_part = " for " in label.text.lower() or not above
            self._topics[label] = label.text.partition(" for ")[2] if names_its_part else above[-1]
            self._found[label] = []
        self._labels.append(label)

    def _closes(self, new: _Label, old: _Label) -> bool:
        if (new.meaning, old.meaning) == (Meaning.MORE_CRITERIA, Meaning.COMMENTARY):
            return True
        if new.rank < _BOLD or old.rank < _BOLD:
            return new.rank <= old.rank
        if new.meaning is Meaning.CRITERIA:
            return True
        if old.meaning is Meaning.CRITERIA:
            return False
        if old.is_aside and new.meaning is Meaning.MORE_CRITERIA:
            return self._follows_list
        if new.rank == _SENTENCE and old.rank == _LEAD_IN:
            return self._follows_list and not old.is_aside
        return new.rank <= old.rank

    def _take_title(self, label: _Label, *, opens: bool) -> None:
        """A heading such as "Summary" names a section, and not the brief."""
        is_heading = label.rank == 1 or (opens and label.rank < _BOLD)
        only_mentions = label.meaning is Meaning.NOT_REQUIRED and not is_exclusion(label.text)
        is_name = label.meaning is Meaning.OTHER or (only_mentions and opens)
        if is_heading and is_name and self.title in ("", label.text):
            self.title = label.text
            self.taken.update(label.lines if opens else ())

    def _take_list(self, items: Sequence[SyntaxTreeNode]) -> None:
        sections = [each for each in self._labels if each.meaning is Meaning.CRITERIA]
        if not sections:
            for label in self._labels[-1:] if self._found else ():
                if label.meaning is Meaning.MORE_CRITERIA:
                    self._leave_out(label.text, ", since it is outside the acceptance criteria")
            return
        start = self._labels.index(sections[-1])
        context = self._labels[start + 1 :]
        asides = [
            label
            for label in self._labels[:start]
            if label.meaning is Meaning.NOT_REQUIRED and label.rank > 1 and label.text != self.title
        ]
        if aside := next(iter(asides + [label for label in context if label.is_aside]), None):
            self._leave_out(aside.text)
            return
        texts = list(self._required(items))
        if context and context[0].rank == sections[-1].rank == _BOLD:
            self.remarks.append(
                f'The bullets under "{_short(context[0].text)}" are read as criteria. '
                "If they are not, make that line a heading."
            )
        named = [label.text for label in context]
        for text in bullets.joined_scenarios(list(self._with_lead_ins(texts))):
            self._found[sections[-1]].append(_in_context(named, text))
        for label in (sections[-1], *context):
            self.taken.update(label.lines if len(label.text) <= _LONGEST_CONTEXT else ())

    def _leave_out(self, label: str, why: str = "") -> None:
        self.remarks.append(f'The bullets under "{_short(label)}" are not criteria{why}.')

    def _required(self, items: Sequence[SyntaxTreeNode]) -> Iterator[str]:
        """A bullet that is only a label, such as "Out of scope:", ends them."""
        for span in map(_span, items):
            text = bullets.bullet_text(self.lines[span.start : span.stop])
            if text.endswith((":", "**")) and is_exclusion(text):
                self._leave_out(text.strip("*"))
                return
            if required := self._take_item(span):
                yield required

    def _take_item(self, span: range) -> str:
        """The bullet's text, or nothing if it is not required."""
        lines = self.lines[span.start : span.stop]
        text = bullets.bullet_text(lines)
        own, _, nested = text.partition("\n")
        if is_marked_optional(own) or (nested and meaning(own) is Meaning.NOT_REQUIRED):
            self.remarks.append(
                f'"{_short(text)}" is not a criterion: it is marked as not required.'
            )
            return ""
        self.taken.update(span)
        if bullets.is_withdrawn(lines):
            self.remarks.append(f'"{_short(text)}" is not a criterion: it is withdrawn.')
            return ""
        left = bullets.without_struck(text).strip()
        if text.startswith("~~") and left != text:
            self.remarks.append(f'"{_short(text)}" is read as the criterion "{_short(left)}".')
        return left

    def _with_lead_ins(self, texts: Sequence[str]) -> Iterator[str]:
        """A bullet that ends in a colon leads the next one, and further ones in lower case."""
        lead_in, is_next = "", False
        for index, text in enumerate(texts, 1):
            if text.endswith(":") and index < len(texts):
                lead_in, is_next = text, True
                self.remarks.append(
                    f'"{_short(text)}" is read as leading the next bullet, and those after it '
                    "that start in lower case. Indent the ones that it is meant for."
                )
                continue
            lead_in, is_next = lead_in if is_next or text[0].islower() else "", False
            yield _in_context([lead_in], text)


def _holds_rows(block: SyntaxTreeNode) -> bool:
    """A table, or a list that is quoted."""
    if block.type == "blockquote":
        return any(child.type.endswith("_list") for child in block.children)
    return block.type == "paragraph" and block.children[0].content.startswith("|")


def _span(block: SyntaxTreeNode) -> range:
    return range(*block.map or (0,))


def _in_context(labels: Sequence[str], text: str) -> str:
    """Of a long paragraph, only the last sentence is repeated with each bullet."""
    said = [
        label if len(label) <= _LONGEST_CONTEXT else label[-_LONGEST_CONTEXT:].rpartition(". ")[2]
        for label in labels
        if label
    ]
    return " ".join([*(part if part[-1] in ":.,!?" else f"{part}:" for part in said), text])


def _short(text: str) -> str:
    return textwrap.shorten(text[:200], 60, placeholder="…")
