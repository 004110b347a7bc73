"""The board, and the list of waves."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from fleet.ledger import search
from fleet.web.board import Filters, board_of
from fleet.web.replies import ServedFleet, page

WAVES_SHOWN = 25

router = APIRouter(include_in_schema=False)


@router.get("/")
def board(request: Request, fleet: ServedFleet, filters: Annotated[Filters, Query()]) -> Response:
    return page(request, "board.html", board=board_of(fleet, filters))


@router.get("/waves")
def waves(
    request: Request, fleet: ServedFleet, after: Annotated[str, Query(pattern=r"^[\w-]*$")] = ""
) -> Response:
    with fleet.ledger.read() as db:
        found = search.newest_waves(db, WAVES_SHOWN + 1, after)
    older = found[WAVES_SHOWN - 1].id if found[WAVES_SHOWN:] else None
    return page(request, "waves.html", waves=found[:WAVES_SHOWN], after=after, older=older)
