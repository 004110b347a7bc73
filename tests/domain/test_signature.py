import pytest

from fleet.domain.contract import Contract, Criterion, open_contract
from fleet.domain.failure import Halt

CRITERION = Criterion(id="AC-1", text="It works", source="brief", lane="check", check="true")
SIGNED = Contract(correlation_key="1", feature="Café", criteria=[CRITERION]).signed(b"key", "now")


def test_a_signed_contract_opens():
    assert open_contract(SIGNED.as_json(), b"key") == SIGNED


@pytest.mark.parametrize(
    ("change", "key"), [({"criteria": []}, b"key"), ({"approval": {}}, b"key"), ({}, b"other")]
)
def test_a_changed_contract_or_another_key_is_refused(change, key):
    with pytest.raises(Halt, match="does not match its signature"):
        open_contract(SIGNED.as_json() | change, key)
