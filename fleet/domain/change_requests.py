"""What people said about an item: answers to its questions, and changes that they asked for."""

from fleet.domain.build import ChangedFile
from fleet.domain.direct_change import RULES_FILE
from fleet.domain.document import Document, Stored
from fleet.domain.excerpt import first_few


class ChangeRequest(Document):
    text: str
    commit: str
    """The commit that the person had read."""
    paths: tuple[str, ...] = ()
    """The files that it changed."""
    rule: str | None = None
    """What is also to go into AGENTS.md."""


class ChangeRequests(Stored, stored_as="ChangeRequests"):
    requests: tuple[ChangeRequest, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(request.text for request in self.requests)

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(request.rule for request in self.requests if request.rule)

    @property
    def for_agents(self) -> tuple[str, ...]:
        added = f"\n\n(At this person's wish, Fleet itself adds this as a rule to {RULES_FILE}.)"
        return tuple(request.text + added * bool(request.rule) for request in self.requests)


class SinceRead(Stored, stored_as="SinceRead"):
    """How the item's own files differ between the commit that was last read and `commit`."""

    read: str
    commit: str
    files: tuple[ChangedFile, ...]

    @property
    def summary(self) -> str:
        named = [f"{each.path} (+{each.added} -{each.removed})" for each in self.files]
        changed = first_few(named, 20) or "nothing"
        return f"Changed since {self.read[:12]}, which was last read: {changed}."


class Answers(Stored, stored_as="Answers"):
    pairs: tuple[tuple[str, str], ...] = ()


class Doubt(Stored, stored_as="Doubt"):
    """A tester's question about the planner's criteria. The planner hears it before a person."""

    question: str
    criteria: tuple[str, ...]
