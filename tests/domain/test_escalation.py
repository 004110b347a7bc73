import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.domain.escalation import rule


def play(rounds, tiers=(1, 2, 3), max_attempts=20):
    """The tier after each round of one-letter signatures, or the reason for stopping."""
    tier, seen, course = 1, [], []
    for letters in rounds.split():
        seen.append(frozenset(letters))
        ruling = rule(seen, tier=tier, tiers=tiers, attempts=len(seen), max_attempts=max_attempts)
        if ruling.tier is None:
            return [*course, ruling.verdict]
        course.append(tier := ruling.tier)
    return course


@pytest.mark.parametrize(
    ("rounds", "course"),
    [
        ("a b c d e f g", [1] * 7),
        ("abcdefg abcdef abcde abcd abc ab a", [1] * 7),
        ("a a a a", [1, 2, 3, "forever_loop"]),
        ("a b a", [1, 1, 2]),
        ("a b a b a", [1, 1, 2, 3, "forever_loop"]),
        ("a a b", [1, 2, 2]),
        ("ab ac ad ae af", [1, 1, 1, 1, "strike_ceiling"]),
    ],
)
def test_the_course_follows_what_failed(rounds, course):
    assert play(rounds) == course


def test_a_tier_without_a_provider_is_skipped():
    assert play("a a a", tiers=(1, 3)) == [1, 3, "forever_loop"]
    assert play("a a", tiers=(1,)) == [1, "forever_loop"]


def test_progress_still_meets_the_ceiling():
    assert play("a b c d", max_attempts=3) == [1, 1, "attempt_ceiling"]


@given(st.lists(st.text("abcd", min_size=1, max_size=4), min_size=20, max_size=20))
def test_every_course_ends_and_never_descends(rounds):
    *tiers, end = play(" ".join(rounds))
    assert isinstance(end, str) and tiers == sorted(tiers)
