"""Checkouts. The fleet's own git folder lies apart from the work tree, out of any agent's reach."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

from fleet.domain.failure import EnvironmentBlocked
from fleet.git.agent_repository import AgentsGit
from fleet.git.clone import HASH, Clone
from fleet.git.commits import write_commit
from fleet.git.history import Entry, FileChange, fields
from fleet.git.mirror import Mirror
from fleet.git.runner import Git
from fleet.git.staging import stage
from fleet.git.submodules import Submodules
from fleet.git.worktree import make_safe, pack_history, show_history
from fleet.sandbox.executor import Executor


class Checkout:
    """A work tree at `path`. Only cloning and fetching can be interrupted: work is always saved."""

    def __init__(
        self, repository: Clone, commit: str, submodules: Submodules | None = None
    ) -> None:
        self.repository, self.executor, self.history = (
            repository,
            repository.executor,
            repository.history,
        )
        self._objects = repository.git
        self._merging: str | None = None
        self._is_staged = False
        self._head = commit
        self.path = self.executor.folder("checkout")
        self._control = Path(tempfile.mkdtemp(prefix="checkout-", dir=repository.path))
        (self._control / "commondir").write_text("..\n")
        (self._control / "HEAD").write_text(f"{self._head}\n")
        self._git = Git(
            self.executor,
            self.path,
            GIT_DIR=self._control,
            GIT_WORK_TREE=self.path,
            GIT_CONFIG_GLOBAL=repository.lfs.filter_settings,
        )
        self._submodules = submodules or Submodules(repository, self._check_out)
        repository.lfs.load(commit)
        self._git("read-tree", "--reset", "-u", commit)
        self._submodules.fill(self.path, commit)
        self._show()

    @classmethod
    def clone(cls, executor: Executor, url: str, ref: str) -> Self:
        """`ref` is a branch, a tag or a commit. If git cannot read the mirror, it is made anew."""
        try:
            return cls._from_mirror(executor, url, ref)
        except EnvironmentBlocked as fault:
            if fault.reason != "git_failed":
                raise
        Mirror(executor, url).rebuild()
        return cls._from_mirror(executor, url, ref)

    @classmethod
    def _from_mirror(cls, executor: Executor, url: str, ref: str) -> Self:
        repository = Clone(executor, url, ref)
        commit = repository.resolve(ref)
        repository.mirror.share_old_history(commit, repository.path)
        return cls(repository, commit)

    def _check_out(self, url: str, commit: str) -> tuple[Path, list[str]]:
        submodule = self.clone(self.executor, url, commit)
        return submodule.path, submodule.gaps()

    @property
    def head(self) -> str:
        return self._head

    def copy(self, ref: str | None = None) -> Self:
        """Another fresh work tree, made without the network."""
        commit = self.repository.resolve(self._commit(ref or "HEAD"))
        return type(self)(self.repository, commit, self._submodules)

    def tree(self, ref: str = "HEAD") -> str:
        return self.repository.tree(self._commit(ref))

    def commit_all(self, message: str) -> str:
        """Add a commit with the work tree as it is, less what `stage` leaves out."""
        self.stage()
        return self.commit(message)

    def stage(
        self, agents: AgentsGit | None = None, generated: Collection[str] = ()
    ) -> dict[str, str]:
        """Choose the files for the next commit. Returns those that it leaves out, with reasons."""
        tracked, self._is_staged = self._listing("HEAD"), True
        left_out = stage(
            self._git, self.path, self._control, tracked, agents or AgentsGit(), generated
        )
        self.repository.lfs.keep_new()
        return left_out | self._submodules.edits(self.path, self._head)

    def commit(self, message: str, onto: str | None = None) -> str:
        """Commit what is staged. With `onto`, the commit replaces all that came after that one."""
        tree, parent = self._git("write-tree").strip(), onto or self._head
        self._is_staged = False
        parents = [parent, *filter(None, [None if onto else self._merging])]
        if parents[1:] or tree != self.tree(parent):
            made = write_commit(self.executor, self.repository.path, tree, parents, message)
            self.point_at(self._head if self._is_alike(made, self._head) else made)
        else:
            self.point_at(parent)
        return self._head

    def gaps(self) -> list[str]:
        """For the report: the submodules and Git LFS files that the work tree lacks."""
        return [*self._submodules.notes, *self.repository.lfs.notes(self._head)]

    def point_at(self, commit: str) -> None:
        """Make `commit` the head. It must have the same tree, since no file is touched."""
        self._set_head(commit)
        self._show()

    def _is_alike(self, one: str, other: str) -> bool:
        """Whether two commits have the same tree, parents and message."""
        shown = self._objects("show", "-sz", "--format=%T %P %B", one, other, "--")
        return len(set(fields(shown))) == 1

    def _set_head(self, commit: str) -> None:
        self._head, self._merging = commit, None
        (self._control / "HEAD").write_text(f"{commit}\n")
        (self._control / "MERGE_HEAD").unlink(missing_ok=True)

    def merge(self, commit: str, message: str) -> list[str]:
        """Commit the merge, or leave markers and name the paths for `commit_all` to conclude."""
        commit = self._commit(commit)
        self.repository.lfs.load(commit)
        make_safe(self.path)
        text = self.executor.scrub(message).replace("\0", "")
        answer = self._git.attempt("merge", "--allow-unrelated-histories", "-m", text, commit)
        if (self._control / "MERGE_HEAD").exists():
            self._merging = commit
        elif answer.code != 0:
            raise EnvironmentBlocked("git_failed", f"git merge: {answer.complaint}")
        self._head = (self._control / "HEAD").read_text().strip()
        self._show()
        unmerged = fields(self._git("ls-files", "-z", "--unmerged")) if self._merging else []
        return sorted({entry.partition("\t")[2] for entry in unmerged})

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.repository.is_ancestor(self._commit(ancestor), self._commit(descendant))

    def merge_base(self, a: str, b: str) -> str | None:
        return self.repository.merge_base(self._commit(a), self._commit(b))

    def changes(self, base: str) -> list[FileChange]:
        """How the head differs from `base`."""
        return self.history.changes(self._commit(base), self._head)

    def diff(self, base: str, *paths: str, context: int = 3) -> str:
        options = ("-r", "--find-renames", f"--unified={context}")
        patch = self._objects("diff-tree", *options, self._commit(base), self._head, "--", *paths)
        return os.fsencode(patch).decode("utf-8-sig", errors="replace")

    def files(self, ref: str = "HEAD") -> list[str]:
        return [path for path, entry in self._listing(ref).items() if entry.blob]

    def read(self, path: str, ref: str = "HEAD") -> str | None:
        """A committed file's text, less any BOM. Of a symlink, that is the name of its target."""
        entry = self._listing(ref).get(path)
        return self.history.blobs.text(entry.blob) if entry and entry.blob else None

    def preload(self, paths: Iterable[str], ref: str = "HEAD") -> None:
        """Get these files from git in one call, so that to `read` them starts no process."""
        entries = map(self._listing(ref).get, paths)
        self.history.blobs.load(entry.blob for entry in entries if entry and entry.blob)

    def restore(self, ref: str, paths: Sequence[str]) -> None:
        """Put `ref`'s version of `paths` into the work tree. Those that it lacks are removed."""
        commit, known = self._commit(ref), {*self.files(ref), *self.files()}
        known |= {str(folder) for name in known for folder in Path(name).parents}
        if wanted := [path for path in paths if path.rstrip("/") in known]:
            self.repository.lfs.load(commit)
            make_safe(self.path)
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._git("restore", f"--source={commit}", *listed, stdin="\0".join(wanted))
            self._show()

    def _show(self) -> None:
        commits = [self._head, *filter(None, [self._merging])]
        if self._merging or self._is_staged:
            history = self.executor.folder("history")
            pack_history(self._git, self.repository.path, history, commits, "--indexed-objects")
        else:
            history = self.repository.shown_history(self._head)
        show_history(history, self._control, self.path, commits)

    def _listing(self, ref: str) -> dict[str, Entry]:
        return self.history.listing(self._commit(ref))

    def _commit(self, ref: str) -> str:
        ref = re.sub(r"^HEAD(?=$|[~^])", self._head, ref)
        return ref if HASH.fullmatch(ref) else self.repository.resolve(ref)
