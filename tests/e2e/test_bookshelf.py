"""The example with PostgreSQL, a Python API and a Node front end. Only the agent is scripted."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from fleet import Brief
from fleet.domain.report import how_to_start
from fleet.engine.submission import submit
from fleet.testing import ScriptedAgent, Turn
from tests.support.repos import make_repo
from tests.support.stages import Stages

pytestmark = pytest.mark.peer

EXAMPLE = Path(__file__).parents[2] / "examples" / "bookshelf"
BASE = {
    str(path.relative_to(EXAMPLE / "repo")): path.read_text()
    for path in (EXAMPLE / "repo").rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
ROUTE = """

@app.post("/books/{book_id}/read")
def mark_as_read(book_id: int):
    found = query("UPDATE books SET read = true WHERE id = %s RETURNING *", book_id)
    if not found:
        raise HTTPException(404, "There is no such book.")
    return found[0]
"""
API_TESTS = """

def test_a_book_is_unread_until_it_is_marked():
    book = client.post("/books", json={"title": "Emma"}).json()
    assert book["read"] is False
    assert client.post(f"/books/{book['id']}/read").json() == book | {"read": True}


def test_an_unknown_book_cannot_be_marked():
    assert client.post("/books/0/read").status_code == 404
"""
BUTTON = """const button = (book) => `<form method="post" action="/books/${book.id}/read">
  <button aria-label="Mark ${escape(book.title)} as read">Mark as read</button></form>`;

const row = (book) =>
  `<li><span>${escape(book.title)}</span>${book.read ? "Read" : button(book)}</li>`;"""
TALLY = "<p>${books.filter((book) => book.read).length} of ${books.length} read</p>\n<ul>"
WEB_TEST = """
test("only an unread book has a button, and read ones are counted", () => {
  const html = page([
    { id: 1, title: "A", read: true },
    { id: 2, title: "B", read: false },
    { id: 3, title: "C", read: true },
  ]);
  assert.match(html, /2 of 3 read/);
  assert.deepEqual(html.match(/books\\/\\d\\/read/g), ["books/2/read"]);
});
"""
ROW = "const row = (book) => `<li><span>${escape(book.title)}</span></li>`;"
WORK = {
    "api/migrations/002_read.sql": (
        "ALTER TABLE books ADD COLUMN IF NOT EXISTS read boolean NOT NULL DEFAULT false;\n"
    ),
    "api/shelf.py": BASE["api/shelf.py"].replace("import FastAPI", "import FastAPI, HTTPException")
    + ROUTE,
    "api/tests/test_books.py": BASE["api/tests/test_books.py"] + API_TESTS,
    "web/page.js": BASE["web/page.js"].replace(ROW, BUTTON).replace("<ul>", TALLY),
    "web/test/page.test.js": BASE["web/test/page.test.js"] + WEB_TEST,
}


def test_a_brief_merges_with_a_journey_and_its_start_lines_work(tmp_path):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=WORK)])
    line = Stages(tmp_path / "home", agent, merge="auto")
    repo = make_repo(tmp_path / "bookshelf.git", BASE)
    submit(line.runtime, [Brief.load(EXAMPLE / "brief.md").model_copy(update={"repo": repo})])
    item = line.drive("mark-as-read")
    assert item.state == "merged", item.detail
    assert "Component api (pip): 4 passed, 0 failed, 0 skipped." in item.notes
    assert "Component web (npm): 2 passed, 0 failed, 0 skipped." in item.notes
    assert list((tmp_path / "home/artifacts").rglob("*.png"))

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    lines = how_to_start(item).replace("--port 8000", f"--port {port}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "FLEET_HOME": str(tmp_path / "home")}
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(["sh", "-c", lines], cwd=tmp_path, env=env, **options) as started:
        try:
            assert f"http://127.0.0.1:{port}" in started.stdout.readline()
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
                client.post("/books", data={"title": "Emma"})
                client.post("/books/1/read")
                assert "1 of 1 read" in client.get("/").text
        finally:
            os.killpg(started.pid, signal.SIGINT)
