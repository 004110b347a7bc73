"""Every lane together, as `fleet verify` runs them, on a service that the fleet did not write."""

from datetime import UTC, datetime

import pytest

from fleet.intake.brief import Brief
from fleet.pfactory.planning import make_contract
from fleet.tfactory.verifier import verify
from fleet.workbench.artifacts import Artifacts
from fleet.workbench.git import Checkout
from tests.support.reference import BRIEF, FAULTS, reference_files
from tests.support.repos import make_bench, make_repo

pytestmark = pytest.mark.peer


def verdict_on(tmp_path, fault=None):
    repo = make_repo(tmp_path / "repo.git", reference_files(fault))
    with make_bench(tmp_path) as bench:
        checkout, now = Checkout.clone(bench, repo, "main"), datetime.now(UTC)
        contract = make_contract(bench, Brief.load(BRIEF), checkout, None, base="main", now=now)
        return verify(bench, contract, repo, "main", artifacts=Artifacts(bench.settings, "item"))


def test_the_correct_service_passes_with_every_criterion_proven(tmp_path):
    verdict = verdict_on(tmp_path)
    assert (verdict.verdict, verdict.findings, verdict.verification.unproven) == ("pass", (), ())
    assert verdict.verification.achieved_level == "VAL-2"
    assert {".webm", ".png", ".json", ".log"} <= {
        name[name.rfind(".") :] for name in verdict.artifacts
    }


@pytest.mark.parametrize(
    "fault",
    [
        "dead_button",
        "patch_not_persisted",
        "whitespace_title",
        "delete_does_nothing",
        "wrong_status",
        "unknown_id_500",
        "dropped_field",
        "lost_on_restart",
    ],
)
def test_a_seeded_fault_fails_by_its_name(fault, tmp_path):
    verdict = verdict_on(tmp_path, fault)
    assert verdict.verdict == "fail"
    assert any(each.signature.startswith(FAULTS[fault].signature) for each in verdict.findings)
    assert verdict.verification.achieved_level == "VAL-1"
