"""Lengths of time as people type them."""

import re

from fleet.domain.failure import BadInput

_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 7 * 86400),
}
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d+)?) ?({'|'.join(_UNITS)})s?(?![a-z]) ?", re.ASCII)


def seconds_in(duration: str) -> float:
    typed = duration.strip().lower()
    seconds = sum(float(count) * _UNITS[unit] for count, unit in _PART.findall(typed))
    if _PART.sub("", typed) or re.search(r"\dms", typed) or not seconds:
        raise BadInput(f"{duration[:40]!r} is not a length of time such as 90m, 12h or 2d.")
    return seconds
