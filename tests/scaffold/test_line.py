"""The scaffold's work passes the fleet's own verification, in a fresh environment."""

import pytest

from fleet.git.checkout import Checkout
from fleet.git.pushing import push
from fleet.ledger.artifacts import Artifacts
from fleet.project.baseline import measure_baseline
from fleet.tfactory.gate import Phase
from fleet.tfactory.gates import registry
from fleet.tfactory.verifier import verify
from tests.scaffold.building import EXAMPLE, OWN, plan, scaffold
from tests.support.repos import make_repo

pytestmark = pytest.mark.peer


def verdict_on(executor, brief, folder, files=None, gates=None):
    repo = make_repo(folder / "repo.git", files)
    checkout, contract = Checkout.clone(executor, repo, "main"), plan(executor, brief)
    base = checkout.head
    baseline = measure_baseline(executor, checkout.copy(), contract.project_environment)
    assert scaffold(executor, contract, checkout.path).outcome == "done"
    commit = checkout.commit_all("Build")
    push(checkout.repository, "fleet/work", None, commit)
    artifacts = Artifacts(executor.settings, "scaffold")
    given = {"artifacts": artifacts, "base_commit": base, "baseline": baseline, "gates": gates}
    verdict = verify(executor, contract, repo, commit, **given)
    assert [f"{finding.summary}; sent {finding.sent}" for finding in verdict.findings] == []
    assert verdict.verdict == "pass", verdict.detail
    return verdict


@pytest.mark.parametrize("brief", OWN, ids=lambda path: path.stem)
@pytest.mark.exhaustive
def test_own_documents(executor, brief, tmp_path):
    rows = verdict_on(executor, brief, tmp_path).verification.as_json()["traceability"]
    assert [row for row in rows if row["status"] != "passed"] == []


def test_an_edited_brief_keeps_the_bases_tests(executor, tmp_path):
    first = tmp_path / "first"
    scaffold(executor, plan(executor, EXAMPLE), first)
    files = {p.relative_to(first): p.read_bytes() for p in first.rglob("*") if p.is_file()}
    document = (EXAMPLE / "openapi.yaml").read_text().replace("maxLength: 200\n", "maxLength: 80\n")
    document = document.replace(
        "        notes:\n", "        done: {type: boolean}\n        notes:\n"
    )
    (tmp_path / "openapi.yaml").write_text(document)
    on_tests = [gate for gate in registry() if gate.phase <= Phase.RESULTS]
    assert verdict_on(executor, tmp_path / "openapi.yaml", tmp_path, files, on_tests).concerns == ()
