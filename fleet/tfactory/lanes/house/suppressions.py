"""Comments that switch a tool off. One that names its rule on its line is only reported."""

import io
import re
import tokenize
from collections import Counter
from collections.abc import Collection

from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.git.checkout import Checkout
from fleet.git.history import FileChange

_SCRIPTS = re.compile(r".*\.([cm]?[jt]sx?|vue|svelte)")
_NOQA = r"(?i:#\s*(ruff|flake8)\s*[:=]\s*(noqa|disable|file-ignore)|#\s*noqa(?!:\s*[a-z]+\d))"
_TYPE_IGNORE = r"#\s*type:\s*ignore(?!\s*\[)"
_FMT_OFF = r"#\s*(fmt:\s*off|yapf:\s*disable)"
_ISORT_OFF = r"#\s*(ruff:\s*)?isort:\s*(skip_file|off)"
_BLANKET = {
    "ruff": f"{_NOQA}|{_FMT_OFF}|{_ISORT_OFF}",
    "flake8": _NOQA,
    "pylint": r"#\s*pylint:\s*(skip-file|disable[\w-]*\s*=\s*([\w-]+\s*,\s*)*(all|[CRWEF])\b)",
    "black": _FMT_OFF,
    "isort": _ISORT_OFF,
    "mypy": rf"{_TYPE_IGNORE}|#\s*mypy:\s*(ignore|disable|allow|no-|.*=\s*[Ff]alse)",
    "pyright": rf"{_TYPE_IGNORE}|#\s*pyright:\s*(ignore(?!\s*\[)|basic|.*=\s*(false|none))",
    "eslint": r"/\*\s*eslint(-disable)?(\s|\*|$)|/[/*]\s*eslint-disable(-next)?-line\s*(\*/|--|$)",
    "biome": r"/[/*]\s*biome-ignore-(all|start)",
    "prettier": r"/[/*]+\s*(prettier-ignore-start|@no(format|prettier))",
    "tsc": r"/[/*]+\s*@ts-(nocheck|ignore)",
}
_TARGETED = re.compile(
    r"#\s*(noqa:|(type|pyright|ruff):\s*ignore\s*\[|pylint:\s*disable|fmt:\s*skip|isort:\s*skip)"
    r"|/[/*]\s*(eslint-disable|@ts-expect-error|prettier-ignore|biome-ignore)"
)
_BARE_BLOCK = re.compile(r"/\*\s+(?=eslint)")


def judge_suppressions(
    checkout: Checkout, base: str, tools: Collection[str]
) -> tuple[list[Finding], list[str]]:
    """Findings for the blanket comments that the change adds, and notes for the targeted ones."""
    findings, notes = [], []
    for change in checkout.changes(base):
        before, after = _comments(checkout, base, change)
        for tool in tools:
            added = _matches(_BLANKET[tool], after) - _matches(_BLANKET[tool], before)
            if added:
                findings.append(
                    Finding(
                        lane=Lane.STATIC,
                        code="blanket_suppression",
                        subject=f"{tool}:{change.path}",
                        expected=f"code that satisfies {tool}, or one rule waived on one line",
                        observed=f"{change.path} adds {', '.join(f'`{text}`' for text in added)}",
                    )
                )
        targeted = _matches(_TARGETED.pattern, after) - _matches(_TARGETED.pattern, before)
        if count := targeted.total():
            notes.append(f"{change.path} adds comments that suppress a rule: {count}")
    return findings, notes


def _matches(pattern: str, comments: list[str]) -> Counter[str]:
    found = (re.search(pattern, comment) for comment in comments)
    return Counter(match[0].strip()[:80] for match in found if match)


def _comments(checkout: Checkout, base: str, change: FileChange) -> tuple[list[str], list[str]]:
    is_python = change.path.endswith((".py", ".pyi"))
    if change.status == "D" or not (is_python or _SCRIPTS.fullmatch(change.path)):
        return [], []
    read = _python_comments if is_python else _script_lines
    before = checkout.read(change.old_path or change.path, base)
    return read(before or ""), read(checkout.read(change.path) or "")


def _script_lines(text: str) -> list[str]:
    return _BARE_BLOCK.sub("/* ", text).splitlines()


def _python_comments(text: str) -> list[str]:
    try:
        tokens = tokenize.generate_tokens(io.StringIO(text.removeprefix("\ufeff")).readline)
        return [token.string for token in tokens if token.type == tokenize.COMMENT]
    except (tokenize.TokenError, SyntaxError):
        return text.splitlines()
