"""What is known of an item's work apart from its verdict: what the builder said, and left out."""

from collections import defaultdict

from pydantic import Field

from fleet.domain.document import Document, Stored

MAX_WORDS_CHARS = 2000
UNVERIFIED = "The builder's own words, unverified: "
_NAMED = 20


class ChangedFile(Document):
    """A binary file has no added or removed lines."""

    path: str
    added: int
    removed: int


class Changes(Stored, stored_as="Changes"):
    """The files in which the item's commit differs from its base."""

    files: tuple[ChangedFile, ...] = ()


class Build(Stored, stored_as="Build"):
    """The coder's and the fixers' turns, taken together."""

    own_message: str = Field("", description="The commit message that the builder gave, if any.")
    message: str = Field("", description="That of the item's commit.")
    coder_said: str = ""
    fixer_said: str = ""
    left_out: dict[str, str] = Field(default_factory=dict, description="Reasons, by path.")
    remarks: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        repair = f"After the last repair: {self.fixer_said}" if self.fixer_said else ""
        return f"{self.coder_said}\n\n{repair}".strip()

    @property
    def summary(self) -> str | None:
        return f"{UNVERIFIED}{self.words}" if self.words else None

    @property
    def notes(self) -> tuple[str, ...]:
        """For the fixer and the report."""
        paths = defaultdict(list)
        for path, reason in self.left_out.items():
            paths[reason].append(path)
        left_out = (
            f"Left out of the commit ({reason}): {', '.join(names[:_NAMED])}"
            + (" and more." if names[_NAMED:] else ".")
            for reason, names in paths.items()
        )
        return (*left_out, *self.remarks)
