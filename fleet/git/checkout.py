"""Checkouts. The fleet's own git folder lies apart from the work tree, out of any agent's reach."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from fleet.domain.failure import EnvironmentBlocked
from fleet.git.history import Entry, FileChange, History, fields
from fleet.git.remote import (
    Push,
    checked_out_at,
    create_repository,
    default_branch,
    refusal,
    remote_head,
    send,
)
from fleet.git.runner import Git, branch_ref, safe_url, unreachable
from fleet.git.worktree import exclusions, make_safe, show_history
from fleet.sandbox.bench import Bench

__all__ = [
    "Checkout",
    "Push",
    "checked_out_at",
    "create_repository",
    "default_branch",
    "fast_forward",
    "remote_head",
]

# Outranks any .gitattributes, which could otherwise hide a file from the diff or recode it.
_ATTRIBUTES = "* !diff !filter !ident !working-tree-encoding !conflict-marker-size\n"
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Checkout:
    """A work tree at `path`. Only cloning and fetching can be interrupted: work is always saved."""

    def __init__(
        self, bench: Bench, url: str, store: Path, ref: str, history: History | None = None
    ) -> None:
        self.url, self.store = url, store
        self.bench, self._objects = bench, Git(bench, store, GIT_DIR=store)
        self.history = history or History(bench, self._objects)
        self._merging: str | None = None
        self._head = self._find(ref)
        self.path = bench.folder("checkout")
        self._control = Path(tempfile.mkdtemp(prefix="checkout-", dir=store))
        (self._control / "commondir").write_text("..\n")
        (self._control / "HEAD").write_text(f"{self._head}\n")
        self._git = Git(bench, self.path, GIT_DIR=self._control, GIT_WORK_TREE=self.path)
        self._git("read-tree", "--reset", "-u", self._head)
        self._show()

    @classmethod
    def clone(cls, bench: Bench, url: str, ref: str) -> Self:
        """`ref` is a branch, a tag, or a commit that some branch reaches."""
        source, store = safe_url(bench, url), bench.folder("git") / "store"
        options = ("--bare", "--no-local", "--progress", "--template=")
        answer = Git(bench, store.parent).remote(
            source, "clone", *options, "--", source, str(store), interruptible=True
        )
        if answer.code != 0:
            raise unreachable(bench, url, answer)
        (store / "info").mkdir(exist_ok=True)
        (store / "info/attributes").write_text(_ATTRIBUTES)
        return cls(bench, url, store, ref)

    @property
    def head(self) -> str:
        return self._head

    def copy(self, ref: str | None = None) -> Self:
        """Another fresh work tree, made without the network."""
        return type(self)(
            self.bench, self.url, self.store, self._commit(ref or "HEAD"), self.history
        )

    def fetch(self) -> None:
        url, every = self._source, "+refs/heads/*:refs/heads/*"
        options = ("--progress", "--prune", "--update-head-ok", "--no-recurse-submodules")
        answer = self._objects.remote(url, "fetch", *options, "--", url, every, interruptible=True)
        if answer.code != 0:
            raise unreachable(self.bench, self.url, answer)

    def tree(self, ref: str = "HEAD") -> str:
        return self._objects("rev-parse", "--verify", f"{self._commit(ref)}^{{tree}}").strip()

    def commit_all(self, message: str) -> str:
        """Commit the work tree as it is, less environments, caches and stray databases."""
        generated, oversized = make_safe(self.path)
        for name in oversized:
            self.bench.say(f"{name!r} is over 50 MB: it is not committed unless it already was.")
        excluded = self._control / "exclude"
        excluded.write_bytes(exclusions([*generated, *oversized]))
        self._git("-c", f"core.excludesFile={excluded}", "add", "--all")
        tree = self._git("write-tree").strip()
        if self._merging or tree != self.tree():
            self._record(tree, message, self._head, *filter(None, [self._merging]))
        self._show()
        return self._head

    def squash(self, base: str, message: str) -> None:
        """Replace the commits since `base` with one, so that what they once held is gone."""
        self._record(self.tree(), message, self._commit(base))
        self._show()

    def _record(self, tree: str, message: str, *parents: str) -> None:
        options = [word for parent in parents for word in ("-p", parent)]
        text = self.bench.scrub(message).replace("\0", "").strip() + "\n"
        self._head = self._objects("commit-tree", *options, tree, stdin=text).strip()
        (self._control / "HEAD").write_text(f"{self._head}\n")
        (self._control / "MERGE_HEAD").unlink(missing_ok=True)
        self._merging = None

    def push(self, branch: str) -> None:
        """Force the head onto a work branch, and confirm that the remote has it."""
        answer = send(self._objects, self._source, f"+{self._head}:{branch_ref(branch)}")
        if remote_head(self.bench, self.url, branch) != self._head:
            raise EnvironmentBlocked(
                "push_failed",
                f"{self.bench.scrub(self.url)} did not take the branch {branch}. Check that the "
                f"worker may push to it. git says: {refusal(self.bench, answer)}",
            )

    def land(self, base: str, expected: str, commit: str) -> Push:
        """Move the remote's `base` to `commit`, provided that it is still at `expected`."""
        ref, commit, expected = branch_ref(base), self._commit(commit), self._commit(expected)
        if tree := checked_out_at(self.bench, self.url, base):
            why = f"{base} is checked out in {tree}."
        elif not self.is_ancestor(expected, commit):
            why = f"{commit} does not contain {expected}."
        else:
            lease = f"--force-with-lease={ref}:{expected}"
            answer = send(self._objects, self._source, f"{commit}:{ref}", lease)
            if answer.code == 0:
                return Push("pushed")
            why = refusal(self.bench, answer)
        now = remote_head(self.bench, self.url, base)
        if now == commit:
            return Push("pushed")
        return (
            Push("refused", why) if now == expected else Push("stale", f"{base} is now at {now}.")
        )

    def delete_branch(self, branch: str) -> None:
        """Delete it on the remote, if the remote allows that."""
        with contextlib.suppress(EnvironmentBlocked):
            send(self._objects, self._source, f":{branch_ref(branch)}")

    def merge(self, commit: str, message: str) -> list[str]:
        """Commit the merge, or leave markers and name the paths for `commit_all` to conclude."""
        commit = self._commit(commit)
        make_safe(self.path)
        text = self.bench.scrub(message).replace("\0", "")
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
        pair = self._commit(ancestor), self._commit(descendant)
        return self._objects.attempt("merge-base", "--is-ancestor", *pair).code == 0

    def merge_base(self, a: str, b: str) -> str | None:
        answer = self._objects.attempt("merge-base", self._commit(a), self._commit(b))
        return answer.out.strip() or None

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
            make_safe(self.path)
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._git("restore", f"--source={commit}", *listed, stdin="\0".join(wanted))
            self._show()

    @property
    def _source(self) -> str:
        return safe_url(self.bench, self.url)

    def _show(self) -> None:
        form = "--format=%(objectname) %(refname)"
        tags = self._objects("for-each-ref", form, f"--merged={self._head}", "refs/tags")
        commits = [self._head, *filter(None, [self._merging])]
        show_history(self._git, self._control, self.path, commits, tags)

    def _listing(self, ref: str) -> dict[str, Entry]:
        return self.history.listing(self._commit(ref))

    def _commit(self, ref: str) -> str:
        ref = re.sub(r"^HEAD(?=$|[~^])", self._head, ref)
        return ref if _HASH.fullmatch(ref) else self._find(ref)

    def _find(self, ref: str) -> str:
        names = [ref] if _HASH.fullmatch(ref) else [f"refs/heads/{ref}", ref]
        for name in names if ref.isprintable() else ():
            found = self._objects.attempt(
                "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}"
            )
            if found.code == 0 and _HASH.fullmatch(found.out.strip()):
                return found.out.strip()
        detail = f"The repository {self.url} has no branch, tag or commit {ref!r}."
        raise EnvironmentBlocked("ref_missing", self.bench.scrub(detail))


def fast_forward(bench: Bench, tree: Path, source: Checkout, expected: str, commit: str) -> Push:
    """Move the user's own working tree from `expected` to `commit`, unless a change is at risk."""
    git = Git(bench, tree, as_user=True)
    now = git("rev-parse", "HEAD").strip()
    if now == commit:
        return Push("pushed")
    if now != expected:
        return Push("stale", f"{tree} is now at {now}.")
    if not (_HASH.fullmatch(commit) and source.is_ancestor(expected, commit)):
        return Push("refused", f"{commit} does not contain {expected}.")
    quietly = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    git("-c", "protocol.version=2", "fetch", *quietly, "--", str(source.store), commit)
    # git guards every uncommitted change but a deletion, which it would undo without a word.
    deleted = set(fields(git("ls-files", "-z", "--deleted")))
    changed = fields(git("diff", "-z", "--name-only", "--diff-filter=d", expected, commit))
    if undone := deleted.intersection(changed):
        return Push("refused", f"{min(undone)} is deleted in {tree}: commit or restore it first.")
    answer = git.attempt("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
    return Push("pushed") if answer.code == 0 else Push("refused", answer.complaint)
