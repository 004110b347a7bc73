"""The report as a person reads it: in the terminal, as Markdown, and in a notification."""

import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from fleet import Brief
from fleet.cli.display import print_item, print_report
from fleet.cli.main import app
from fleet.cli.options import session
from fleet.cli.standalone import _print_verdict
from fleet.cli.terminal import columns, plain
from fleet.client.formatting import seconds_in
from fleet.domain.failure import BadInput
from fleet.domain.keys import as_argument, pick, reference_to
from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import StageResult
from fleet.engine.submission import submit
from fleet.ledger import documents, tables
from fleet.testing import ScriptedAgent, Turn
from fleet.web.markdown_report import _prose, markdown_report
from tests.support.line import Line
from tests.support.notes import NOTE
from tests.support.repos import make_repo
from tests.support.stages import Stages

CHECK = "test -f a.txt && grep -qx 42 a.txt"
CODES = re.compile(r"VAL-|awaiting_review|final_review|human_required|check:check_failed|\\&")


@pytest.fixture
def line(site):
    return Line(site.home)


@pytest.fixture
def fleet_command(site, monkeypatch):
    monkeypatch.setattr(session, "config", site.config)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False)


def end(line, key, state=State.FINAL_REVIEW, reason="awaiting_review", detail="Verified."):
    line.advance(key, Stage.MERGE)
    changes = {"commit": "c0ffee" * 6}
    line.work(key, lambda job: StageResult(state, reason, detail, changes=changes))


def issue(line, repo, text="Do it."):
    return submit(line.runtime, [Brief(issue=142, repo=f"https://git.test/{repo}", text=text)])


def test_the_report_says_what_was_asked_done_and_proven(tmp_path, capsys):
    wrong = Turn(write={"a.txt": "41\n"}, say="I could NOT run the backend tests.")
    agent = ScriptedAgent(tmp_path / "agent", coder=[wrong], fixer=[Turn(write=NOTE)])
    line, repo = Stages(tmp_path / "home", agent), make_repo(tmp_path / "n.git", {"R.md": "R\n"})
    criteria = {"text": "It holds 42", "check": CHECK}, "It reads well"
    line.add("a", repo, *criteria, text="Note the answer.")
    item = line.drive("a")
    started = item.model_copy(update={"start_command": "make && make run"})
    results = line.fleet.report().model_copy(update={"items": (started,)})
    print_report(results, full=True)
    terminal, markdown = capsys.readouterr().out, markdown_report(results, "now", full=True)
    in_order = (
        "Needs you",
        "not every criterion is proven",
        f"`fleet approve a --commit {item.commit[:12]}`",
        "Note the answer.",
        "own words, unverified: I could NOT run the backend tests.",
        "a.txt (+1 -0)",
        "It holds 42",
        "Added by the brief. Its check passes, and does not on the base.",
        CHECK,
        "AC-2, not proven",
        "rejected (check failed: AC-1)",
        "cost unknown",
        "make && make run",
    )
    for text in (terminal, markdown):
        assert re.search(".*".join(map(re.escape, in_order)), text, re.DOTALL), text
        assert not CODES.search(text)
    fences = [t.content for t in MarkdownIt().parse(markdown) if t.type == "fence"]
    assert fences[0] == f"{CHECK}\n" and fences[-1].endswith("&& cd a\nmake && make run\n")


def test_each_printed_command_reaches_its_own_item(line, fleet_command):
    first = issue(line, "acme/shop")
    end(line, "142")
    for repo in ("other/shop", "acme/blog"):
        issue(line, repo)
    end(line, "other/shop#142")
    end(line, "blog#142", State.FAILED, "bad_signature", "Restore the key, then `fleet retry`.")
    [stored] = line.fleet.report(first).run_report.human_actions_needed
    assert "`fleet approve acme/shop#142 " in stored.action
    text = fleet_command("report", "--all").output
    assert text.index("blog#142") < text.index("shop#142") and "wave-" not in text
    commands = set(re.findall(r"`fleet ((?:approve|retry)[^`]*)`", text))
    assert len(commands) == 3
    for command in commands:
        assert fleet_command(*shlex.split(command), "--no-wait").exit_code == 0
    assert {item.state for item in line.fleet.status().items} == {"queued"}


def test_another_items_state_is_told_in_plain_words(line, fleet_command):
    submit(line.runtime, [Brief(key="a", text="A."), Brief(key="b", text="B.", after=["a"])])
    end(line, "a", State.HUMAN_REQUIRED, "forever_loop")
    assert "not delivered: a needs a person." in fleet_command("report").output
    with pytest.raises(BadInput, match="a needs a person; only work that is ready for review"):
        line.fleet.revise("a", "Shorter.")


def test_a_replaced_revision_offers_no_command(line, fleet_command):
    wave = issue(line, "shop")
    end(line, "142")
    issue(line, "shop", "Do it better.")
    text = fleet_command("report", "--wave", wave).output
    assert "replaced by a newer revision" in text and "`fleet " not in text
    assert line.fleet.report(wave).run_report.human_actions_needed == ()


@given(st.sets(st.sampled_from(["/a/x", "/a/x.git", "/b/a/x", "/my x", "https://u:pw@h/a/x"])))
def test_a_reference_names_one_repository_and_no_password(repos):
    for repo in repos:
        [typed] = shlex.split(as_argument(reference_to("7", repo, repos)))
        assert pick(typed, {name: name for name in repos}) == repo and "pw" not in typed


def test_since_covers_the_waves_of_a_night(line, fleet_command):
    for key in ("old", "slow", "first", "second"):
        line.submit(key)
    for key in ("old", "first", "second"):
        line.advance(key)
    for key in ("old", "slow"):
        line.age(key, changed_at=13 * 3600)
    night = line.fleet.report(since="12h")
    assert [item.key for item in night.items] == ["slow", "first", "second"]
    assert "last 14h: 3 of 4 delivered\n" in fleet_command("report", "--since", "14h").output
    with pytest.raises(BadInput, match="Name one"):
        line.fleet.report(since="1h", every=True)


def test_lengths_of_time():
    typed = ("12h", "1H30m", "2 days", "0.5d", " 90 min", "45s")
    assert [*map(seconds_in, typed)] == [43200, 5400, 172800, 43200, 5400, 45]
    for wrong in ("", "12", "-1h", "0h", "5ms", "1 month", "yesterday"):
        with pytest.raises(BadInput, match="such as 90m"):
            seconds_in(wrong)


def test_a_wave_is_announced_once_and_an_item_again_when_it_returns(line):
    def messages():
        with line.ledger.read() as db:
            sent = db.execute(tables.outgoing.select().filter_by(cause="ready_for_review"))
            return [(row.body["title"], row.body["body"].splitlines()) for row in sent]

    wave = line.submit("a", "b", "c")
    end(line, "a")
    end(line, "b")
    assert messages() == []
    end(line, "c", State.FAILED, "stalled")
    line.fleet.approve("a")
    line.advance("a")
    line.submit("b")
    [(title, lines)] = messages()
    assert title == "Fleet: 2 items are ready for review"
    assert lines == [
        "a: a (waiting for approval)",
        "b: b (waiting for approval)",
        "Not delivered: 1 other item.",
        f"Read the report: fleet report --wave {wave}",
    ]
    line.fleet.revise("b", "Shorter.")
    end(line, "b")
    assert [title for title, _ in messages()[1:]] == ["Fleet: 1 item is ready for review"]


def test_a_table_breaks_no_word():
    words = ["k" * 50, "some-hyphenated-words and " + "w" * 70 + " more words"]
    table = columns(("key", "text"), [[*map(plain, words)]]).plain
    assert table.split() == ["key", "text", *" ".join(words).split()] and table.count("\n") > 1


PIECES = [*"#<>&`*_[]()!~\\\n -+=1.a", "&amp;", "https://a.b", "```"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_words_stay_text_or_code_in_markdown(text):
    tokens = MarkdownIt().parse(_prose(text))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    children = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in children} <= {"text", "code_inline"}
    shown = "".join(child.content for child in children)
    assert shown.replace("`", "").split() == text.replace("`", "").split()


def test_plan_prints_each_warning(site, fleet_command):
    text = fleet_command("plan", str(site.brief("a", "Make it quick.", criteria=["Quick"]))).output
    assert "Nothing can prove AC-1" in text and "No planner read the prose" in text


def test_a_nights_report_opens_with_a_line_for_each_item_and_stays_short(line, fleet_command):
    title, routine = "A very long title " * 10, [f"merged-{n}" for n in range(3)]
    line.submit(*routine, "ready", "asks", "lost", "after<lost", "done", "dropped", title=title)
    for key in routine:
        line.advance(key)
    end(line, "ready")
    end(line, "asks", State.HUMAN_REQUIRED, "ambiguous_intent", "Which colour?")
    end(line, "lost", State.FAILED, "worker_lost", "static:lint_failed:a.py, so VAL-0 failed")
    done = f"It is there{', and works' * 90}.\nAC-1 passed"
    line.work("done", lambda job: StageResult(State.CLOSED, "already_done", done))
    line.fleet.cancel("dropped")
    text = fleet_command("report").output
    opening = re.findall(r"(?m)^(\S+)  A very long title.*?: (.*)$", text)
    assert [key for key, _ in opening] == [
        "asks",
        "lost",
        "ready",
        *routine,
        "done",
        "after",
        "dropped",
    ]
    assert dict(opening)["asks"].endswith('it has a question. Reply with `fleet answer asks "..."`')
    assert dict(opening)["ready"].endswith("then `fleet approve ready --commit c0ffeec0ffee`")
    assert ": 4 of 9 delivered\n" in text and "1 closed" in text
    below = dict(re.findall(r"(?m)^(\S+)\n((?:  .*\n)+)", text))
    for key, said in (
        ("asks", "Which colour?"),
        ("lost", "lint failed: a.py, so static checks failed"),
        ("lost", "`fleet retry lost`"),
        ("after", "`fleet report lost`"),
        ("done", "`fleet retry done`"),
    ):
        assert said in below[key]
    assert re.match(r"  Why +It is there(, and works)+(,|, and)? …\n  Next", below["done"])
    assert "AC-1 passed" in fleet_command("report", "done").output
    for shown in (text, fleet_command("report", "--format", "markdown").output):
        assert not re.search(r"VAL-|[a-z]_[a-z]|Attempts|Asked", shown)

    one = fleet_command("report", "done")
    assert one.exit_code == 0 and "Asked" in one.output and "lost" not in one.output
    assert fleet_command("report", "--full").output.count("Asked") == 9
    with pytest.raises(BadInput, match="Name one"):
        fleet_command("report", "done", "--all")


@pytest.mark.parametrize("state", [State.MERGED, State.FINAL_REVIEW])
@pytest.mark.parametrize("start", ["make run", "a && " * 40])
def test_a_routine_item_takes_sixty_words_and_fits_one_screen(line, capsys, state, start):
    line.submit("a", title="word " * 50)
    end(line, "a")
    wordy = {
        "state": state,
        "branch": "fleet/a",
        "start_command": start,
        "notes": ("A note. " * 99,) * 9,
        "summary": "I did. " * 99,
        "parent": "epic",
        "reverted_by": "undo",
    }
    item = line.fleet.item("a").model_copy(update=wordy)
    print_report(line.fleet.report().model_copy(update={"items": (item,)}))
    text = capsys.readouterr().out
    own = text[text.index("\na  ") : text.index("For the rest")]
    assert len(own.split()) <= 60 and text.count("\n") <= 16
    assert "part of epic, since reverted by undo" in own and (start in own) == (start == "make run")


def test_a_replaced_revision_is_not_counted_as_delivered(line, fleet_command):
    wave = issue(line, "shop")
    end(line, "142")
    issue(line, "shop", "Do it better.")
    assert line.fleet.report(wave).run_report.completed == ()
    text = fleet_command("report", "--wave", wave).output
    assert ": 0 of 0 delivered" in text and "1 replaced" in text and "ready for review" not in text


def test_the_advice_for_a_refused_key_names_its_variable(line, fleet_command):
    line.submit("a")
    said = f"Provider 'p' is not authenticated ({'401 ' * 300}). Set a valid key in P_KEY where"
    end(line, "a", State.BLOCKED_ENVIRONMENT, "provider_unauthenticated", said)
    assert (
        "key was refused. Export a valid key as P_KEY, restart any running workers from that "
        "shell, then `fleet retry a`\n"
    ) in fleet_command("report").output


def test_a_failed_check_is_named_and_no_level_is_blamed_or_coded(tmp_path, capsys):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write={"a.txt": "41\n"})])
    line, repo = Stages(tmp_path / "home", agent), make_repo(tmp_path / "n.git", {"R.md": "R\n"})
    line.add("a", repo, {"text": "It holds 42", "check": CHECK})
    print_item(line.drive("a", until=Stage.REPAIR))
    status = capsys.readouterr().out
    with line.ledger.read() as db:
        _print_verdict(documents.last_verdict(db, line["a"].id))
    for text in (status, capsys.readouterr().out):
        assert "refused for: check failed; criteria failed: AC-1" in text
        assert not CODES.search(text) and not re.search("(?i)failed tests|tests.*: failed", text)


def test_a_title_without_spaces_is_shortened_too(line, fleet_command):
    line.submit("a", title="发票" * 90)
    assert f"a  {'发票' * 40}…: queued." in fleet_command("report").output
