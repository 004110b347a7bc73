"""The routes that a browser uses. An item's address has its id, which tells revisions apart."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Header, Path, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from fleet.client.formatting import printable
from fleet.domain.failure import Halt
from fleet.domain.item import Item
from fleet.domain.keys import UnknownKey
from fleet.engine.steering import NotNow
from fleet.ledger import documents, history, items
from fleet.web.board import board_of
from fleet.web.bodies import EventName, PostedEvent
from fleet.web.downloads import download
from fleet.web.evidence import exhibits
from fleet.web.item_page import LOG_CHARS, dossier_of
from fleet.web.replies import ServedFleet, page

router = APIRouter(include_in_schema=False)


def _addressed(fleet: ServedFleet, key: str, number: Annotated[int, Path(ge=0, lt=2**31)]) -> Item:
    with fleet.ledger.read() as db:
        item = items.find(db, number)
    if item is None or item.key != key:
        raise UnknownKey(f"No item has the key {key} and the id {number}.")
    return item


Addressed = Annotated[Item, Depends(_addressed)]


@router.get("/")
def board(request: Request, fleet: ServedFleet) -> Response:
    return page(request, "board.html", board=board_of(fleet))


@router.get("/items/{key}")
def newest_revision(fleet: ServedFleet, key: str, repo: str = "") -> Response:
    return _to_page_of(fleet.find(f"{repo}#{key}" if repo else key))


@router.get("/items/{key}/{number}")
def item_page(request: Request, fleet: ServedFleet, item: Addressed) -> Response:
    return page(request, "item.html", item_page=dossier_of(fleet, item))


@router.post("/items/{key}/{number}")
def steer(
    fleet: ServedFleet,
    item: Addressed,
    event: Annotated[EventName, Form()],
    text: Annotated[str, Form()] = "",
    commit: Annotated[str, Form()] = "",
) -> Response:
    """`commit` is the one that the person was looking at."""
    if not item.latest or (event == "approve" and commit != item.commit):
        raise NotNow(f"{item.key} has changed since this page was shown. Look at it again.")
    PostedEvent(event=event, text=text).apply(fleet, f"{item.repo}#{item.key}")
    return _to_page_of(item)


@router.get("/items/{key}/{number}/log")
def log(
    fleet: ServedFleet, item: Addressed, after: Annotated[int, Query(ge=0, lt=2**63)] = 0
) -> Response:
    with fleet.ledger.read() as db:
        text, cursor = history.log_tail(db, item.id, after, LOG_CHARS)
    return JSONResponse({"text": printable(text), "cursor": cursor})


@router.get("/items/{key}/{number}/diff")
def diff(request: Request, fleet: ServedFleet, item: Addressed) -> Response:
    found, complaint = None, "Nothing is committed yet."
    if item.commit and item.base_commit:
        try:
            found = request.app.state.diffs.of(fleet.ledger, item)
        except Halt as halt:
            complaint = halt.detail
    return page(request, "diff.html", item=item, diff=found, complaint=complaint)


@router.get("/items/{key}/{number}/artifacts/{name:path}")
def artifact(
    fleet: ServedFleet, item: Addressed, name: str, range: Annotated[str, Header()] = ""
) -> Response:
    """Only what the item's last verdict lists."""
    with fleet.ledger.read() as db:
        verdict = documents.last_verdict(db, item.id)
    for exhibit in exhibits(item.artifact_prefix, verdict.artifacts if verdict else ()):
        if exhibit.name == name:
            return download(fleet.settings, exhibit, range)
    raise UnknownKey(f"{item.key} has no such artifact.")


def _to_page_of(item: Item) -> Response:
    return RedirectResponse(f"/items/{item.key}/{item.id}", 303)
