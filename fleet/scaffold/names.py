"""Turns a document's names into labels for people and identifiers for Python and SQL."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable

from pydantic import BaseModel

_IN_TEMPLATES = """
    APIRouter Annotated Any Body BooleanText ConfigDict Depends Field Int32 Int64 Literal MISSING
    Model NonBlank Number NumberText Query Request Response Stored Table
    api_description app body bool briefly checker client conforms db dict errors float found health
    int isinstance l len lifespan list max now quote record refuse_null request response router
    secrets separated_by set shown stored str tables transaction uuid values
    web_page window without_null
"""
RESERVED = frozenset(
    [*keyword.kwlist, *_IN_TEMPLATES.split(), *(name for name in dir(builtins) if name[0] < "a")]
)
_IN_MODELS = frozenset(
    [*keyword.kwlist, *dir(BaseModel), *("bool", "dict", "float", "int", "list", "str", "l")]
) | {"conforms", "of", "checker", "model_validator"}
_IRREGULAR = {"people": "person", "children": "child", "movies": "movie", "cookies": "cookie"}


def words(name: str) -> str:
    """`dueDate`, `due_date` and `due-date` are all `due date`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.sub(r"[_$@.-]", " ", spaced).split()).lower() or name


def plain(name: str) -> str:
    """What two spellings of one name have in common."""
    return words(name).replace(" ", "")


def label(name: str) -> str:
    text = words(name)
    return text[:1].upper() + text[1:]


def singular(plural: str) -> str:
    if plural in _IRREGULAR:
        return _IRREGULAR[plural]
    for ending, replacement in (
        (r"(ss|us|is|news|series|species)$", r"\1"),
        (r"(ss|x|ch|sh|stat?us|bus|alias)es$", r"\1"),
        (r"(?<=\w\w)ies$", "y"),
        (r"(?<=[eao]l)ves$", "f"),
        (r"(?<=\w)s$", ""),
    ):
        if re.search(ending, plural):
            return re.sub(ending, replacement, plural)
    return plural


def snake(name: str, fallback: str = "field") -> str:
    letters = unicodedata.normalize("NFKD", words(name)).encode("ascii", "ignore").decode()
    text = "_".join(re.findall(r"[a-z0-9]+", letters.lower()))[:60]
    return text if text[:1].isalpha() else f"{fallback}_{text}".rstrip("_")


def pascal(name: str) -> str:
    return snake(name, "model").title().replace("_", "")


class Names:
    """Hands out identifiers, each only once."""

    def __init__(self, reserved: Iterable[str] = RESERVED) -> None:
        self._reserved = frozenset(reserved)
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        name, number = f"{wanted}_" if wanted in self._reserved else wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}{number}"
        self._taken.add(name)
        return name


def attributes(properties: Iterable[str]) -> dict[str, str]:
    """The attribute of a pydantic model for each property name."""
    names = Names(_IN_MODELS)
    return {name: names.claim(snake(name)) for name in properties}
