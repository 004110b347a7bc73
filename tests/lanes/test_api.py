import sys
from pathlib import Path

import pytest

from fleet.domain.contract import BuiltIn
from fleet.domain.failure import Interrupted
from fleet.tfactory.lanes.api.fuzzing import RAN
from fleet.tfactory.lanes.api.lane import api_lane
from tests.lanes.serving import serving, signatures, unproven
from tests.support.reference import BRIEF, FAULTS, reference_files

pytestmark = pytest.mark.peer

SERVICES = Path(__file__).with_name("services")
OTHERS = {
    "projects.py": f"{sys.executable} -m uvicorn projects:app --port $PORT --log-level warning",
    "books.js": "node books.js",
}
GENERATED = "crash_on_generated_input"
PROBED = [n for n, f in FAULTS.items() if f.signature.startswith("api:") and n != GENERATED]
WITH_AND_WITHOUT_SCHEMATHESIS = [False, True]


def reference(tmp_path, fault=None):
    return serving(tmp_path, BRIEF, reference_files(fault), f"{sys.executable} app.py")


def other(tmp_path, name, fault=""):
    source = SERVICES / name
    command = f"env FAULT={fault} {OTHERS[name]}"
    return serving(tmp_path, source.with_suffix(".yaml"), {name: source.read_text()}, command)


def run(started, **options):
    with started as (executor, contract, service, artifacts):
        return api_lane(executor, contract, service, artifacts, **options), contract


def test_the_reference_service_is_proven(tmp_path):
    result, contract = run(reference(tmp_path))
    assert result.findings == ()
    assert RAN in result.ran
    assert unproven(result, contract) == {}
    proven = {c.probe for c in contract.criteria for p in result.proofs if p.criterion_id == c.id}
    assert proven == {BuiltIn.OPERATION, BuiltIn.REJECTS_BLANK, BuiltIn.PERSISTENCE}


@pytest.mark.parametrize("fault", PROBED)
def test_a_seeded_fault_is_found_by_the_probes(tmp_path, fault):
    result, _ = run(reference(tmp_path, fault), generate=False)
    finding = {f.signature: f for f in result.findings}[FAULTS[fault].signature]
    assert finding.criterion and finding.sent and finding.expected and finding.observed
    assert "failed" in [p.status for p in result.proofs if p.criterion_id == finding.criterion_id]


def test_schemathesis_finds_what_the_probes_do_not_and_again_the_same(tmp_path_factory):
    def found(**options):
        return signatures(run(reference(tmp_path_factory.mktemp("run"), GENERATED), **options)[0])

    assert found(generate=False) == []
    first = found()
    assert FAULTS[GENERATED].signature in first
    assert found() == first


@pytest.mark.parametrize("generate", WITH_AND_WITHOUT_SCHEMATHESIS)
def test_plain_fastapi_is_proven_but_for_what_needs_credentials(tmp_path, generate):
    result, contract = run(other(tmp_path, "projects.py"), generate=generate)
    assert (result.findings, result.notes) == ((), ())
    left = unproven(result, contract)
    assert list(left) == ["operation GET /audit"]
    assert left["operation GET /audit"].status == "not_run"
    assert "needs credentials" in left["operation GET /audit"].detail


@pytest.mark.parametrize("generate", WITH_AND_WITHOUT_SCHEMATHESIS)
def test_node_is_proven(tmp_path, generate):
    result, contract = run(other(tmp_path, "books.js"), generate=generate)
    assert result.findings == ()
    assert unproven(result, contract) == {}


@pytest.mark.parametrize(
    ("name", "fault", "signature"),
    [
        ("projects.py", "unscoped", "not_scoped_to_parent:GET /projects/{projectId}/tickets"),
        (
            "projects.py",
            "put_not_stored",
            "update_not_stored:PUT /projects/{projectId}/tickets/{ticketId} due",
        ),
        ("books.js", "no_delete", "operation_missing:DELETE /books/{bookId}"),
        ("books.js", "refuses_all", "valid_request_refused:POST /books"),
        ("books.js", "stores_blank", "blank_stored:POST /books title"),
    ],
)
def test_faults_in_other_services(tmp_path, name, fault, signature):
    result, _ = run(other(tmp_path, name, fault), generate=False)
    assert f"api:{signature}" in signatures(result)


@pytest.mark.parametrize(("fault", "code"), [("dies", "service_died"), ("hangs", "service_hung")])
def test_a_lost_service_is_a_finding_and_the_rest_is_not_run(tmp_path, fault, code):
    result, contract = run(other(tmp_path, "books.js", fault), patience_s=5)
    assert signatures(result) == [f"api:{code}:DELETE /books/{{bookId}}"]
    assert unproven(result, contract)["persistence"].status == "not_run"
    assert RAN not in result.ran


def test_a_cancel_ends_the_lane_and_no_document_means_not_run(tmp_path):
    with reference(tmp_path) as (executor, contract, service, artifacts):
        bare = contract.model_copy(update={"openapi_json": None})
        result = api_lane(executor, bare, service, artifacts)
        assert {result.status, *(proof.status for proof in result.proofs)} == {"not_run"}
        executor.watch.cancelled = True
        with pytest.raises(Interrupted):
            api_lane(executor, contract, service, artifacts)
