"""The items of one Markdown list, as sentences that each stand alone."""

import re
from collections.abc import Iterator, Sequence

from fleet.intake.labels import is_withdrawal

MARKER = re.compile(r"^\s*([-*+]|\d+[.)])(\s+|$)(\[(?P<box>[ xX~-]?)\](\s+|$))?")
_STRUCK = re.compile(
    r"(?P<code>`[^`\n]*`)|(~~(?=\S).{1,2000}?~~|<(?P<tag>del|s|strike)>[^<]{0,2000}</(?P=tag)>) ?",
    re.DOTALL | re.IGNORECASE,
)
_STEP = re.compile(r"[*_]*(scenario(?=[ \d]*:)|given|when|then|and|but)\b", re.IGNORECASE)
_SCENARIO = re.compile(r"(?P<given>s?g[ga]{0,50}|s)((w[wa]{0,50})?t[ta]*|xa*)|wa{0,50}t[ta]*|xa*")
_LONE_GIVEN = re.compile(r"[*_]*given\b(?!.*(,|\n|\bthen\b))", re.IGNORECASE)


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
    """Less the words that are struck out, and each nested item of which nothing else is left."""
    if "```" in text or "~~~" in text:
        return text
    kept, struck_depth = [], None
    for line in _STRUCK.sub(lambda found: found["code"] or "", text).split("\n"):
        depth = len(line) - len(line.lstrip())
        if struck_depth is not None and depth > struck_depth:
            continue
        struck_depth = depth if MARKER.fullmatch(line) else None
        if MARKER.sub("", line).strip() or not line:
            kept.append(line)
    return "\n".join(kept)


def joined_scenarios(bullets: Sequence[str]) -> Iterator[str]:
    """Given, When and Then make one criterion. A further When and Then keep that Given."""
    steps, done = "".join(map(_step, bullets)), 0
    given: Sequence[str] = ()
    for scenario in _SCENARIO.finditer(steps):
        yield from bullets[done : scenario.start()]
        inherited = given if scenario.start() == done and not scenario["given"] else ()
        given = bullets[slice(*scenario.span("given"))] if scenario["given"] else inherited
        done = scenario.end()
        parts = (*inherited, *bullets[scenario.start() : done])
        yield ", ".join(step.rstrip(",.") for step in parts) if parts[1:] else parts[0]
    yield from bullets[done:]


def doubt_about(criterion: str) -> str | None:
    if _LONE_GIVEN.match(criterion):
        return "no Then follows it"
    if criterion.rstrip(".*_").lower().endswith(("(optional)", "(not required)")):
        return "it may be meant as optional. If so, put that mark first"
    return None


def _step(bullet: str) -> str:
    """The keyword's first letter; `x` for a When with its Then; `-` for any other sentence."""
    keyword = _STEP.match(bullet)
    letter = keyword[1][0].lower().replace("b", "a") if keyword else "-"
    is_whole = letter in "gw" and re.search(r"\bthen\b", bullet, re.IGNORECASE)
    return {"g": "-", "w": "x"}[letter] if is_whole else letter
