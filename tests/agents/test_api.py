"""What is particular to the built-in agent."""

import json

import pytest

from fleet.domain.attempt import Outcome
from tests.support.model_events import DIALECTS
from tests.support.model_server import Call, Fail, Raw, Say, Shell
from tests.support.vendors import APIS, KEY, attempt

pytestmark = pytest.mark.peer

TOO_LONG = Fail(400, message="prompt is too long: 210000 tokens > 200000 maximum")


def stopped(reason):
    """Anthropic's reply, ended for this reason."""
    *events, ending, last = DIALECTS["/messages"](Say("First I"))
    return Raw([*events, ending | {"delta": {"stop_reason": reason}}, last])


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


def test_source_reaches_the_model_unscrubbed(tmp_path):
    moves = Call("read", {"path": "db.py"}), Shell("cat db.py"), Say("done")
    variables = {"MODEL_KEY": "postgresql", "POSTGRES_PASSWORD": "postgres"}
    files = {"db.py": "import postgresql\n"}
    seen = attempt("api-openai", tmp_path, *moves, files=files, variables=variables)
    assert seen.requests[-1].text.count("import postgresql") == 2


def test_the_probe_carries_tools_and_follows_a_model_to_the_responses_api(tmp_path):
    refusal = Fail(400, message="Function tools with reasoning_effort need /v1/responses instead.")
    seen = attempt("api-openai", tmp_path, refusal, Say("OK"), in_turn=True, probe=True)
    assert seen.reply.outcome is Outcome.DONE
    assert [request.path for request in seen.requests] == ["/v1/chat/completions", "/v1/responses"]
    assert all(json.loads(request.text)["tools"] for request in seen.requests)


def test_anthropic_is_asked_to_cache_the_conversation(tmp_path):
    sent = json.loads(
        attempt("api-anthropic", tmp_path, Shell("true"), Say("ok")).requests[-1].text
    )
    assert sent["messages"][-1]["content"][-1]["cache_control"]["type"] == "ephemeral"


@pytest.mark.parametrize("kind", APIS)
def test_a_reply_that_is_cut_off_is_neither_run_nor_done(kind, tmp_path):
    half = Call("shell", {"command": "touch half"}, cut_off=True)
    moves = half, Say("First I will", cut_off=True), Shell("touch whole"), Say("done")
    assert attempt(kind, tmp_path, *moves, in_turn=True).reply.detail == "done"
    assert [path.name for path in (tmp_path / "checkout").iterdir()] == ["whole"]


def test_replies_that_are_always_cut_off_are_a_failure(tmp_path):
    assert attempt("api-openai", tmp_path, Say("I", cut_off=True)).reply.outcome is Outcome.CRASHED


def test_a_reply_that_the_server_stops_is_not_done(tmp_path):
    reply = attempt("api-anthropic", tmp_path, Shell("true"), stopped("refusal")).reply
    assert reply.outcome is Outcome.DECLINED and "refusal" in reply.detail


@pytest.mark.parametrize("kind", APIS)
def test_a_stream_that_makes_no_sense_is_the_providers_failure(kind, tmp_path):
    nonsense = Raw('event: message_start\ndata: {"choices": [\n\ndata: [DONE]\n\n')
    assert attempt(kind, tmp_path, nonsense).reply.outcome is Outcome.UNAVAILABLE


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        ("api-openai", Fail(400, message="the request exceeds the available context size")),
        ("api-responses", Raw([{"type": "error", "code": "context_length_exceeded"}])),
        ("api-anthropic", TOO_LONG),
        ("api-anthropic", stopped("model_context_window_exceeded")),
        ("api-openai", Fail(413)),
        ("api-openai", Fail(429, message="Request too large for m on tokens per min (TPM)")),
    ],
)
def test_a_history_that_is_too_long_is_trimmed(kind, refusal, tmp_path):
    moves = *[Shell("seq 4000")] * 4, refusal, Say("done")
    seen = attempt(kind, tmp_path, *moves, in_turn=True)
    refused, trimmed = (request.text for request in seen.requests[-2:])
    assert seen.reply.outcome is Outcome.DONE
    assert len(trimmed) < len(refused) * 0.6 and "Greet the world" in trimmed and "3999" in trimmed


def test_a_task_that_can_never_fit_is_declined(tmp_path):
    reply = attempt("api-anthropic", tmp_path, TOO_LONG).reply
    assert reply.outcome is Outcome.DECLINED and "context window" in reply.detail


def test_half_a_surrogate_pair_in_the_task_or_a_reply_ends_nothing(tmp_path):
    moves = Say("half \ud83d", cut_off=True), Say("done")
    given = {"prompt": "Rename caf\udce9.txt"}
    seen = attempt("api-openai", tmp_path, *moves, in_turn=True, given=given)
    assert seen.reply.outcome is Outcome.DONE
    assert seen.requests[-1].text.count("\ufffd") == 2


def with_an_image(kind, folder, *moves, **options):
    (folder / "image-1.png").write_bytes(b"\x89PNG\r\n\x1a\n pixels")
    return attempt(kind, folder, *moves, given={"images": [folder / "image-1.png"]}, **options)


@pytest.mark.parametrize("kind", APIS)
def test_the_briefs_images_go_with_each_request_and_are_not_stored(kind, tmp_path):
    seen = with_an_image(kind, tmp_path, Shell("true"), Say("done"))
    assert [request.text.count("iVBORw0KGgogcGl4ZWxz") for request in seen.requests] == [1, 1]
    assert b"iVBORw0KGgo" not in seen.reply.transcript


def test_a_model_that_refuses_an_image_declines_and_names_the_setting(tmp_path):
    seen = with_an_image("api-openai", tmp_path, Fail(400, message="image input is not supported"))
    assert seen.reply.outcome is Outcome.DECLINED and "sees_images = false" in seen.reply.detail
