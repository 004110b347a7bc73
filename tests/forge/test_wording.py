import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fleet.domain.verification import Trace
from fleet.forge import wording
from tests.support.line import verdict

PIECES = [*"@#!<>&|`*_[]()~$\\\n\r -1a", "fixes ", "GH-", "https://", "www.", "&#64;", "<!--"]
LIVE = re.compile(r"@\w|[#!]\d|GH-\d|://|www\.")


def body(traces, notes=(), scrub=str):
    judged = verdict()
    block = judged.verification.model_copy(update={"traceability": traces})
    judged = judged.model_copy(update={"verification": block, "notes": notes})
    return wording.pull_body(judged, "7", 7, scrub)


def trace(text, status="passed"):
    return Trace(ac_id="AC-1", ac_text=text, status=status, tests=("check",))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_stays_one_cell_of_plain_text(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body([trace(text)]))
    subject, result, _ = [token for token in tokens if token.type == "inline"][-3:]
    assert {child.type for child in subject.children} == {"text"} and result.content == "proven"
    shown = "".join(child.content for child in subject.children)
    assert shown.replace("\u200b", "") == " ".join(f"AC-1: {text}".split())
    assert not LIVE.search(shown) and not LIVE.search(wording.pull_title(text))


def test_a_huge_body_is_cut_but_keeps_what_is_unproven():
    traces = [*[trace("<" * 5000)] * 500, trace("The last one", "not_run")]
    text = body(traces, notes=["&" * 5000] * 100)
    assert len(text) <= wording.MAX_BODY_CHARS
    assert "The last one | **not proven**" in text and text.count(" more: see") == 2
    assert len(wording.question("7", "ambiguous_intent", "Why?\n" * 50_000)) < 21_000


def test_secrets_go_before_escaping_hides_them():
    text = body([trace("a_secret")], ["a_secret"], lambda words: words.replace("a_secret", "gone"))
    assert "secret" not in text and text.startswith("Closes #7\n")
