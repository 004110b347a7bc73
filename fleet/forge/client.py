"""What Fleet needs of any forge. Each kind's file says how that forge does it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import ClassVar, Self

from fleet.domain.failure import BadInput
from fleet.forge.records import (
    Check,
    Comment,
    Issue,
    Labelling,
    Links,
    MergeRefusal,
    Protection,
    Pull,
    Repository,
    Requests,
    Review,
    Right,
    Status,
    Thread,
)
from fleet.settings import ForgeSettings

OWN_CONTEXT = "fleet/verification"
COMMAND = re.compile(r"\s*/fleet(?![\w/-])[:,]?", re.IGNORECASE)
"""How a comment begins that is meant for Fleet."""

_MARK = re.compile(r"^<!-- (fleet [\w ]+) -->\s*\Z", re.MULTILINE)


class Forge(ABC):
    """One repository on a forge. Any method may raise `ForgeUnavailable` or `ForgeRefused`."""

    LINKS: ClassVar[Links]
    SECONDS_PER_POLL: ClassVar[float]
    """The pause that polling makes for each request, to stay well inside a rate limit."""

    def __init__(self, repository: Repository, on_request: Callable[[], None]) -> None:
        self.repository = repository

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def requests(self) -> Requests: ...

    # Credentials and people

    @classmethod
    @abstractmethod
    def try_token(cls, forge: ForgeSettings) -> None:
        """Raises unless the forge knows the credential, whatever its rights."""

    @abstractmethod
    def rights(self) -> dict[Right, bool | None]:
        """Those that this forge can withhold. None is "cannot tell". Asking changes nothing.

        A kind that cannot read its rights sends requests that cannot succeed, and sees whether the
        forge refuses the credential or the request.
        """

    @abstractmethod
    def bypassable_branch(self) -> str | None:
        """The default branch, if it is protected and the credential can get round that."""

    @abstractmethod
    def may_write(self, user: str) -> bool | None:
        """None where the forge does not say."""

    # Issues and comments

    @abstractmethod
    def issue(self, number: int) -> Issue | None:
        """None if the number is a pull request's."""

    @abstractmethod
    def close_issue(self, number: int) -> None: ...

    @abstractmethod
    def labelled_issues(self, label: str) -> list[Issue]:
        """The open ones, oldest first."""

    @abstractmethod
    def labelling(self, number: int, label: str) -> Labelling | None:
        """The last time that somebody put the label on the issue."""

    @abstractmethod
    def is_unedited_since(self, issue: Issue, moment: datetime) -> bool:
        """Whether the forge can show that the issue's title and body are as they were then."""

    @abstractmethod
    def comments(self, thread: Thread) -> list[Comment]:
        """Oldest first, less those on lines. Their ids grow with time, across all threads."""

    @abstractmethod
    def comment(self, thread: Thread, text: str) -> None:
        """It only adds a comment: it closes nothing, and runs no command of the forge's."""

    def comment_once(self, thread: Thread, text: str, mark: str) -> None:
        """`mark` begins with "fleet ". It is hidden in the comment, for a second try to find."""
        if not any(mark_of(comment) == mark for comment in self.comments(thread)):
            self.comment(thread, f"{text}\n\n<!-- {mark} -->")

    def attachment(self, issue: int, link: str, max_bytes: int) -> bytes | None:
        """The file behind a link in the issue's text or comments, such as an image.

        None if it was not uploaded to this repository. Anyone may have written the link, so no
        request goes to it as it stands.
        """
        if (chunks := self.open_attachment(issue, link)) is None:
            return None
        content = bytearray()
        for chunk in chunks:
            content += chunk
            if len(content) > max_bytes:
                raise BadInput(f"is over {max_bytes:,} bytes", link)
        return bytes(content)

    @abstractmethod
    def open_attachment(self, issue: int, link: str) -> Iterator[bytes] | None: ...

    # Pull requests

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    @abstractmethod
    def open_pulls(self, *, branch: str | None = None, base: str | None = None) -> list[Pull]:
        """Oldest first: all, or those from this repository's `branch`, or those into `base`."""

    @abstractmethod
    def create_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        """To stack it on another pull request, give that one's branch as `base`."""

    @abstractmethod
    def describe(self, pull: Pull, title: str, body: str) -> Pull: ...

    @abstractmethod
    def retarget(self, pull: Pull, base: str) -> Pull: ...

    @abstractmethod
    def reopen(self, pull: Pull) -> Pull: ...

    def restack(self, merged: Pull, base: str) -> None:
        """Move what was stacked on it to `base`, before the deletion of its branch closes that."""
        for pull in self.open_pulls(base=merged.branch):
            self.retarget(pull, base)

    @abstractmethod
    def reviews(self, pull: Pull) -> list[Review]:
        """Those that were submitted, oldest first."""

    # Checks and merging

    @abstractmethod
    def set_status(self, commit: str, status: Status, description: str, link: str) -> None:
        """Fleet's own check, `OWN_CONTEXT`. Saying the same twice is no error."""

    @abstractmethod
    def checks(self, pull: Pull, commit: str) -> list[Check]:
        """The newest word of each check on this commit of the pull request, less Fleet's own."""

    @abstractmethod
    def failure_log(self, commit: str, check: Check) -> str:
        """What a red check's job printed and annotated, as far as the token may read it."""

    @abstractmethod
    def protection(self, branch: str) -> Protection: ...

    @abstractmethod
    def merge_methods(self) -> list[str]:
        """Those that the repository allows, best first, as `merge` takes them."""

    @abstractmethod
    def merge(
        self, pull: Pull, commit: str, method: str, title: str, message: str
    ) -> MergeRefusal | None:
        """The forge must refuse unless the pull request's head is `commit`."""


def mark_of(comment: Comment) -> str | None:
    """The hidden last line of a comment that Fleet wrote. Its account may be a person's own."""
    found = _MARK.search(comment.body)
    return found[1] if found else None
