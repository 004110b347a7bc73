"""A Python package index on loopback, with one package: `greeting`, which prints "hello"."""

import contextlib
import functools
import tempfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WHEEL = {
    "greeting.py": "print('hello')\n",
    "greeting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
    "greeting-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeting-1.dist-info/RECORD": "",
}


@contextlib.contextmanager
def greeting_index():
    """Yields the index's URL. A folder's listing is a valid page of the simple API."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "greeting").mkdir()
        with zipfile.ZipFile(Path(folder, "greeting/greeting-1-py3-none-any.whl"), "w") as wheel:
            for name, text in WHEEL.items():
                wheel.writestr(name, text)
        handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/"
            server.shutdown()
