import json

from fleet.aifactory.smoke import smoke
from fleet.domain.contract import BuiltIn, Contract, Criterion, Lane, Service
from fleet.git.checkout import Checkout
from tests.support.repos import make_executor, make_repo

API = {"paths": {"/items": {"get": {"responses": {"200": {}}}}}}
CONTRACT = Contract(
    correlation_key="k",
    feature="Items",
    service=Service(name="items", language="python"),
    openapi_json=json.dumps(API),
    criteria=[
        Criterion(id=probe, text=probe, source="implicit", lane=Lane.API, probe=probe, **more)
        for probe, more in {
            BuiltIn.HEALTH: {},
            BuiltIn.DEPLOYABLE: {},
            BuiltIn.DEPENDENCIES: {},
            BuiltIn.OPERATION: {"operation": "GET /items"},
        }.items()
    ],
)
SERVER = """
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(%s)
        self.end_headers()
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def smoked(tmp_path, files):
    with make_executor(tmp_path) as executor:
        checkout = Checkout.clone(executor, make_repo(tmp_path / "repo.git", files), "main")
        found = smoke(executor, checkout, CONTRACT, None, lambda: checkout.commit_all("Repair"))
        signatures = [each.signature for each in found]
        return signatures, {name: checkout.read(name) for name in checkout.files()}


def test_the_start_command_and_well_known_dependencies_are_declared_by_code(tmp_path):
    tests = {"tests/test_a.py": "import pytest\ndef test_a(): assert pytest"}
    signatures, files = smoked(tmp_path, {"server.py": "import yaml" + SERVER % 200, **tests})
    assert signatures == []
    assert files["Procfile"] == "web: python server.py\n"
    assert sorted(files["requirements.txt"].split()) == ["pytest", "pyyaml"]


def test_an_unknown_import_is_left_to_the_fixer(tmp_path):
    signatures, files = smoked(tmp_path, {"server.py": "import unheard_of" + SERVER % 200})
    assert signatures == ["api:missing_dependency:unheard_of"]
    assert "requirements.txt" not in files


def test_health_and_one_operation_are_tried(tmp_path):
    source = SERVER % '500 if self.path == "/items" else 404'
    signatures, _ = smoked(tmp_path, {"server.py": source})
    assert signatures == ["api:unhealthy", "api:operation_failed:GET /items"]
