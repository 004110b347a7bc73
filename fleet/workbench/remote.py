"""Questions to a repository that need no clone of it."""

from pathlib import Path
from typing import Literal, NamedTuple

from fleet.workbench.bench import Bench
from fleet.workbench.git_client import as_user, isolated, over_network, run_git, succeeded


class Push(NamedTuple):
    """`stale`: the branch was not where it was expected to be."""

    outcome: Literal["pushed", "stale", "refused"]
    detail: str = ""


def local_path(url: str) -> Path | None:
    place = url.removeprefix("file://")
    return None if ":" in place.partition("/")[0] else Path(place)


def create_repository(bench: Bench, url: str, base: str) -> None:
    """Give `url` a branch `base` with one empty commit, unless it has a branch already."""
    scratch = bench.folder("root")

    def git(*arguments: str) -> str:
        reply = run_git(bench, scratch, arguments, isolated(), stdin="")
        return succeeded(bench, reply, "repository_unavailable", f"{url} was not created").strip()

    bare = ("init", "-q", "--bare", "--template=", f"--initial-branch={base}", "--")
    if (path := local_path(url)) and not path.exists():
        git(*bare, str(path))
    elif over_network(bench, scratch, url, ["ls-remote", "--heads", "--", url]).out:
        return
    git(*bare, ".")
    root = git("commit-tree", git("mktree"), "-m", "Start the repository")
    pushed = over_network(bench, scratch, url, ["push", "--", url, f"{root}:refs/heads/{base}"])
    if pushed.code != 0 and not remote_head(bench, url, base):
        succeeded(bench, pushed, "repository_unavailable", f"{url} was not created")


def default_branch(bench: Bench, url: str) -> str:
    """Where HEAD points; if that is nowhere, `main`, `master` or the first branch."""
    listed = _list(bench, url, "--symref", "HEAD", "refs/heads/*")
    branches = [ref.removeprefix("refs/heads/") for _, ref in listed if ref != "HEAD"]
    pointed = [value.removeprefix("ref: refs/heads/") for value, ref in listed if ref == "HEAD"]
    return next((b for b in (*pointed, "main", "master", *branches) if b in branches), "main")


def remote_head(bench: Bench, url: str, branch: str) -> str | None:
    ref = f"refs/heads/{branch}"
    return next((sha for sha, name in _list(bench, url, "--heads", ref) if name == ref), None)


def checked_out_at(bench: Bench, url: str, branch: str) -> Path | None:
    """The working tree, if the repository has one, in which `branch` is checked out."""
    if not (path := local_path(url)):
        return None
    listed = run_git(bench, path, ["worktree", "list", "--porcelain", "-z"], as_user(bench))
    for entry in listed.out.split("\0\0"):
        fields = entry.split("\0")
        if f"branch refs/heads/{branch}" in fields:
            return Path(fields[0].removeprefix("worktree "))
    return None


def _list(bench: Bench, url: str, option: str, *patterns: str) -> list[tuple[str, str]]:
    bench.root.mkdir(parents=True, exist_ok=True)
    reply = over_network(bench, bench.root, url, ["ls-remote", option, "--", url, *patterns])
    listing = succeeded(bench, reply, "repository_unavailable", f"{url} cannot be read")
    return [line.partition("\t")[::2] for line in listing.splitlines()]
