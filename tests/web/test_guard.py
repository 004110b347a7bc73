import re
import time

import pytest

from fleet.domain.failure import BadInput
from fleet.ledger.database import Ledger
from fleet.settings import Settings
from fleet.web import access
from fleet.web.application import ROUTERS
from fleet.web.guard import MAX_BODY_BYTES
from tests.web.served import HTML, TOKEN

METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")


def test_only_health_and_the_login_answer_without_the_token(web):
    web.submit("hidden")
    routes = [route.path for router in ROUTERS for route in router.routes]
    paths = {re.sub(r"\{.*?\}", "hidden", path.replace("{number}", "1")) for path in routes}
    paths |= {"/openapi.json", "/docs", "/static/live.js", "/nothing", "/healthz/", "/login/x"}
    for path in paths - {"/healthz", "/login"}:
        for method in METHODS:
            for headers in (HTML, {"Authorization": "Bearer wrong"}):
                response = web.stranger.request(method, path, headers=headers)
                assert response.status_code == 401, (method, path)
    assert web.stranger.get("/login").status_code == 200
    assert "hidden" not in web.stranger.get("/healthz").text
    assert web.stranger.get("/", params={"token": TOKEN}).status_code == 401
    assert web.api.get("/nothing").status_code == 404


def test_login_gives_a_session_that_is_not_the_token(web):
    assert web.stranger.post("/login", data={"token": "wröng"}).status_code == 401
    response = web.stranger.post("/login", data={"token": f"{TOKEN}\n", "destination": "/report"})
    cookie = response.headers["set-cookie"].lower()
    assert response.headers["location"] == "/report"
    assert "httponly" in cookie and "samesite=strict" in cookie and TOKEN not in cookie
    assert web.stranger.get("/").status_code == 200
    web.stranger.post("/logout", headers={"Origin": web.url})
    assert web.stranger.get("/").status_code == 401


@pytest.mark.parametrize("destination", ["//other.test", "https://other.test", "/\\other.test"])
def test_login_leads_to_no_other_site(web, destination):
    response = web.stranger.post("/login", data={"token": TOKEN, "destination": destination})
    assert response.headers["location"] == "/"


def test_a_session_ends_with_its_time_or_its_token(monkeypatch, tmp_path):
    ledger = Ledger(f"sqlite:///{tmp_path / 'ledger.db'}")
    mine = access.Access("one", ledger)
    session = mine.new_session()
    assert mine.is_session(session)
    assert not access.Access("two", ledger).is_session(session)
    assert not mine.is_session(f"9{session}")
    ended = mine.new_session()
    mine.end_session(ended)
    assert mine.is_session(session) and not access.Access("one", ledger).is_session(ended)
    later = time.time() + access.SESSION_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not mine.is_session(session)


def test_a_generated_token_is_kept_and_private(tmp_path):
    token = access.token_of(Settings(home=tmp_path, token=""))
    assert len(token) == 64 and token == access.token_of(Settings(home=tmp_path))
    assert (tmp_path / "token").stat().st_mode & 0o077 == 0
    with pytest.raises(BadInput, match="ASCII"):
        access.token_of(Settings(home=tmp_path, token="two wörds"))


def test_a_cookie_steers_only_from_the_cockpits_own_pages(web):
    web.submit("a")
    browser, form = web.logged_in(), {"event": "cancel"}
    for headers in (
        {},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": web.url, "Sec-Fetch-Site": "same-site"},
    ):
        assert browser.post(web.address("a"), data=form, headers=headers).status_code == 403
        assert browser.post("/v1/tasks/a/events", json=form, headers=headers).status_code == 403
    assert web["a"].state == "queued"
    assert browser.post(web.address("a"), data=form, headers={"Origin": web.url}).status_code == 303
    assert web["a"].state == "cancelled"


def test_a_host_name_that_is_not_listed_is_refused(web):
    served = {"other.test": 421, "localhost.other.test": 421, "Fleet.test:80": 200, "[::1]:1": 200}
    assert {host: web.api.get("/", headers={"Host": host}).status_code for host in served} == served


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(web):
    markdown, size = {"Content-Type": "text/markdown"}, MAX_BODY_BYTES + 1
    for body in (b"x" * size, iter([b"x" * (size // 2 + 1)] * 2)):
        assert web.api.post("/v1/tasks", content=body, headers=markdown).status_code == 413
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    chunks = iter([b"token=", b"x" * 20_000])
    assert web.stranger.post("/login", content=chunks, headers=form).status_code == 413
    assert web.fleet.status().items == ()


def test_every_response_forbids_foreign_and_inline_scripts(web):
    for response in (web.api.get("/"), web.api.get("/nothing"), web.stranger.get("/")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"
