"""Protected paths, such as CI workflows, and whether commits may leave for the user's remote."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from fleet.domain.environment import PROJECT_FILE
from fleet.domain.evidence import Finding
from fleet.git.change.model import Change, Policy, refusal
from fleet.git.change.secrets import secrets


def protected_paths(change: Change) -> Iterator[Finding]:
    paths = (path for edit in change.edits for path in (edit.old_path, edit.path))
    return refuse_protected(paths, change.policy)


def refuse_protected(paths: Iterable[str], policy: Policy) -> Iterator[Finding]:
    """A pattern that names a folder covers what is in it, and a link put in the folder's place."""
    protected = (PROJECT_FILE, *policy.gates.protected_paths)
    patterns = [each.lower().removeprefix("./").strip("/") for each in protected]
    for path in dict.fromkeys(paths):
        name = path.lower()
        for pattern in patterns:
            covers = fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*")
            if covers or pattern.startswith(f"{name}/"):
                expected = "protected paths stay as they are on the base"
                yield refusal("protected_path", path, expected, f"{path} was changed")
                break


def push_refusals(change: Change, published: Sequence[str] = ()) -> list[Finding]:
    """Empty if every commit from the base to the head is free of secrets and protected paths.

    The base must be an ancestor of the head. `published` are commits that the remote has already,
    such as a reviewer's: what they hold is not judged again.
    """
    history, known = change.checkout.history, [change.base, *published]
    paths = [file.path for file in history.changes_by_commit(change.head, known)]
    # A merge that keeps one parent's old version of a file shows no change of its own.
    head = history.listing(change.head)
    paths += [
        path
        for edit in change.edits
        for path in (edit.old_path, edit.path)
        if all(history.listing(commit).get(path) != head.get(path) for commit in known)
    ]
    return [*refuse_protected(paths, change.policy), *secrets(change, published)]
