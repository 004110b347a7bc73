"""Which of a pull request's reviews and checks count."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch

from fleet.forge.api import unless_forbidden
from fleet.forge.client import Forge
from fleet.forge.records import Check, Pull, Review

CHANGES_REQUESTED = "changes_requested"

MayWrite = Callable[[str], bool | None]


def standing_requests(reviews: Sequence[Review]) -> list[Review]:
    """The requests for changes after which their author has no approval or dismissed review."""
    standing: list[Review] = []
    for review in reviews:
        if review.verdict == "requests_changes":
            standing.append(review)
        elif review.verdict != "comments":
            standing = [each for each in standing if each.author != review.author]
    return standing


def objections(reviews: Sequence[Review], may_write: MayWrite) -> list[Review]:
    """What stops a merge. A request counts unless the forge says that its author cannot write."""
    return [each for each in standing_requests(reviews) if may_write(each.author) is not False]


def approvals(reviews: Sequence[Review], commit: str, may_write: MayWrite) -> list[Review]:
    """Writers' approvals of this very commit that are still their last word."""
    last = {review.author: review for review in reviews if review.verdict != "comments"}
    return [
        review
        for review in last.values()
        if (review.verdict, review.commit) == ("approves", commit) and may_write(review.author)
    ]


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    return any(name == each or fnmatch(name.lower(), each.lower()) for each in patterns)


def red_checks(forge: Forge, pull: Pull, commit: str, ignored: Sequence[str]) -> list[Check]:
    """For work that a person will judge anyway, so checks that cannot be read are no obstacle."""
    checks = unless_forbidden(lambda: forge.checks(pull, commit)) or ()
    return [
        each for each in checks if each.state == "failed" and not is_ignored(each.name, ignored)
    ]
