"""Reads the objections in a reviewer's answer, however loosely they are written."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from fleet.agents.outbox import parse_answer
from fleet.domain.review import Objection
from fleet.git.change.model import Change
from fleet.tfactory.context import Context

REVIEW_FILE = "review.json"
MAX_OBJECTIONS = 20


class _Written(BaseModel):
    file: str = Field("", validation_alias=AliasChoices("file", "path"))
    line: int = 1
    problem: Annotated[str, StringConstraints(strip_whitespace=True, min_length=3)] = Field(
        validation_alias=AliasChoices("problem", "objection", "message", "comment", "detail")
    )
    criterion: str = ""
    kind: str = ""
    files: dict[str, str] = {}
    command: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    quote: str = ""

    @field_validator("line", mode="before")
    @classmethod
    def _first_line(cls, written: Any) -> int:
        """An objection to a range of lines, or to a whole file, holds the work like any other."""
        number = re.search(r"[1-9]\d{0,8}", str(written))
        return int(number[0]) if number else 1

    @property
    def claim(self) -> Literal["regression", "unmet"]:
        kind = self.kind.strip().lower()
        is_unmet = kind == "unmet" or (kind != "regression" and self.quote)
        return "unmet" if is_unmet else "regression"


class _Answer(BaseModel):
    """All that counts of a reviewer's answer. Praise or approval beside it is ignored."""

    objections: list[_Written]

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, written: Any) -> Any:
        return {"objections": written} if isinstance(written, list) else written


def read_objections(context: Context, written: str, *, may_ask_again: bool) -> list[Objection]:
    """Raises ValueError. A reviewer that insists on an absent file may mean that it is missing."""
    change = context.change
    known = {*change.checkout.files(change.head), *(edit.old_path for edit in change.edits)}
    criteria = {each.id for each in context.contract.criteria}
    proofs = {name: test.criterion for test in context.acceptance.tests for name in test.files}
    objections = []
    for each in parse_answer(_Answer, REVIEW_FILE, written).objections[:MAX_OBJECTIONS]:
        named = " ".join(each.file[:1000].replace("\0", " ").split("\n"))
        # As in ./x, a diff's b/x, or the whole path of the reviewer's copy.
        spellings = (named.split("/", folders)[-1] for folders in range(named.count("/") + 1))
        file = next((name for name in spellings if name in known), named)
        doubted = ""
        if file not in known and not each.command:
            doubted = proofs.get(file) or next(iter({each.criterion, file} & criteria), "")
            if not doubted and may_ask_again:
                raise ValueError(f"{named[:200]!r} is no file of the repository")
        lines = lines_at_head(change, file)
        objection = Objection(
            file=file,
            line=each.line,
            problem=_without_proofs(context, each.problem)[:2000].replace("\0", " "),
            quoted="".join(lines[each.line - 1 : each.line])[:500].replace("\0", " "),
            criterion=doubted,
        )
        if each.command:
            quote = each.quote[:2000].replace("\0", " ") if each.claim == "unmet" else ""
            runs = {"kind": each.claim, "files": each.files, "command": each.command}
            objection = objection.model_copy(update=runs | {"quote": quote})
        objections.append(objection)
    return objections


def hidden_sources(context: Context) -> list[str]:
    """The checks and the tester's files, which no builder may read."""
    checks = [each.check or "" for each in context.contract.criteria]
    files = [text for test in context.acceptance.tests for text in test.files.values()]
    return [text.strip() for text in (*checks, *files) if len(text.split()) > 3]


def _without_proofs(context: Context, text: str) -> str:
    for source in hidden_sources(context):
        text = text.replace(source, "[a proof's source]")
    return text


def lines_at_head(change: Change, file: str) -> list[str]:
    """`file` is a reviewer's word, and need not be a path at all."""
    checkout = change.checkout
    text = checkout.read(file, change.head) if file in checkout.files(change.head) else None
    return (text or "").split("\n")
