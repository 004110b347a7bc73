import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema
import pytest

from fleet.domain.brief import Brief, Commands, Waiver
from fleet.domain.document import content_hash
from fleet.domain.standards.conformance import standards_conformance
from fleet.domain.standards.rules import standards_notes, standards_summary
from fleet.ledger.techdocs import place_pages, store_pages, text_hash
from fleet.pfactory.standards.client import Entity, NotServed
from tests.support.backstage import free_port
from tests.support.repos import make_executor
from tests.support.standards import cloned, component, retrieve, template

TESTS = {"tests/test_a.py": "def test_a(): pass\n"}
PAGE = "Never a float. Connect to postgresql://user:hunter2@db/pay."
TOKEN = "a-made-up-token"


@pytest.fixture
def executor(tmp_path):
    with make_executor(tmp_path) as executor:
        yield executor


def test_python_conventions_are_hashed_and_declared(executor):
    pyproject = "\ufeff[tool.ruff.format]\r\n[tool.mypy]\r\nstrict = true\r\n"
    contract, block, _ = retrieve(executor, cloned(executor, TESTS | {"pyproject.toml": pyproject}))
    conventions = {
        "linter": "ruff",
        "formatter": "ruff",
        "type_checker": "mypy",
        "code_quality_tools": ["ruff", "mypy"],
        "test_tools": ["pytest"],
        "test_layout": "tests/",
    }
    source = {"source": "baseline", "kind": "conventions", "conventions": conventions}
    sources = [source | {"content_hash": content_hash(conventions)}]
    assert block == {"available": True, "sources": sources, "error": None}
    assert contract.required_commands == ("ruff", "mypy", "pytest")
    assert contract.tfactory.frameworks == {"unit": "pytest"}
    assert "linter ruff, formatter ruff, type checker mypy" in standards_summary(contract)


@pytest.mark.parametrize(
    ("files", "tools"),
    [
        (TESTS | {"README.md": "Try ruff or black."}, ["pytest"]),
        (TESTS | {"fleet-project.toml": '[[components]]\ntest = "python -m unittest"'}, []),
        ({"pyproject.toml": '[project]\ndependencies = ["black"]'}, []),
        (
            {"pyproject.toml": "[tool.ruff", "package.json": "[]", ".pre-commit-config.yaml": "{"},
            [],
        ),
        ({"requirements-dev.txt": "Black==25.1\nflake8-bugbear\n"}, []),
        ({"setup.cfg": "[flake8]\n[isort]\n", "requirements-dev.txt": "ruff"}, ["flake8", "isort"]),
        ({"Makefile": "black :\n\tpip install mypy\n\t@$(BIN)/flake8 .\n"}, ["flake8"]),
        ({"tox.ini": "[testenv]\ndeps =\n  black\ncommands =\n  mypy\n"}, ["mypy"]),
        (
            {".github/workflows/ci.yml": "jobs: {a: {needs: [black], steps: [run: mypy]}}"},
            ["mypy"],
        ),
        ({".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff-format}]}]"}, ["ruff"]),
        ({"package.json": '{"devDependencies": {"eslint": "9", "typescript": "5"}}'}, []),
        (
            {
                "package.json": '{"prettier": {}, "scripts": {"test": "NODE_ENV=t vitest run"}}',
                "eslint.config.mjs": "",
                "tsconfig.json": "{}",
                "src/a.test.ts": "",
            },
            ["eslint", "prettier", "tsc", "vitest"],
        ),
    ],
)
def test_only_what_is_configured_or_used_is_a_convention(executor, files, tools):
    assert list(retrieve(executor, cloned(executor, files))[0].required_commands) == tools


def test_a_test_command_that_hides_its_runner_declares_none(executor):
    brief = Brief(commands=Commands(test="./check.sh"))
    assert retrieve(executor, cloned(executor, TESTS), brief=brief)[0].required_commands == ()


def test_a_new_repository_has_no_standards(executor):
    for checkout in (None, cloned(executor, {})):
        contract, block, _ = retrieve(executor, checkout)
        assert block == {"available": False, "sources": [], "error": None}
        assert (standards_summary(contract), standards_notes(contract)) == ("", [])
        assert standards_conformance(contract.as_json(), None)["status"] == "not_applicable"


def test_a_waiver_lapses_when_the_standard_changes(executor):
    checkout = cloned(executor, {"ruff.toml": ""})
    digest = retrieve(executor, checkout)[1]["sources"][0]["content_hash"]
    brief = Brief(waivers=(Waiver(rule="ruff", content_hash=digest, reason="generated code"),))
    contract = retrieve(executor, checkout, brief=brief)[0]
    assert standards_notes(contract) == ["The brief waives ruff: generated code"]
    assert standards_conformance(contract.as_json(), None, upto="declared")["status"] == "pass"

    contract = retrieve(executor, cloned(executor, {"ruff.toml": "", "mypy.ini": ""}), brief=brief)[
        0
    ]
    assert standards_notes(contract) == []
    [reason] = standards_conformance(contract.as_json(), None, upto="declared")["reasons"]
    assert reason.startswith("unwaived_deviation")


class IgnoresFilters:
    """An injected client that answers every query with everything."""

    def __init__(self, text=PAGE):
        index = json.dumps({"docs": [{"location": "", "title": "../Money", "text": text}]})
        self.files = {"static/docs/default/component/pay/search/search_index.json": index}

    async def __aenter__(self):
        return self

    async def __aexit__(self, *ending):
        pass

    async def entities(self, query, fields):
        pay = component("pay", "acme/pay", tags=["go"], techdocs_ref="dir:.")
        listed = [component("a", "acme/a"), pay, template("go", "go"), template("rust", "rust")]
        return [Entity.model_validate(entity) for entity in listed]

    async def techdocs(self, path):
        if path not in self.files:
            raise NotServed(path)
        return self.files[path]


def test_answers_are_checked_against_the_question(executor):
    contract, block, _ = retrieve(executor, slug="acme/pay", client=IgnoresFilters())
    refs = [source["entity_ref"] for source in block["sources"]]
    assert refs == ["component:default/pay", "template:default/go"]
    assert contract.environment.language == "go"


def test_the_block_fits_the_public_schema(executor, public):
    schema = json.loads((public / "task-contract.schema.json").read_text())
    block = retrieve(executor, cloned(executor, TESTS), slug="acme/pay", client=IgnoresFilters())[1]
    jsonschema.validate(block, schema["$defs"]["house_standards"])


def test_pages_reach_agents_as_read_only_files_with_the_hashed_text(executor):
    contract, block, pages = retrieve(executor, slug="acme/pay", client=IgnoresFilters())
    assert place_pages(executor, contract) is None
    store_pages(executor.settings, dict.fromkeys(pages, "Swapped."))
    assert place_pages(executor, contract) is None
    store_pages(executor.settings, pages)
    [file] = place_pages(executor, contract).iterdir()
    assert file.stat().st_mode & 0o222 == 0
    assert text_hash(file.read_text()) == block["sources"][0]["techdocs"][0]["content_hash"]
    assert file.read_text().startswith("Never a float.")
    assert "hunter2" not in file.read_text()
    edited = retrieve(executor, slug="acme/pay", client=IgnoresFilters("Floats are fine."))[1]
    assert edited["sources"][0]["content_hash"] != block["sources"][0]["content_hash"]


class Misbehaving(BaseHTTPRequestHandler):
    """The first part of the path says how."""

    def do_GET(self):
        how = self.path.split("/")[1]
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response({"refuses": 503, "redirects": 302}.get(how, 200))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        with suppress(OSError):
            while how in ("drips", "floods"):
                self.wfile.write(b" " * (1 if how == "drips" else 2**20))
                threading.Event().wait(0.05 if how == "drips" else 0)
            endless = {"items": [], "pageInfo": {"nextCursor": "again"}}
            echo = {"code": 1, "message": self.headers["Authorization"]}
            bodies = {
                "html": "<html>Sign in</html>",
                "nested": "[" * 100_000,
                "misshapen": '{"items": [{"kind": 7}]}',
                "endless": json.dumps(endless),
                "echoes": json.dumps({"jsonrpc": "2.0", "id": 1, "error": echo}),
            }
            self.wfile.write(bodies.get(how, "").encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def misbehaving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Misbehaving) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("transport", ["rest", "mcp"])
@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("stopped", "could not be reached"),
        ("refuses", "HTTP 503"),
        ("redirects", "HTTP 302"),
        ("drips", "within 1 s"),
        ("floods", "sent over 8,000,000 bytes"),
        *((how, "Backstage") for how in ("html", "nested", "misshapen", "endless", "echoes")),
    ],
)
def test_a_bad_backstage_leaves_the_baseline_and_an_error(
    executor, misbehaving, transport, how, cause
):
    url = f"http://127.0.0.1:{free_port()}" if how == "stopped" else f"{misbehaving}/{how}"
    waiver = Waiver(rule="template:default/go", content_hash=content_hash(1), reason="agreed")
    contract, block, _ = retrieve(
        executor,
        cloned(executor, TESTS),
        slug="acme/pay",
        brief=Brief(waivers=(waiver,)),
        url=url,
        token=TOKEN,
        transport=transport,
        timeout_s=1 if how == "drips" else 120,
    )
    assert [source["source"] for source in block["sources"]] == ["baseline"]
    assert cause in block["error"]
    assert "within 120 s" not in block["error"]
    assert TOKEN not in block["error"]
    assert block["error"] in standards_notes(contract)[0]
    assert standards_conformance(contract.as_json(), None, upto="declared")["status"] == "pass"
