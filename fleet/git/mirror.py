"""This machine's one copy of a repository, from which every stage clones without the network.

A mirror is a cache: whatever it holds can be had again from the remote or from saved work. Clones
hard-link its files and then need it no more, so one lock is enough to share it between workers.
"""

import contextlib
import fcntl
import hashlib
import re
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.work import SAVED_BRANCHES
from fleet.git import old_history
from fleet.git.remote import list_refs
from fleet.git.runner import Git, branch_ref, local_path, safe_url, unreachable
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import remove_tree
from fleet.settings import Settings

_MAX_PACKS = 50
_FOLLOWED = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_SAVED = f"refs/heads/{SAVED_BRANCHES}"
_FETCH = (
    *("-c", "fetch.unpackLimit=1", "fetch", "--progress", "--update-head-ok", "--update-shallow"),
    *("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"),
)


class Mirror:
    """A bare repository at `path`, with the remote's branches and tags, and items' saved work."""

    def __init__(self, executor: Executor, url: str) -> None:
        self._executor, self.url = executor, url
        self._source = safe_url(executor, url)
        self.path = mirror_path(executor.settings, url)
        self._git = Git(executor, executor.root, GIT_DIR=self.path)

    def has(self, commit: str) -> bool:
        return self._git.attempt("cat-file", "-e", f"{commit}^{{commit}}").code == 0

    def update(self) -> None:
        """Make the branches and tags what they are on the remote. A damaged mirror is replaced."""
        listed = list_refs(self._executor, self.url, "HEAD", "refs/heads/*", "refs/tags/*")
        with self._locked():
            try:
                self._follow(listed)
            except EnvironmentBlocked:
                self._rebuild()

    def rebuild(self) -> None:
        with self._locked():
            self._rebuild()

    def clone_to(self, path: Path) -> None:
        with self._locked():
            self._link(self.path, path)

    def share_old_history(self, commit: str, clone: Path) -> None:
        with self._locked():
            old_history.share(self._git, self.path, commit, clone)

    def refresh(self, clone: Git) -> None:
        """Give a clone the mirror's branches and tags as they are now."""
        with self._locked():
            clone(*_FETCH, "--prune", "--", str(self.path), *_FOLLOWED)

    def keep(self, clone: Path, commit: str, branch: str) -> None:
        """Put a clone's commit on a branch here. This needs no network, and outlasts a cancel."""
        fetch = (*_FETCH, "--", str(clone), f"+{commit}:{branch_ref(branch)}")
        with self._locked(interruptible=False):
            if self._git.attempt(*fetch).code != 0:
                with self._replacement() as draft:
                    self._link(clone, draft)
                self._git(*fetch)

    def forget(self, branch: str) -> None:
        with self._locked(interruptible=False):
            self._git.attempt("update-ref", "-d", branch_ref(branch))

    def _follow(self, listed: dict[str, str]) -> None:
        rows = self._git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        held = dict(row.split(" ") for row in rows)
        if gone := [ref for ref in held if ref not in listed and not ref.startswith(_SAVED)]:
            self._git("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in gone))
        if any(held.get(ref) != listed[ref] for ref in listed.keys() - {"HEAD"}):
            arguments = (*_FETCH, "--", self._source, *_FOLLOWED)
            answer = self._git.remote(self._source, *arguments, interruptible=True)
            if answer.code != 0:
                raise unreachable(self._executor, self.url, answer)
        if "HEAD" in listed:
            (self.path / "HEAD").write_text(f"{listed['HEAD']}\n", errors="surrogateescape")
        if len(list(self.path.glob("objects/pack/*.pack"))) > _MAX_PACKS:
            self._git.attempt("repack", "-q", "-d", "--geometric=2")
            self._git.attempt("commit-graph", "write", "--reachable")
            old_history.discard(self.path)

    def _rebuild(self) -> None:
        """Clone anew. A local partial clone cannot be fetched from, so its files are copied."""
        git, clone = Git(self._executor, self._executor.root), ("clone", "--bare", "--progress")
        with self._replacement() as draft:
            places = ("--template=", "--", self._source, str(draft))
            if not local_path(self.url):
                answer = git.remote(self._source, *clone, *places, interruptible=True)
            elif (answer := git.remote_once(self._source, *clone, "--no-local", *places)).code != 0:
                answer = git.remote_once(self._source, *clone, "--no-hardlinks", *places)
            if answer.code != 0:
                raise unreachable(self._executor, self.url, answer)
            Git(self._executor, draft, GIT_DIR=draft).attempt(
                "commit-graph", "write", "--reachable"
            )

    @contextlib.contextmanager
    def _replacement(self) -> Iterator[Path]:
        """A place for a new mirror, which then takes over what can be read of the saved work."""
        draft = self.path.with_suffix(".new")
        remove_tree(draft)
        try:
            yield draft
            git = Git(self._executor, draft, GIT_DIR=draft)
            git.attempt("config", "--remove-section", "remote.origin")  # It may hold a password.
            git("config", "receive.hideRefs", "refs")  # What was pushed here would be lost.
            if self.path.exists():
                self._executor.say(f"replacing the damaged mirror {self.path}")
                git.attempt(*_FETCH, "--", str(self.path), f"+{_SAVED}*:{_SAVED}*")
                remove_tree(self.path)
            draft.rename(self.path)
        finally:
            remove_tree(draft)

    def _link(self, source: Path, target: Path) -> None:
        git = Git(self._executor, self._executor.root)
        git("clone", "--quiet", "--bare", "--template=", "--", str(source), str(target))

    @contextlib.contextmanager
    def _locked(self, *, interruptible: bool = True) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with _lock(self.path) as is_mine:
                if is_mine:
                    self.path.with_suffix(".lock").touch()
                    yield
                    return
            self._executor.watch.moved()
            if interruptible:
                self._executor.watch.check()
            time.sleep(0.05)


def mirror_path(settings: Settings, url: str) -> Path:
    source = str(local_path(url) or url).rstrip("/")
    last = source.rpartition("/")[2].rpartition("@")[2].removesuffix(".git")
    readable = re.sub(r"[^A-Za-z0-9]+", "-", last).strip("-")[:40] or "repository"
    digest = hashlib.sha256(source.encode(errors="surrogateescape")).hexdigest()[:16]
    return _folder(settings) / f"{readable}-{digest}.git"


def unused_mirrors(settings: Settings) -> list[Path]:
    """Those that nothing has used for `keep_days`."""
    horizon = time.time() - settings.limits.keep_days * 86400
    locks = _folder(settings).glob("*.lock")
    unused = (lock.with_suffix(".git") for lock in locks if lock.stat().st_mtime < horizon)
    return [mirror for mirror in unused if mirror.exists()]


def remove_mirrors(mirrors: Collection[Path]) -> None:
    for mirror in mirrors:
        with _lock(mirror) as is_mine:
            if is_mine:
                remove_tree(mirror)


@contextlib.contextmanager
def _lock(mirror: Path) -> Iterator[bool]:
    """Whether the lock was free. Its file's time is that of the mirror's last use."""
    with mirror.with_suffix(".lock").open("a") as file:
        is_mine = False
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_mine = True
        try:
            yield is_mine
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # A child forked meanwhile would hold it on.


def _folder(settings: Settings) -> Path:
    return settings.home.resolve() / "mirrors"
