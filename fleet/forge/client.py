"""One repository on a forge. What GitHub and Gitea do alike is here; each adds its own ways."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import ClassVar, Literal, NamedTuple, Self
from urllib.parse import quote

import httpx

from fleet.domain.document import Json
from fleet.domain.failure import EnvironmentBlocked
from fleet.forge.address import Repository
from fleet.forge.api import Api
from fleet.settings import ForgeSettings

OWN_CONTEXT = "fleet/verification"
MAX_PAGES = 200


class Issue(NamedTuple):
    url: str
    title: str
    body: str
    is_pull_request: bool


class Pull(NamedTuple):
    number: int
    url: str
    is_open: bool
    base: str
    head: str
    merged_as: str | None
    """The commit that merging it put on the base."""


class Check(NamedTuple):
    name: str
    state: Literal["passed", "failed", "pending"]
    report: str = ""


class Protection(NamedTuple):
    enabled: bool
    required: tuple[str, ...]
    """The checks that must pass. Gitea's are patterns."""


class Forge(ABC):
    HEADERS: ClassVar[dict[str, str]]
    PAGE_SIZE: ClassVar[dict[str, int]]
    GREETING: ClassVar[str]
    """A path that answers any valid token, whatever its scopes, and refuses any other."""

    def __init__(self, repository: Repository, on_request: Callable[[], None]) -> None:
        self.repository, forge = repository, repository.forge
        root = f"{self._root(forge)}/repos/{repository.slug}"
        self.api = Api(forge, root, self.HEADERS, on_request)

    @classmethod
    def _root(cls, forge: ForgeSettings) -> str:
        return (forge.api_url or cls.default_api_url(forge.url.rstrip("/"))).rstrip("/")

    @classmethod
    def try_token(cls, forge: ForgeSettings) -> None:
        with closing(Api(forge, cls._root(forge), cls.HEADERS, lambda: None)) as api:
            api.get(cls.GREETING)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()

    def issue(self, number: int) -> Issue:
        found = self.api.get(f"/issues/{number}")
        body = found.get("body") or ""
        return Issue(found["html_url"], found["title"], body, bool(found.get("pull_request")))

    def comment_once(self, number: int, text: str, mark: str) -> None:
        """`mark` is hidden in the comment, so that a second delivery finds the first."""
        hidden = f"<!-- {mark} -->"
        if not any(hidden in (comment.get("body") or "") for comment in self.comments(number)):
            self.api.send("POST", f"/issues/{number}/comments", {"body": f"{text}\n\n{hidden}"})

    def pull(self, number: int) -> Pull:
        return _pull(self.api.get(f"/pulls/{number}"))

    def open_pull_from(self, branch: str) -> Pull | None:
        """A fork's branch of the same name is not ours."""
        for found in self.open_pulls(branch):
            head, base = found["head"], found["base"]
            if head["ref"] == branch and (head["repo"] or {}).get("id") == base["repo"]["id"]:
                return _pull(found)
        return None

    def create_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return _pull(self.api.read(self.api.send("POST", "/pulls", fields)))

    def edit_pull(self, pull: Pull, **fields: str) -> Pull:
        return _pull(self.api.read(self.api.send("PATCH", f"/pulls/{pull.number}", fields)))

    def set_status(self, commit: str, state: str, description: str, link: str) -> None:
        status = {"state": state, "description": description, "target_url": link}
        self.api.send("POST", f"/statuses/{commit}", status | {"context": OWN_CONTEXT})

    def checks(self, commit: str) -> list[Check]:
        """The newest word of each of the forge's own checks on this commit."""
        return [
            self.status_check(status)
            for status in self.listed(f"/commits/{commit}/status", "statuses")
            if status["context"] != OWN_CONTEXT
        ]

    def branch(self, name: str) -> Json:
        found: Json = self.api.get(f"/branches/{quote(name)}")
        return found

    def listed(self, path: str, within: str | None = None, **query: str | int) -> Iterator[Json]:
        """Every entry of a paged list, which a reply may hold under the key `within`."""
        for page in range(1, MAX_PAGES + 1):
            reply = self.api.send("GET", path, **query | self.PAGE_SIZE, page=page)
            body = self.api.read(reply)
            entries = (body.get(within) if within else body) or []
            yield from entries
            if not (entries and self.has_more(reply)):
                return
        detail = f"{self.repository.slug}{path} has more than {MAX_PAGES} pages."
        raise EnvironmentBlocked("forge_refused", detail)

    @staticmethod
    @abstractmethod
    def default_api_url(url: str) -> str: ...

    @abstractmethod
    def has_more(self, reply: httpx.Response) -> bool: ...

    @abstractmethod
    def comments(self, number: int) -> Iterator[Json]: ...

    @abstractmethod
    def open_pulls(self, branch: str) -> Iterator[Json]:
        """At least those that come from `branch`."""

    @abstractmethod
    def status_check(self, status: Json) -> Check: ...

    @abstractmethod
    def protection(self, branch: str) -> Protection: ...

    @abstractmethod
    def fulfils(self, name: str, required: str) -> bool:
        """Whether the check `name` is one that protection means by `required`."""

    @abstractmethod
    def merge_methods(self) -> list[str]:
        """Those that the repository allows. The best keeps most of the verified history."""

    @abstractmethod
    def merge(self, pull: Pull, commit: str, method: str, title: str, message: str) -> None:
        """The forge refuses unless the pull request's head is `commit`."""

    @abstractmethod
    def is_passing_refusal(self, status: int, said: str) -> bool:
        """Whether a merge was refused only because the forge has to catch up with a push."""


def report_of(*parts: str | None) -> str:
    return "\n".join(part.strip()[:4000] for part in parts if part)


def _pull(found: Json) -> Pull:
    return Pull(
        number=found["number"],
        url=found["html_url"],
        is_open=found["state"] == "open",
        base=found["base"]["ref"],
        head=found["head"]["sha"],
        # Until it is merged, GitHub puts a trial merge in this field.
        merged_as=found["merge_commit_sha"] if found.get("merged") else None,
    )
