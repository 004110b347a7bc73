"""Trades the token for a session cookie."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from fleet.engine.logging import log
from fleet.web.access import SESSION_S
from fleet.web.guard import cookie_name
from fleet.web.replies import login_page

router = APIRouter(include_in_schema=False)
_OWN_PAGE = re.compile(r"(/|(/[\w.-]+)+)(\?[!-~]*)?", re.ASCII)


@router.get("/login")
def login_form() -> Response:
    return login_page(200, "/")


@router.post("/login")
def log_in(
    request: Request,
    token: Annotated[str, Form()] = "",
    destination: Annotated[str, Form()] = "/",
) -> Response:
    access = request.app.state.access
    if not access.is_token(token):
        log.warning("login_refused", client=request.client and request.client.host)
        return login_page(401, destination, "That is not the token.")
    response = RedirectResponse(destination if _OWN_PAGE.fullmatch(destination) else "/", 303)
    response.set_cookie(
        cookie_name(request),
        access.new_session(),
        max_age=SESSION_S,
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/logout")
def log_out(request: Request) -> Response:
    request.app.state.access.end_session(request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request))
    return response
