"""A stage's own bare clone of a repository: its commits, with no work tree."""

import re
from pathlib import Path

from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.work import SAVED_BRANCHES
from fleet.git.history import History
from fleet.git.lfs import Lfs
from fleet.git.mirror import Mirror
from fleet.git.runner import Git, branch_ref, safe_url
from fleet.git.worktree import pack_history
from fleet.sandbox.executor import Executor

HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Outranks any .gitattributes, which could otherwise hide a file from the diff or recode it.
# `filter` needs no such guard: the only one that is ever configured is that of Git LFS.
_ATTRIBUTES = "* !diff !ident !working-tree-encoding !conflict-marker-size\n"
_THEIRS = (f"--exclude={SAVED_BRANCHES}*", "--branches", "--tags")


class Clone:
    """Made from this machine's mirror. The remote is not asked if `ref` is a commit found there."""

    def __init__(self, executor: Executor, url: str, ref: str) -> None:
        self.executor, self.url, self.source = executor, url, safe_url(executor, url)
        self.path = executor.folder("git") / "store"
        self.git = Git(executor, self.path, GIT_DIR=self.path)
        self.history = History(executor, self.git)
        self.mirror = Mirror(executor, url)
        self.lfs = Lfs(executor, self.source, self.path, self.history, self.mirror)
        self._present: set[str] = set()
        self._shown: dict[str, Path] = {}
        self._is_current = not (HASH.fullmatch(ref) and self.mirror.has(ref))
        if self._is_current:
            self.mirror.update()
        self.mirror.clone_to(self.path)
        (self.path / "info").mkdir(exist_ok=True)
        (self.path / "info/attributes").write_text(_ATTRIBUTES)

    def fetch(self) -> None:
        """Bring the branches and tags up to date with the remote."""
        self.mirror.update()
        self.mirror.refresh(self.git)
        self._shown.clear()
        self._is_current = True

    def obtain(self, commit: str) -> bool:
        """Whether the commit is here, or can be fetched. A remote may have it on no branch."""
        if not self.has(commit) and not self._is_current:
            self.fetch()
        if self.has(commit):
            return True
        options = ("--progress", "--no-tags", "--no-recurse-submodules")
        self.git.remote_once(self.source, "fetch", *options, "--", self.source, commit)
        return self.has(commit)

    def has(self, commit: str) -> bool:
        return self._parse(commit) is not None

    def resolve(self, ref: str) -> str:
        """The commit that a branch, a tag or a hash names."""
        found = None
        if HASH.fullmatch(ref):
            found = self._parse(ref) or (self._parse(ref) if self.obtain(ref) else None)
        elif ref.isprintable():
            if not self._is_current:
                self.fetch()
            found = self._parse(f"refs/heads/{ref}") or self._parse(ref)
        if found is None:
            detail = f"The repository {self.url} has no branch, tag or commit {ref!r}."
            if not self.git("for-each-ref", "--count=1").strip():
                detail += " It is empty: it has no commit yet."
            raise EnvironmentBlocked("ref_missing", self.executor.scrub(detail))
        return found

    def last_seen(self, branch: str) -> str | None:
        """Where the remote's branch was when this machine last looked."""
        return self._parse(branch_ref(branch))

    def is_on_remote(self, commit: str) -> bool:
        """Whether one of the remote's branches or tags reached the commit, at the last look."""
        return not self.git("rev-list", "-1", commit, "--not", *_THEIRS, "--")

    def published_ancestor(self, commit: str) -> str | None:
        """The nearest commit on its first-parent line that the remote had, at the last look."""
        rows = self.git("rev-list", "--first-parent", "--parents", commit, "--not", *_THEIRS, "--")
        return next(iter(rows.splitlines()[-1].split()[1:]), None) if rows else commit

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", ancestor, descendant).code == 0

    def merge_base(self, a: str, b: str) -> str | None:
        return self.git.attempt("merge-base", a, b).out.strip() or None

    def tree(self, commit: str) -> str:
        return self.git("rev-parse", "--verify", f"{commit}^{{tree}}").strip()

    def shown_history(self, commit: str) -> Path:
        """What a work tree's `.git` holds of `commit`, packed once. Commands see only copies."""
        if commit not in self._shown:
            folder = self.executor.folder("history")
            pack_history(self.git, self.path, folder, [commit])
            self._shown[commit] = folder
        return self._shown[commit]

    def _parse(self, name: str) -> str | None:
        if name in self._present:
            return name
        options = ("--quiet", "--verify", "--end-of-options")
        found = self.git.attempt("rev-parse", *options, f"{name}^{{commit}}")
        if found.code not in (0, 1):
            raise EnvironmentBlocked("git_failed", f"git rev-parse: {found.complaint}")
        commit = found.out.strip()
        if found.code != 0 or not HASH.fullmatch(commit):
            return None
        self._present.add(commit)
        return commit
