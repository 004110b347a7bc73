"""The pages in Chromium, with a forge, an S3 store and a vendor's CLI behind the real stages."""

import os
import re
import types

import psutil
import pytest
import s3fs
from playwright.sync_api import expect

from fleet.testing import ScriptedAgent, Turn
from tests.e2e.test_machines import bucket  # noqa: F401
from tests.forge import github_server
from tests.forge.description import Description
from tests.forge.driving import ForgeLine, issue_body
from tests.support.counter import BASE, feature
from tests.support.isolation import isolated
from tests.support.model_server import Fail, Hang, ModelServer, Moves, Say, Shell
from tests.support.notes import NOTE, noted
from tests.support.repos import make_repo
from tests.support.stages import Stages
from tests.support.vendors import KEY, key_of, provider_entry
from tests.web.served import TOKEN, click, log_in, with_cockpit

pytestmark = pytest.mark.peer


@pytest.mark.usefixtures("no_mutation")
def test_a_pull_request_is_linked_revised_and_squashed(page, tmp_path, monkeypatch):
    monkeypatch.setenv("FORGE_ACCESS", github_server.TOKEN)
    work, more = Turn(write=feature(name="answer")), Turn(write={"WHY.md": "Because.\n"})
    agent = ScriptedAgent(tmp_path / "agent", coder=[work], fixer=[more])
    with (
        github_server.GitHubServer(Description(), tmp_path / "github", BASE) as github,
        with_cockpit(ForgeLine(tmp_path / "home", github, agent, token=TOKEN)) as line,
    ):
        github.repo.allowed = {"squash"}
        first = line.finish(line.take(github.repo.issue("Add an answer", issue_body())))
        log_in(page, f"{line.url}/report")
        expect(page.get_by_role("link", name=first.pull_request).first).to_be_visible()
        page.goto(f"{line.url}/items/1")
        pull = page.locator("#heading").get_by_role("link", name="Pull request")
        expect(pull).to_have_attribute("href", first.pull_request)
        expect(page.locator("#change")).to_contain_text("+ANSWER = 42")
        page.get_by_label("What should change?").fill("Say why.")
        click(page, "Request changes")
        expect(page.locator("#state")).to_have_text("queued")

        second = line.finish("1")
        assert second.pull_request == first.pull_request
        click(page, "Review the new commit.", "link")
        expect(page.locator("#since .line.good code")).to_have_text(["+Because."])
        click(page, "Approve")
        expect(page.locator("#state")).to_have_text("queued")
        squashed = line.finish("1").commit
        assert second.commit != squashed == github.repo.tip()
        expect(page.locator("#state")).to_have_text("merged")
        expect(page.locator("#change h2")).to_contain_text(squashed[:12])
        expect(page.locator("#change .file")).to_have_count(3)
        expect(page.locator("#moved")).to_be_hidden()
        assert github_server.TOKEN not in page.content()
    assert not github.violations


@pytest.mark.usefixtures("bucket", "no_mutation")
def test_a_journeys_recordings_come_from_s3_and_its_outage_is_named(page, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)  # It would keep this test's address.
    steps = [{"goto": "/"}, "reload", {"expect_text": "Water the plants"}]
    journey = {"text": "A task is still there after a reload", "journey": steps}
    serve = {"serve": "python -m http.server --bind 127.0.0.1 $PORT"}
    board = "<!doctype html><html lang=en><title>Board</title><h1>Water the plants</h1>"
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write={"index.html": board})])
    stages = Stages(tmp_path / "home", agent, token=TOKEN, artifacts_url="s3://evidence/fleet")
    with with_cockpit(stages) as line:
        repo = make_repo(tmp_path / "board.git", {"README.md": "A board\n"})
        line.add("board", repo, journey, commands=serve)
        item = line.drive("board")
        assert item.delivered and all(each.startswith("s3://") for each in item.artifacts)
        log_in(page, f"{line.url}/items/board")
        criterion = page.locator("#criteria li", has_text="still there after a reload")
        expect(criterion.locator("pre").first).to_contain_text("Water the plants")
        criterion.locator("img").scroll_into_view_if_needed()
        expect(criterion.locator("img")).not_to_have_js_property("naturalWidth", 0)
        criterion.locator("video").evaluate("video => { video.muted = true; return video.play() }")
        expect(criterion.locator("video")).to_have_js_property("ended", True)
        output = criterion.get_by_role("link", name="Output").get_attribute("href")
        assert "passed" in line.api.get(output).text
        assert "data:image/png" in line.api.get("/report?format=html").text

        [server] = (p for p in psutil.Process().children() if "moto_server" in str(p.cmdline()))
        server.kill()
        page.goto(line.url + output)
        expect(page.locator("#refusal")).to_contain_text("artifacts_url")
        assert "1 of 1 delivered" in line.api.get("/report?format=html").text


def drive_against(moves, home, providers):
    """In a namespace where the stand-in is all that the CLI can reach. It passes every probe
    but for a refusal."""

    def model(request):
        is_probe = "Reply OK" in request.text and not isinstance(moves[0], Fail)
        return Say("OK") if is_probe else Moves(moves)(request)

    with ModelServer(model) as server:
        os.environ["ANTHROPIC_BASE_URL"] = server.url
        line_of(home, providers).drive("a")


def line_of(home, providers, **settings):
    agents = (types.SimpleNamespace(provider=each) for each in providers)
    return Stages(home, *agents, token=TOKEN, sandbox="required", **settings)


@pytest.fixture
def with_claude(tmp_path):
    """Gives a line with one item, whose `play` runs it with these moves of the model."""

    def make(*others, **limits):
        home, providers = tmp_path / "home", [provider_entry("claude", roles=["coder"]), *others]
        line = line_of(home, providers, limits=limits)
        line.play = lambda *moves: isolated(
            drive_against, moves, home, providers, variables=key_of("claude")
        )
        line.add("a", make_repo(tmp_path / "notes.git", {"README.md": "Notes\n"}), noted("a"))
        return with_cockpit(line)

    return make


def test_a_refused_cli_is_named_with_its_remedy_until_it_works_again(page, with_claude):
    with with_claude() as line:
        line.play(Fail(401))
        log_in(page, line.url)
        expect(page.locator("h1")).to_contain_text("No provider works.")
        expect(page.locator("#providers .bad")).to_contain_text("valid key in ANTHROPIC_API_KEY")
        page.locator("#needs-you a").click()
        expect(page.locator("#log")).to_contain_text("is not authenticated")
        assert KEY not in page.content()
        click(page, "Retry")
        expect(page.locator("#state")).to_have_text("queued")

        line.play(Shell("echo 42 > a.txt"), Say("I wrote it down."))
        expect(page.locator("#summary")).to_contain_text("I wrote it down.")
        expect(page.locator(".attempt > summary")).to_contain_text(re.compile(r"\d tokens"))
        click(page, "Board", "link")
        expect(page.locator("#providers .good")).to_contain_text("Authenticated")
        expect(page.locator("h1")).not_to_contain_text("provider")


def test_a_hung_cli_is_shown_beside_the_work_of_the_next_provider(page, with_claude, tmp_path):
    other = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=NOTE)])
    with with_claude(other.provider, stall_s=5) as line:
        line.play(Hang())
        log_in(page, line.url)
        expect(page.locator("h1")).to_contain_text("1 provider is failing.")
        expect(page.locator("#providers .bad")).to_contain_text("'claude' hung")
        page.locator("#needs-you a").click()
        hung, passed = page.locator(".attempt > summary").all()
        expect(hung.locator(".pill.bad")).to_have_text("hung")
        expect(hung).to_contain_text("claude")
        expect(passed.locator(".pill.good")).to_have_text("passed")
