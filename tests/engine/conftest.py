import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.line import Line


@pytest.fixture
def make_line(tmp_path, database_url):
    lines = []

    def make(**settings):
        lines.append(Line(tmp_path / "home", database_url=database_url, **settings))
        return lines[-1]

    yield make
    for line in lines:
        line.ledger.close()


@pytest.fixture
def line(make_line):
    return make_line()


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.status = [], 200
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
