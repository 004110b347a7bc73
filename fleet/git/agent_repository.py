"""What an agent did with the `.git` that it was shown: its commits, branches and index.

The agent could write anything there, so only a git inside the sandbox reads it.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from fleet.git.history import SUBMODULE_MODE, fields
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import read_bytes, remove_tree
from fleet.sandbox.process import Command
from fleet.sandbox.uninterrupted import uninterrupted

_MAX_ANSWER_BYTES = 64 * 1024 * 1024
_TIMEOUT_S = 60
_SCRIPT = r"""
start=$1 out=$2
aside() {
    git for-each-ref --sort=-committerdate --format='%(refname:short)' \
        --no-merged=HEAD --no-merged="$start" refs/heads
}
if git diff --quiet "$start" --; then
    branch=$(aside | head -n 1)
    if [ -n "$branch" ] && [ -z "$(git ls-files --others --exclude-standard)" ]; then
        git checkout --quiet --detach "$branch" -- && echo "the branch $branch" > "$out/recovered"
    elif git stash pop --quiet; then
        echo "the stash" > "$out/recovered"
    fi
fi
for branch in $(aside); do
    git diff --name-only -z "HEAD...$branch" -- | xargs -0r git diff --quiet "$branch" -- ||
        echo "the branch $branch"
done > "$out/aside"
git rev-parse --quiet --verify refs/stash && echo "the stash" >> "$out/aside"
git merge-base --is-ancestor "$start" HEAD || echo yes > "$out/amended"
git log -z --reverse --no-merges --format=%B "$start..HEAD" -- > "$out/messages"
git ls-files -z --stage > "$out/index"
"""


@dataclass(frozen=True)
class AgentsGit:
    messages: tuple[str, ...] = ()
    """Of the commits that it made, oldest first."""
    amended: bool = False
    """It replaced the commit that it was given, so its message is about the whole change."""
    added: frozenset[str] = frozenset()
    """The paths in its index, also those that needed `git add -f`."""
    submodules: frozenset[str] = frozenset()
    """Those of them that are submodules."""
    recovered: str = ""
    """Where its work lay, if that had to be brought into the work tree."""
    aside: tuple[str, ...] = ()
    """Where work lies that the work tree lacks."""


def collect(executor: Executor, tree: Path, start: str) -> AgentsGit:
    """If the work tree is as commit `start` has it, work that lies aside is first brought in."""
    shown = tree / ".git"
    if shown.is_symlink() or not os.access(shown, os.W_OK | os.X_OK) or not shown.is_dir():
        return AgentsGit()
    # Whatever could name a program to run, or another repository, goes first.
    for name in ("config", "config.worktree", "commondir", "hooks", "index.lock"):
        remove_tree(shown / name)
    (shown / "config").write_text(shown_settings(start))
    out = executor.folder("agent-git")
    variables = {"GIT_DIR": str(shown), "GIT_CONFIG_NOSYSTEM": "1", "GIT_LITERAL_PATHSPECS": "1"}
    argv = ["/bin/sh", "-c", _SCRIPT, "sh", start, str(out)]
    with uninterrupted(executor):
        executor.run(
            Command(argv, tree, variables, writable=[out], timeout_s=_TIMEOUT_S, quiet=True)
        )

    def answer(name: str) -> str:
        return os.fsdecode(read_bytes(out, name, _MAX_ANSWER_BYTES) or b"")

    index = [row.partition("\t") for row in fields(answer("index"))]
    return AgentsGit(
        messages=tuple(fields(answer("messages"))),
        amended=bool(answer("amended")),
        added=frozenset(path for _, _, path in index),
        submodules=frozenset(path for facts, _, path in index if facts.startswith(SUBMODULE_MODE)),
        recovered=answer("recovered").strip(),
        aside=tuple(answer("aside").splitlines()),
    )


def shown_settings(commit: str) -> str:
    """The `config` file of an agent's `.git`."""
    sha256 = len(commit) == 64
    return (
        f"[core]\n\trepositoryformatversion = {int(sha256)}\n"
        + ("[extensions]\n\tobjectformat = sha256\n" if sha256 else "")
        + "[user]\n\tname = Fleet\n\temail = fleet@localhost\n"
    )
