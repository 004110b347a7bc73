import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.domain.assurance import LEVELS, Observation, build_verification
from fleet.domain.contract import BuiltIn, Contract, Criterion, Lane, Service
from fleet.domain.evidence import Finding, LaneResult, Proof

IDS = ["AC-1", "AC-2", "AC-3"]
lanes = st.sampled_from(Lane)
proofs = st.builds(
    Proof,
    criterion_id=st.sampled_from(IDS),
    test=st.just("a test"),
    status=st.sampled_from(["passed", "passed", "failed", "not_run"]),
)
findings = st.builds(
    Finding,
    lane=lanes,
    code=st.just("fault"),
    criterion_id=st.sampled_from([None, *IDS]),
    expected=st.just("a"),
    observed=st.just("b"),
)
results = st.builds(
    LaneResult,
    lane=lanes,
    ran=st.sampled_from([(), ("tool",), ("tool", "other")]),
    findings=st.just(()) | st.tuples(findings),
    proofs=st.lists(proofs, max_size=3).map(tuple),
)
observed = st.lists(st.builds(Observation, st.sampled_from(LEVELS), results, st.booleans()))
contracts = st.builds(
    Contract,
    correlation_key=st.just("1"),
    feature=st.just("f"),
    prose_verified=st.booleans(),
    service=st.sampled_from([None, Service(name="s", language="python")]),
    criteria=st.tuples(
        *(
            st.builds(
                Criterion,
                id=st.just(name),
                text=st.just("text"),
                lane=lanes,
                check=st.sampled_from([None, "true"]),
            )
            for name in IDS
        )
    ),
)


@pytest.fixture(scope="module")
def validator(public):
    schema = json.loads((public / "task-contract.schema.json").read_text())
    return jsonschema.Draft202012Validator(
        {"$defs": schema["$defs"], "$ref": "#/$defs/verification"}
    )


@given(contracts, observed)
def test_every_block_is_valid_against_the_public_schema(validator, contract, observations):
    validator.validate(build_verification(contract, observations).as_json())


@given(contracts, observed)
def test_levels_never_say_more_than_ran(contract, observations):
    block = build_verification(contract, observations)
    assert [level.level for level in block.levels] == list(LEVELS)
    assert block.levels[3].status == "not_run"
    passed = [level.level for level in block.levels if level.status == "passed"]
    failed = [level.level for level in block.levels if level.status == "failed"]
    assert block.achieved_level == max(passed, default="VAL-0") <= block.target_level
    assert not passed or not failed or max(passed) < min(failed)
    for level in block.levels[:3]:
        seen = [each for each in observations if each.level == level.level]
        assert set(level.ran) == {command for each in seen for command in each.result.ran}
        if any(each.result.findings for each in seen):
            assert level.status == "failed"
        if level.status == "passed":
            assert level.ran
            assert not any(each.cut_short for each in seen)
        else:
            assert level.reason


@given(contracts, observed)
def test_a_criterion_passes_only_with_a_proof_and_nothing_against_it(contract, observations):
    block = build_verification(contract, observations)
    assert [trace.ac_id for trace in block.traceability] == IDS
    for criterion, trace in zip(contract.criteria, block.traceability, strict=True):
        seen = {
            (each.result.lane, proof.status)
            for each in observations
            for proof in each.result.proofs
            if proof.criterion_id == criterion.id
        }
        accused = any(
            finding.criterion_id == criterion.id
            for each in observations
            for finding in each.result.findings
        )
        needed = [Lane.BROWSER] if criterion.lane is Lane.BROWSER else list(Lane)
        proven = any(
            (lane, "passed") in seen for lane in ([Lane.CHECK] if criterion.check else needed)
        )
        refuted = accused or any(status == "failed" for _, status in seen)
        assert trace.status == ("failed" if refuted else "passed" if proven else "not_run")
        assert (
            (trace.status == "passed") == (trace.reason is None) == (trace.ac_id not in block.claim)
        )


@given(contracts, observed)
def test_the_claim_is_one_sentence_that_names_the_gaps(contract, observations):
    claim = build_verification(contract, observations).claim
    assert claim.endswith(".")
    assert claim.count(".") == 1
    assert "VAL-3" in claim.partition("not verified:")[2]
    assert ("the prose itself was not verified" in claim) == (not contract.prose_verified)


def test_a_dockerfile_is_claimed_as_checked_statically():
    criterion = Criterion(
        id="AC-1",
        text="Deployable",
        source="implicit",
        lane=Lane.STATIC,
        probe=BuiltIn.DEPLOYABLE,
    )
    proof = Proof(criterion_id="AC-1", test="Dockerfile", status="passed")
    block = build_verification(
        Contract(correlation_key="1", feature="f", criteria=(criterion,)),
        [Observation("VAL-0", LaneResult(lane=Lane.STATIC, ran=("x",), proofs=(proof,)))],
    )
    assert "the Dockerfile was checked statically, not built" in block.claim
    assert block.traceability[0].val_level == "VAL-0"
