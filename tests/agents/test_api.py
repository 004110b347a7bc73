"""What is particular to the built-in agent."""

import pytest

from fleet.domain.attempt import Outcome
from tests.support.model_server import Call, Say, Shell
from tests.support.vendors import APIS, KEY, attempt

pytestmark = pytest.mark.peer


def test_tools_work_in_the_sandbox_without_the_key(tmp_path):
    (tmp_path / "private.txt").write_text("for nobody")
    moves = (
        Call("edit", {"path": "a.txt", "old": "one\ntwo", "new": "1\n2"}),
        Call("edit", {"path": "a.txt", "old": "absent", "new": ""}),
        Call("edit", {"path": "new/b.txt", "new": "fresh"}),
        Call("read", {"path": "a.txt", "first_line": 3}),
        Call("read", {"path": str(tmp_path / "private.txt")}),
        Call("read", {"file": "a.txt"}),
        Call("teleport", {}),
        Shell("env > env.txt; exit 3"),
        Say("done"),
    )
    prices = {"usd_per_million_input": 1000, "usd_per_million_output": 5000}
    files = {"a.txt": "one\r\ntwo\r\nthird line\r\n"}
    seen = attempt(
        "api-openai", tmp_path, *moves, files=files, entry={"env": ["MODEL_KEY"]} | prices
    )
    checkout, told = tmp_path / "checkout", seen.requests[-1].text
    assert seen.reply.outcome is Outcome.DONE
    assert (checkout / "a.txt").read_bytes() == b"1\r\n2\r\nthird line\r\n"
    assert (checkout / "new/b.txt").read_text() == "fresh"
    assert KEY not in (checkout / "env.txt").read_text()
    expected = ("occurs 0 times", "third line", "Field required", "no such tool", "exit status 3")
    assert [words for words in expected if words not in told] == []
    assert "for nobody" not in told
    assert seen.booked.cost_usd == pytest.approx(len(moves) * 0.2)


@pytest.mark.parametrize("kind", APIS)
def test_a_keyless_endpoint_gets_no_key_that_lies_in_the_environment(kind, tmp_path):
    lying = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), KEY)
    seen = attempt(kind, tmp_path, Say("OK"), entry={"api_key_env": None}, variables=lying)
    assert seen.reply.outcome is Outcome.DONE
    assert KEY not in str(seen.requests)
