"""The items of one Markdown list, as sentences that each stand alone."""

import re
from collections.abc import Iterator, Sequence

from fleet.intake.labels import is_withdrawal

MARKER = re.compile(r"^\s*([-*+]|\d+[.)])(\s+|$)(\[(?P<box>[ xX~-]?)\](\s+|$))?")
_STRUCK = re.compile(
    r"(?P<code>`[^`\n]*`)|(~~(?=\S).{1,2000}?~~|<(?P<tag>del|s|strike)>[^<]{0,2000}</(?P=tag)>) ?",
    re.DOTALL | re.IGNORECASE,
)
_STEP = re.compile(r"[*_]*(given|when|then|and|but)\b", re.IGNORECASE)
_SCENARIO = re.compile(r"(?P<given>g[ga]{0,50})(?P<first>(w[wa]{0,50})?t[ta]*)|wa{0,50}t[ta]*")


def bullet_text(lines: Sequence[str]) -> str:
    """A wrapped item becomes one line. Nested items and code keep their own lines."""
    first, rest = MARKER.sub("", lines[0]).strip(), lines[1:]
    if any(MARKER.match(line) or line.lstrip().startswith(("```", "~~~")) for line in rest):
        return "\n".join([first, *(line.rstrip() for line in rest)]).strip()
    return " ".join(filter(None, [first, *map(str.strip, rest)]))


def is_withdrawn(lines: Sequence[str]) -> bool:
    """Struck out with nothing in its place, or a task that is marked as cancelled."""
    marker = MARKER.match(lines[0])
    if marker and marker["box"] in ("~", "-"):
        return True
    own = bullet_text(lines).partition("\n")[0].strip("*_")
    if re.fullmatch(r"~[^~\s][^~]*(?<!\s)~\.?", own):  # GitHub strikes with one tilde too.
        return True
    left = without_struck(own).strip("*_ ")
    if left == own or own.startswith(left[:1] or "\0"):
        return False
    return (not left[:1].isalnum() and not left.startswith(("`", "→", "->"))) or is_withdrawal(left)


def without_struck(text: str) -> str:
    """Less the words that are struck out, and any nested item of which nothing else is left."""
    if "```" in text or "~~~" in text:
        return text
    kept = _STRUCK.sub(lambda found: found["code"] or "", text)
    return "\n".join(line for line in kept.split("\n") if MARKER.sub("", line).strip() or not line)


def joined_scenarios(bullets: Sequence[str]) -> Iterator[str]:
    """Given, When and Then make one criterion. A further When and Then keep that Given."""
    steps, done = "".join(map(_step, bullets)), 0
    given: Sequence[str] = ()
    for scenario in _SCENARIO.finditer(steps):
        yield from bullets[done : scenario.start()]
        inherited = given if scenario.start() == done and not scenario["given"] else ()
        given = bullets[slice(*scenario.span("given"))] if scenario["given"] else inherited
        done = scenario.end()
        yield ", ".join(
            step.rstrip(",.") for step in (*inherited, *bullets[scenario.start() : done])
        )
    yield from bullets[done:]


def _step(bullet: str) -> str:
    """The keyword's first letter, or `-` for a bullet that is a whole sentence."""
    keyword = _STEP.match(bullet)
    letter = keyword[1][0].lower().replace("b", "a") if keyword else "-"
    is_whole = letter in "gw" and re.search(r"\bthen\b", bullet, re.IGNORECASE)
    return "-" if is_whole else letter
