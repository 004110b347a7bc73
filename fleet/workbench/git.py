"""A work tree that untrusted code may write, over a git directory that it cannot see.

The tree has a `.git` of its own for agents and build tools. The fleet never reads that one again,
so hooks and settings planted there never run outside the sandbox.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, cast

from fleet.domain.failure import EnvironmentBlocked
from fleet.workbench.bench import Bench
from fleet.workbench.folders import remove_tree
from fleet.workbench.git_client import Reply, as_user, isolated, over_network, run_git, succeeded
from fleet.workbench.remote import Push, remote_head

MAX_READ_BYTES = 10_000_000

_NEVER_COMMITTED = (
    *(".venv/", "venv/", "node_modules/", "__pycache__/", "*.pyc", "*.egg-info/", ".DS_Store"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".coverage"),
    *("/*.db", "/*.sqlite", "/*.sqlite3", "*-wal", "*-shm", "*.db-journal"),
)
_Status = Literal["A", "M", "D", "R"]


class Change(NamedTuple):
    status: _Status
    path: str
    old_path: str | None = None


class Checkout:
    def __init__(self, bench: Bench, url: str, store: Path, commit: str) -> None:
        self.bench, self.url, self.head = bench, url, commit
        self.path = bench.folder("checkout")
        self._store, self._index = store, store / f"index-{self.path.name}"
        self._merging: str | None = None
        self._listings: dict[str, dict[str, str]] = {}
        for arguments in (
            ("init", "-q", "--template=", "--initial-branch=work"),
            ("fetch", "-q", "--update-head-ok", str(store), f"{commit}:refs/heads/work"),
            ("reset", "-q", "--hard"),
        ):
            self._checked(run_git(bench, self.path, arguments, isolated()), arguments[0])
        shutil.copy2(self.path / ".git/index", self._index)

    @classmethod
    def clone(cls, bench: Bench, url: str, ref: str) -> "Checkout":
        """`ref` is a branch, a tag, or a commit that some branch contains."""
        store = bench.folder("store")
        arguments = ["clone", "-q", "--bare", "--template=", "--", url, str(store)]
        cloned = over_network(bench, bench.root, url, arguments, interruptible=True)
        succeeded(bench, cloned, "repository_unavailable", f"{url} cannot be cloned")
        (store / "info").mkdir(exist_ok=True)
        (store / "info/exclude").write_text("\n".join(_NEVER_COMMITTED))
        for name in (f"refs/heads/{ref}", ref):
            peel = ["rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"]
            if commit := run_git(bench, store, peel, isolated()).out.strip():
                return cls(bench, url, store, commit)
        detail = f"{url} has no branch, tag or commit {ref}."
        raise EnvironmentBlocked("ref_missing", bench.scrub(detail))

    def copy(self, ref: str | None = None) -> "Checkout":
        """Another fresh work tree, without the network."""
        return Checkout(self.bench, self.url, self._store, self._commit(ref or "HEAD"))

    def fetch(self) -> None:
        arguments = ["fetch", "-q", "--", self.url, "+refs/heads/*:refs/heads/*"]
        self._checked(over_network(self.bench, self._store, self.url, arguments), "fetch")

    def tree(self, ref: str = "HEAD") -> str:
        return self._git("rev-parse", f"{self._commit(ref)}^{{tree}}").strip()

    def commit_all(self, message: str) -> str:
        """Commit the work tree as it is, whatever became of its own `.git`. Returns the head."""
        _disarm(self.path)
        self._git("add", "-A")
        tree = self._git("write-tree").strip()
        if self._merging or tree != self.tree():
            self._record(tree, message, self.head, *filter(None, [self._merging]))
        return self.head

    def squash(self, base: str, message: str) -> None:
        """Replace the commits since `base` with one, so that what they once held is gone."""
        self._record(self.tree(), message, self._commit(base))

    def merge(self, commit: str, message: str) -> list[str]:
        """Commit the merge if it is clean. Else leave markers, and return the paths with them."""
        commit = self._commit(commit)
        if self.is_ancestor(commit, self.head):
            return []
        if self.is_ancestor(self.head, commit):
            self._git("read-tree", "-u", "--reset", commit)
            self.head = commit
            return []
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        merged = self._try("merge-tree", *options, self.head, commit)
        if merged.code != 1 or not merged.out:
            self._checked(merged, "merge-tree")
        tree, *conflicts = merged.out.strip("\0\n").split("\0")
        self._git("read-tree", "-u", "--reset", tree)
        self._merging = commit
        if merged.code == 0:
            self._record(tree, message, self.head, commit)
            return []
        return list(dict.fromkeys(conflicts)) or ["."]

    def push(self, branch: str) -> None:
        """Put the head on one of the fleet's own branches, and confirm it by hash."""
        pushed = self._push(f"+{self.head}:refs/heads/{branch}")
        if remote_head(self.bench, self.url, branch) != self.head:
            detail = f"{self.url} did not take the branch {branch}: {pushed.error[-800:]}"
            raise EnvironmentBlocked("push_failed", self.bench.scrub(detail))

    def land(self, base: str, expected: str, commit: str) -> Push:
        """Move `base` to `commit`, if it is still at `expected`."""
        ref = f"refs/heads/{base}"
        pushed = self._push(f"{commit}:{ref}", f"--force-with-lease={ref}:{expected}")
        if pushed.code == 0:
            return Push("pushed")
        moved = remote_head(self.bench, self.url, base) != expected
        return Push("stale" if moved else "refused", pushed.error[-800:])

    def fast_forward(self, tree: Path, expected: str, commit: str) -> Push:
        """Land in the user's own working tree. git refuses to overwrite an uncommitted change."""

        def git(*arguments: str) -> Reply:
            return run_git(self.bench, tree, arguments, as_user(self.bench))

        if git("rev-parse", "HEAD").out.strip() != expected:
            return Push("stale")
        merged = git("merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
        return Push("pushed") if merged.code == 0 else Push("refused", merged.error[-800:])

    def delete_branch(self, branch: str) -> None:
        """On the remote, if it allows that and can be reached."""
        arguments = ["push", "-q", "--no-verify", "--", self.url, f":refs/heads/{branch}"]
        run_git(self.bench, self._store, arguments, as_user(self.bench, self.url))

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        pair = (self._name(ancestor), self._name(descendant))
        return self._try("merge-base", "--is-ancestor", "--", *pair).code == 0

    def merge_base(self, a: str, b: str) -> str | None:
        return self._try("merge-base", "--", self._name(a), self._name(b)).out.strip() or None

    def changes(self, base: str) -> list[Change]:
        listed = self._git("diff-tree", "-r", "-M", "-z", "--name-status", *self._range(base))
        words, found = iter(listed.split("\0")[:-1]), []
        for status in words:
            old = next(words) if status.startswith("R") else None
            found.append(Change(cast(_Status, status[0].replace("T", "M")), next(words), old))
        return found

    def diff(self, base: str, *paths: str, context: int = 3) -> str:
        options = ("-p", "-M", f"-U{context}")
        return _text(self._objects("diff-tree", *options, *self._range(base), "--", *paths))

    def history_patch(self, base: str) -> str:
        """What each commit since `base` changed, also where a later one undid it."""
        return _text(self._objects("log", "-p", "--format=", "..".join(self._range(base))))

    def files(self, ref: str = "HEAD") -> list[str]:
        return list(self._listing(ref))

    def read(self, path: str, ref: str = "HEAD") -> str | None:
        """A committed file's text. None for a link, a folder, or a file that is absent or huge."""
        blob = self._listing(ref).get(path)
        return _text(self._git("cat-file", "blob", blob)) if blob else None

    def restore(self, ref: str, paths: Sequence[str]) -> None:
        """Make `paths` in the work tree what they are in `ref`, removing those that it lacks."""
        known = self._listing(ref)
        for path in (self.path / name for name in paths if name not in known):
            if path.parent.resolve() == path.parent and path.is_relative_to(self.path):
                remove_tree(path)
        if wanted := "".join(f"{name}\0" for name in paths if name in known):
            _disarm(self.path)
            index = str(self._store / f"restore-{self.path.name}")
            self._git("read-tree", self._commit(ref), GIT_INDEX_FILE=index)
            self._git("checkout-index", "-f", "-z", "--stdin", stdin=wanted, GIT_INDEX_FILE=index)

    def _listing(self, ref: str) -> dict[str, str]:
        """Each path, with its blob if it can be read as text."""
        commit = self._commit(ref)
        if commit not in self._listings:
            found = self._listings[commit] = {}
            for entry in self._git("ls-tree", "-r", "-l", "-z", commit).split("\0")[:-1]:
                about, _, path = entry.partition("\t")
                mode, _, blob, size = about.split()
                found[path] = blob if mode.startswith("10") and int(size) <= MAX_READ_BYTES else ""
        return self._listings[commit]

    def _record(self, tree: str, message: str, *parents: str) -> None:
        options = [word for parent in parents for word in ("-p", parent)]
        self.head = self._git(
            "commit-tree", tree, *options, stdin=message.replace("\0", "")
        ).strip()
        self._merging = None

    def _push(self, refspec: str, *options: str) -> Reply:
        arguments = ["push", "-q", "--no-verify", "--no-follow-tags", *options, "--", self.url]
        return over_network(self.bench, self._store, self.url, [*arguments, refspec])

    def _range(self, base: str) -> tuple[str, str]:
        return self._commit(base), self.head

    def _name(self, ref: str) -> str:
        return self.head + ref.removeprefix("HEAD") if ref.startswith("HEAD") else ref

    def _commit(self, ref: str) -> str:
        name = self._name(ref)
        if len(name) == len(self.head) and not name.strip("0123456789abcdef"):
            return name
        return self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()

    def _objects(self, *arguments: str) -> str:
        """Without the work tree, whose attributes could make a text file pass for binary."""
        return self._checked(run_git(self.bench, self._store, arguments, isolated()), arguments[0])

    def _try(self, *arguments: str, stdin: str | None = None, **variables: str) -> Reply:
        places = {"GIT_DIR": self._store, "GIT_WORK_TREE": self.path, "GIT_INDEX_FILE": self._index}
        env = isolated(**{name: str(place) for name, place in places.items()} | variables)
        return run_git(self.bench, self.path, arguments, env, stdin=stdin)

    def _git(self, *arguments: str, stdin: str | None = None, **variables: str) -> str:
        return self._checked(self._try(*arguments, stdin=stdin, **variables), arguments[0])

    def _checked(self, reply: Reply, verb: str) -> str:
        return succeeded(self.bench, reply, "git_failed", f"git {verb} failed")


def _text(output: str) -> str:
    return output.encode(errors="surrogateescape").decode("utf-8-sig", errors="replace")


def _disarm(tree: Path) -> None:
    """Remove nested repositories, whose settings git would obey, and pipes, which block it."""
    for folder, folders, files in os.walk(tree):
        if ".git" in folders:
            folders.remove(".git")
            files.append(".git")
        for path in (Path(folder, name) for name in files):
            if path.parent != tree if path.name == ".git" else path.is_fifo():
                remove_tree(path)
