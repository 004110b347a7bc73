"""Pages and refusals as HTTP responses. A browser gets a page, and a program gets JSON."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Depends
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from fleet.client.fleet import Fleet
from fleet.web.rendering import render


class Fault(BaseModel):
    reason: str
    detail: str


class Refusal(BaseModel):
    error: Fault


async def _served_fleet(request: Request) -> Fleet:
    fleet: Fleet = request.app.state.fleet
    return fleet


ServedFleet = Annotated[Fleet, Depends(_served_fleet)]


def wants_page(request: Request) -> bool:
    is_api = request.scope["path"].startswith("/v1/")
    return not is_api and "text/html" in request.headers.get("accept", "")


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    around = {"flower_url": request.app.state.flower_url, "path": request.scope["path"]}
    return HTMLResponse(render(template, **around | values), status)


def login_page(status: int, destination: str, complaint: str = "") -> Response:
    text = render("login.html", destination=destination, complaint=complaint)
    return HTMLResponse(text, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


def refusal(
    request: Request,
    status: int,
    reason: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
) -> Response:
    if wants_page(request):
        return HTMLResponse(render("refusal.html", reason=reason, detail=detail), status, headers)
    body = Refusal(error=Fault(reason=reason, detail=detail))
    return JSONResponse(body.model_dump(), status, headers)
