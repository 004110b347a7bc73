"""What people do to a bare repository behind the fleet's back."""

import tempfile

from tests.support.repos import git, write_files


def branches(repo):
    return git(repo, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def everything(repo):
    """The content of every object that the repository was ever sent, reachable or not."""
    blobs = git(
        repo, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"
    )
    names = [row.split()[1] for row in blobs.splitlines() if not row.startswith("tree")]
    return "\n".join(git(repo, "cat-file", "-p", name) for name in names)


def fetched(item, path):
    """A file of the item's work, got as a user would: by its `repo` and `branch`."""
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "-q")
        git(folder, "fetch", "-q", item.repo, item.branch)
        assert git(folder, "rev-parse", "FETCH_HEAD") == item.commit
        return git(folder, "show", f"FETCH_HEAD:{path}")


def in_a_clone(repo, *commands, files=None):
    """Run git commands in a clone at main, force-push the result to main, and return it."""
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "clone", "-q", "--template=", "-b", "main", repo, ".")
        write_files(folder, files or {})
        for command in commands:
            git(folder, *command.split())
        git(folder, "push", "-q", "--force", "origin", "HEAD:refs/heads/main")
        return git(folder, "rev-parse", "HEAD")


def squash_merge(repo, branch):
    return in_a_clone(repo, f"merge -q --squash origin/{branch}", "commit -q -m Squashed")


def collect_garbage(repo):
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "-q", "--prune=now")
