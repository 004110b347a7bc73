"""Finds an element by role and name, or by label, and operates it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

from playwright.async_api import Locator, Page

from fleet.domain.journey import Step

_CLICKED = ("button", "link", "checkbox", "radio", "tab", "menuitem", "option", "switch")
_FILLED = ("textbox", "searchbox", "combobox", "spinbutton", "checkbox", "switch", "radiogroup")
_FIELDS = "input, textarea, select, fieldset, [contenteditable], " + ", ".join(
    f"[role={role}]" for role in _FILLED
)
_OFF = ("", "false", "no", "off", "0", "unchecked")


def by_role(page: Page | Locator, role: str, name: str | re.Pattern[str] | None = None) -> Locator:
    return page.get_by_role(cast(Any, role.strip().lower()), name=name or None)


async def find(page: Page, step: Step, mentions: Sequence[str]) -> Locator | None:
    """The element to use.

    Of several matches, prefer one in an open dialog, then one beside the text last typed or
    expected, then the first.
    """
    for candidates in _candidates(page, step):
        visible = candidates.filter(visible=True)
        hints = list(mentions) if step.action == "click" else []
        index = await visible.evaluate_all("(all, hints) => __fleet.pick(all, hints)", hints)
        if index >= 0:
            return visible.nth(index)
    return None


def _candidates(page: Page, step: Step) -> Iterator[Locator]:
    """Whole names come before parts of names. Letter case does not matter."""
    words = r"\s+".join(re.sub(r"([^\w])", _escaped, word) for word in step.target.split())
    whole = re.compile(rf"^\s*{words}[\s:*]*$", re.IGNORECASE)
    for name in (whole, step.target):
        if step.role:
            yield by_role(page, step.role, name)
        elif step.action == "fill":
            yield page.get_by_label(name).and_(page.locator(_FIELDS))
            yield from (by_role(page, role, name) for role in _FILLED)
            yield by_role(page, "group", name).filter(has=by_role(page, "radio"))
        else:
            yield from (by_role(page, role, name) for role in _CLICKED)
            yield page.locator("summary", has_text=name)
    if step.action == "click" and not step.role:
        yield page.get_by_label(whole)


def _escaped(match: re.Match[str]) -> str:
    """In a form that means the same to JavaScript and to Playwright's selector parser."""
    return f"\\x{ord(match[0]):02x}" if match[0].isascii() else match[0]


async def fill(field: Locator, value: str) -> bool:
    """Types, selects or ticks. False if the field does not offer `value`."""
    kind = await field.evaluate("e => e.getAttribute('role') || e.type || e.localName")
    wanted = value.strip().lower()
    if await field.evaluate("e => e.localName === 'select'"):
        options = await field.evaluate("e => [...e.options].map(o => [o.label, o.value])")
        spellings = [[spelling.strip().lower() for spelling in option] for option in options]
        offered = [i for side in (0, 1) for i, both in enumerate(spellings) if both[side] == wanted]
        if offered:
            await field.select_option(index=offered[0])
        return bool(offered)
    if kind in ("checkbox", "switch", "radio"):
        if await field.is_checked() == (wanted in _OFF):
            await field.click()
    elif kind in ("radiogroup", "group", "fieldset"):
        exact = field.get_by_role("radio", name=value, exact=True)
        choices = exact if await exact.count() else by_role(field, "radio", value)
        if not await choices.count():
            return False
        await choices.first.click()
    else:
        await field.fill(value)
    return True
