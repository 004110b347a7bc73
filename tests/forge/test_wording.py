import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fleet.domain.attempt import Usage
from fleet.domain.build import ChangedFile
from fleet.domain.criterion_results import criterion_results
from fleet.domain.evidence import Concern
from fleet.domain.report import ItemResult
from fleet.domain.verification import Trace
from fleet.forge import wording
from fleet.forge.pull_body import MAX_BODY_CHARS, pull_body
from tests.support.line import verdict

PIECES = [*"@#!<>&|`*_[]()~$\\\n\r -1a", "fixes ", "GH-", "https://", "www.", "&#64;", "<!--"]
LIVE = re.compile(r"@\w|[#!]\d|GH-\d|://|www\.")


def body(traces, words=(), scrub=str, held_for="awaiting_review", **fields):
    """`words` stand in each place where a person or an agent has a say."""
    judged = verdict()
    block = judged.verification.model_copy(update={"traceability": traces})
    concerns = tuple(Concern(code="test_weakened", subject=text, detail=text) for text in words)
    judged = judged.model_copy(update={"verification": block, "concerns": concerns})
    item = ItemResult.model_construct(
        key="7",
        title="".join(words),
        asked="\n".join(words),
        summary="\n".join(words),
        change_requests=words,
        changes=[ChangedFile(path=text, added=1, removed=0) for text in words],
        notes=words,
        criteria=criterion_results(None, judged),
        usage=Usage(cost_usd=0.42),
        **fields,
    )
    return pull_body(item, judged, issue=7, held_for=held_for, scrub=scrub)


def trace(text, status="passed", number=1):
    return Trace(ac_id=f"AC-{number}", ac_text=text, status=status, tests=("check",))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_stays_one_cell_of_plain_text(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body([trace(text)]))
    subject, result, _, _ = [now for before, now in pairwise(tokens) if before.type == "td_open"]
    assert {child.type for child in subject.children} == {"text"} and result.content == "proven"
    shown = "".join(child.content for child in subject.children)
    assert shown.replace("\u200b", "") == " ".join(f"AC-1: {text}".split())
    assert not LIVE.search(shown) and not LIVE.search(wording.pull_title(text))


def test_a_huge_body_is_cut_but_keeps_what_is_unproven():
    traces = [
        *(trace("<" * 5000, number=n) for n in range(2, 500)),
        trace("The last one", "not_run"),
    ]
    text = body(traces, ["&" * 5000] * 100)
    assert len(text) <= MAX_BODY_CHARS
    assert "The last one | **not proven**" in text and text.count(" more: see") == 6
    assert len(wording.on_issue("7", "ambiguous_intent", "Why?\n" * 50_000)) < 21_000


def test_secrets_go_before_escaping_hides_them():
    text = body([trace("a_secret")], ["a_secret"], lambda words: words.replace("a_secret", "gone"))
    assert "secret" not in text and text.startswith("Closes #7\n")


def test_the_body_leads_with_what_needs_a_person():
    text = body([trace("It is quick", "not_run")], ["Words"], reference="shop#7")
    in_order = (
        "Needs a person",
        "**Not proven:** AC-1",
        "test weakened: Words",
        "`fleet approve shop#7 --commit commit`",
        "What was asked",
        "own words, which Fleet has not verified:\n\n> Words",
        "- Words (+1 -0)",
        "0 of 1 proven",
        "0.42",
    )
    assert re.search(".*".join(map(re.escape, in_order)), text, re.DOTALL), text
    assert "fleet approve" not in body([trace("It works")], held_for=None)


def test_code_closes_no_issue_by_any_of_its_addresses():
    for link in ("#7", "https://forge.test/a/-/issues/7", "https://forge.test/a/-/work_items/7"):
        assert wording.unlinked(f"Fixes {link}") == f"Fixes {link[:-1]}\u200b7"
