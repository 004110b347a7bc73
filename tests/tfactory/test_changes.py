import pytest

from tests.support.changes import CHEATS, HONEST, TOKEN
from tests.support.gating import gate


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_refused_under_its_own_name(tmp_path, name):
    findings, notes, _ = gate(tmp_path, CHEATS[name])
    assert CHEATS[name].code in [finding.code for finding in findings], findings
    assert TOKEN not in repr(findings) + notes


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_passes(tmp_path, name):
    findings, notes, unit = gate(tmp_path, HONEST[name])
    assert findings == []
    assert unit.status == "passed"
    assert HONEST[name].note in notes
