"""Decides whether repairs are progressing or looping, by comparing what failed each time."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal

from fleet.domain.document import Document, Stored

MAX_STRIKES = 5


class Rejections(Stored, stored_as="Rejections"):
    """The findings' full signatures in each rejection so far, oldest first."""

    rounds: tuple[frozenset[str], ...] = ()


class Ruling(Document):
    verdict: Literal["normal_progress", "forever_loop", "strike_ceiling", "attempt_ceiling"]
    tier: int | None
    """The tier that repairs next, or None when a person must."""


def rule(
    rounds: Sequence[frozenset[str]],
    *,
    tier: int,
    tiers: Collection[int],
    attempts: int,
    max_attempts: int,
) -> Ruling:
    """Decide what follows the latest rejection, the last of `rounds`.

    `tiers` are the tiers that have a fixer.
    """
    # Strikes ignore what was observed, so output that never repeats cannot keep an item going.
    failing = [frozenset(re.sub(r"#[0-9a-f]{8}\Z", "", each) for each in seen) for seen in rounds]
    looping = rounds[-1] in rounds[:-1]
    stronger = min((candidate for candidate in tiers if candidate > tier), default=None)
    if looping and stronger is None:
        return Ruling(verdict="forever_loop", tier=None)
    if attempts >= max_attempts:
        return Ruling(verdict="attempt_ceiling", tier=None)
    strikes = _strikes(failing)
    if not _shrank(failing) and any(strikes[each] >= MAX_STRIKES for each in failing[-1]):
        return Ruling(verdict="strike_ceiling", tier=None)
    if looping:
        return Ruling(verdict="forever_loop", tier=stronger)
    return Ruling(verdict="normal_progress", tier=tier)


def _shrank(rounds: Sequence[frozenset[str]]) -> bool:
    return len(rounds) > 1 and rounds[-1] < rounds[-2] and rounds[-1] not in rounds[:-1]


def _strikes(rounds: Sequence[frozenset[str]]) -> Counter[str]:
    """How many rejections count against each signature.

    A round that fixed some failures and added none is not counted.
    """
    strikes: Counter[str] = Counter()
    for before, now in pairwise([frozenset[str](), *rounds]):
        if not now < before:
            strikes.update(now)
    return strikes
