"""A real Backstage backend, from the packages that scripts/peers/backstage.sh installs."""

import contextlib
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.repos import write_files

TOKEN = "peer-test-token"
TECHDOCS_ONLY_TOKEN = "peer-test-token-for-techdocs"

_PROGRAM = """
const backend = require('@backstage/backend-defaults').createBackend();
backend.add(require('@backstage/plugin-catalog-backend'));
backend.add(require('@backstage/plugin-catalog-backend-module-scaffolder-entity-model'));
backend.add(require('@backstage/plugin-mcp-actions-backend'));
backend.add(require('@backstage/plugin-techdocs-backend'));
backend.start();
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _peer():
    peer = Path(os.environ.get("FLEET_PEERS", ".peers"), "backstage").absolute()
    if not (peer / "installed").exists():
        pytest.skip("Backstage is not installed: run scripts/peers/backstage.sh")
    return peer


def _configuration(folder, port):
    restricted = {"accessRestrictions": [{"plugin": "techdocs"}]}
    return {
        "backend": {
            "baseUrl": f"http://127.0.0.1:{port}",
            "listen": {"host": "127.0.0.1", "port": port},
            "database": {"client": "better-sqlite3", "connection": ":memory:"},
            "actions": {"pluginSources": ["catalog"]},
            "auth": {
                "externalAccess": [
                    {"type": "static", "options": {"token": token, "subject": "tests"}, **limits}
                    for token, limits in ((TOKEN, {}), (TECHDOCS_ONLY_TOKEN, restricted))
                ]
            },
        },
        "catalog": {
            "rules": [{"allow": ["Component", "Template", "Location"]}],
            "locations": [{"type": "file", "target": str(folder / "all.yaml")}],
        },
        "techdocs": {
            "builder": "local",
            "generator": {"runIn": "local"},
            "publisher": {"type": "local", "local": {"publishDirectory": str(folder / "site")}},
        },
    }


@contextlib.contextmanager
def running_backstage(folder, entities, files):
    """Yields its URL, once all `entities` are in the catalog."""
    peer, port = _peer(), free_port()
    write_files(
        folder,
        files
        | {
            "all.yaml": yaml.safe_dump_all(entities),
            "app-config.yaml": json.dumps(_configuration(folder, port)),
            "package.json": '{"name": "backstage-under-test", "version": "0.0.0"}',
            "index.js": _PROGRAM,
        },
    )
    (folder / "node_modules").symlink_to(peer / "node_modules")
    path = f"{peer / 'mkdocs/bin'}{os.pathsep}{os.environ['PATH']}"
    log = folder / "backstage.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            ["node", "index.js"],
            cwd=folder,
            env={"PATH": path, "HOME": str(folder)},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 400
        while _count(url) < len(entities):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(1)
        yield url
    finally:
        process.kill()
        process.wait()


def _count(url):
    try:
        reply = httpx.get(
            f"{url}/api/catalog/entities/by-query?filter=kind=component,kind=template&limit=1",
            headers={"Authorization": f"Bearer {TOKEN}"},
        )
    except httpx.TransportError:
        return 0
    return reply.json()["totalItems"] if reply.status_code == 200 else 0
