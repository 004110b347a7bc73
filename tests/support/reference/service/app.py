"""A task service on the standard library alone."""

import json
import os
import re
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

PAGE = Path(__file__).with_name("index.html")
PRIORITIES = ("low", "normal", "high")
DEFAULTS = {"notes": "", "priority": "normal", "done": False}
RULES = {
    "title": lambda value: isinstance(value, str) and value.strip() and len(value) <= 200,
    "notes": lambda value: isinstance(value, str),
    "priority": lambda value: value in PRIORITIES,
    "done": lambda value: isinstance(value, bool),
}


class Refused(Exception):
    """Its arguments are a status and a message."""


class Tasks:
    def __init__(self, path):
        self.lock = threading.Lock()
        self.db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        self.db.execute("pragma synchronous = off")
        self.db.execute(
            "create table if not exists tasks"
            " (id integer primary key autoincrement, fields text, deleted integer default 0)"
        )

    def all(self):
        rows = self.db.execute("select id, fields from tasks where not deleted order by id")
        return [shown(*row) for row in rows]

    def get(self, task_id):
        query = "select id, fields from tasks where id = ? and not deleted"
        row = self.db.execute(query, [task_id]).fetchone()
        if row is None:
            raise Refused(404, "no such task")
        return shown(*row)

    def add(self, fields):
        if "title" not in fields:
            raise Refused(400, "title is required")
        stored = json.dumps(DEFAULTS | fields)
        return self.get(
            self.db.execute("insert into tasks (fields) values (?)", [stored]).lastrowid
        )

    def change(self, task_id, fields):
        task = self.get(task_id) | fields
        self.db.execute("update tasks set fields = ? where id = ?", [json.dumps(task), task_id])
        return task

    def remove(self, task_id):
        self.get(task_id)
        self.db.execute("update tasks set deleted = 1 where id = ?", [task_id])


def shown(task_id, stored):
    return json.loads(stored) | {"id": task_id}


def parsed(content):
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "the body must be a JSON object")
    fields = {name: body[name] for name in RULES if name in body}
    for name, value in fields.items():
        if not RULES[name](value):
            raise Refused(400, f"{name} is not valid")
    return fields


def route(tasks, method, path, content):
    member = re.fullmatch(r"/tasks/([0-9]{1,18})", path)
    if (method, path) == ("GET", "/health"):
        return 200, {"status": "ok"}
    if (method, path) == ("GET", "/tasks"):
        return 200, tasks.all()
    if (method, path) == ("POST", "/tasks"):
        return 201, tasks.add(parsed(content))
    if member and method == "GET":
        return 200, tasks.get(int(member[1]))
    if member and method == "PATCH":
        return 200, tasks.change(int(member[1]), parsed(content))
    if member and method == "DELETE":
        return 204, tasks.remove(int(member[1]))
    raise Refused(404, "no such path")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = urlsplit(self.path).path
        content = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if (self.command, path) == ("GET", "/"):
            return self.reply(200, "text/html; charset=utf-8", PAGE.read_bytes())
        try:
            with self.server.tasks.lock:
                status, body = route(self.server.tasks, self.command, path, content)
        except Refused as refusal:
            status, body = refusal.args[0], {"error": refusal.args[1]}
        encoded = b"" if status == 204 else json.dumps(body).encode()
        return self.reply(status, "application/json", encoded)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def reply(self, status, media_type, content):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_request(self, code="-", size="-"):
        """Only errors are logged."""


def make_server(host, port, database):
    server = ThreadingHTTPServer((host, port), Handler)
    server.tasks = Tasks(database)
    return server


if __name__ == "__main__":
    address = os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000"))
    make_server(*address, "tasks.db").serve_forever()
