import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from fleet.domain.contract import Criterion, Lane
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.journey import Journey
from fleet.project.browser_tools import find_chromium, find_ffmpeg
from fleet.settings import Settings
from fleet.tfactory.lanes.browser import lane
from fleet.tfactory.lanes.browser.lane import browser_lane
from tests.lanes.serving import serving, signatures
from tests.support.reference import BRIEF, FAULTS, reference_files

pytestmark = pytest.mark.peer

AWKWARD = """<!doctype html><title>Awkward</title>
<label>Title of list <input id=wrong></label> <label>Title <input id=right></label>
<label>Size <select><option>Small<option value=l>Large</select></label>
<label><input type=checkbox id=urgent> Urgent</label>
<fieldset><legend>Colour</legend><label><input type=radio name=c id=red> Red</label></fieldset>
<button onclick="out.textContent = 'all'">Save all</button>
<button onclick="out.textContent = [right.value, urgent.checked, red.checked].join()">Save</button>
<button onclick="missing()">Bob's "odd" (one) / two</button>
<p id=out></p><p hidden>Secret</p><p id=late></p>
<script>
setTimeout(async () => { await fetch("/tasks"); late.textContent = "Arrived late" }, 700);
</script>"""
JOURNEYS = {
    "fields": [
        {"fill": {"Title": "Ferns", "Size": "large", "Urgent": "true", "Colour": "Red"}},
        "click Save",
        "expect_text Ferns,true,true",
        "expect_no_text Secret",
    ],
    "typed": [{"fill": {"Title": "Ferns"}}, "expect_text Ferns"],
    "late": ["expect_no_text Arrived late"],
    "error": [{"click": """Bob's "odd" (one) / two"""}, "click Publish"],
    "nowhere": ["goto /nowhere", "expect_no_text Ferns"],
}


def travel(tmp_path, files, criteria=None, **options):
    command = f"{sys.executable} app.py"
    with serving(tmp_path, BRIEF, files, command) as (executor, contract, service, artifacts):
        return browser_lane(executor, criteria or contract.criteria, service, artifacts, **options)


def criteria_for(journeys):
    steps = TypeAdapter(Journey).validate_python
    return [
        Criterion(id=name, text=name, source="brief", lane=Lane.BROWSER, journey=steps(journey))
        for name, journey in journeys.items()
    ]


def test_journeys_pass_and_leave_pictures_and_playable_videos(tmp_path):
    result, stored = travel(tmp_path, reference_files())
    assert result.findings == ()
    assert [proof.status for proof in result.proofs] == ["passed", "passed"]
    assert [Path(place).suffix for place in stored] == [".png", ".webm"] * 2
    assert Path(stored[0]).read_bytes().startswith(b"\x89PNG")
    frame = tmp_path / "frame.png"
    subprocess.run(
        [find_ffmpeg(), "-v", "error", "-i", stored[1], "-update", "1", frame], check=True
    )
    assert frame.stat().st_size > 0


@pytest.mark.parametrize("fault", ["dead_button", "dead_delete_button"])
@pytest.mark.sample("dead_button")
def test_a_dead_button_fails_its_journey(tmp_path, fault):
    result, stored = travel(tmp_path, reference_files(fault), patience_s=2)
    finding = result.findings[0]
    assert finding.signature.startswith(FAULTS[fault].signature)
    assert "Chores" in finding.observed and "click" in finding.sent
    assert "127.0.0.1" not in finding.model_dump_json()
    assert len(stored) == 4


def test_an_awkward_page(tmp_path):
    files = reference_files() | {"index.html": AWKWARD}
    result, _ = travel(tmp_path, files, criteria_for(JOURNEYS), patience_s=2)
    assert signatures(result) == [
        "browser:text_missing:typed step 2",
        "browser:text_present:late step 1",
        "browser:element_not_found:error step 2",
        "browser:page_not_served:nowhere step 1",
    ]
    assert result.proofs[0].status == "passed"
    assert "missing is not defined" in result.findings[2].observed


@pytest.mark.parametrize(("tool", "named"), [("chromium", "Chromium"), ("ffmpeg", "ffmpeg")])
def test_a_missing_tool_blocks_and_says_what_to_install(tmp_path, monkeypatch, tool, named):
    monkeypatch.setattr(lane, f"find_{tool}", lambda *settings: None)
    with pytest.raises(EnvironmentBlocked, match=f"needs {named}.*apt-get install {tool}"):
        travel(tmp_path, reference_files())


def test_a_configured_browser_is_the_only_one_tried_and_a_snap_is_none(tmp_path):
    program = tmp_path / "chromium"
    assert find_chromium(Settings(chromium=program)) is None
    program.write_text("#!/bin/sh\nexec /snap/bin/chromium\n")
    program.chmod(0o755)
    assert find_chromium(Settings(chromium=program)) is None
    program.write_text("#!/bin/sh\n")
    assert find_chromium(Settings(chromium=program)) == program


LINKS = """<!doctype html><title>Links</title><p id=made></p>
<label>Code <input id=typed></label>
<button onclick="said.textContent = typed.value == code ? 'Found ' + code : 'No'">Look up</button>
<p id=said></p><script>
const code = "a+" + Math.random().toString(36).slice(2);
made.textContent = `Made ${code} at ${location.origin}/, not http://example.invalid/x`;
</script>"""


def test_a_journey_matches_a_pattern_and_reuses_what_it_captured(tmp_path):
    capture = {"expect_match": r"Made (?P<code>\S+) at (?<own>\S+), not (?P<other>\S+)"}
    look_up = [{"fill": {"Code": "${code}"}}, "click Look up", "expect_match Found ${code}$"]
    journeys = {
        "reuses": [capture, *look_up, "goto ${own}"],
        "absent": [r"expect_match Made \d+ links"],
        "leaves": [capture, "goto ${other}"],
    }
    files = reference_files() | {"index.html": LINKS}
    result, _ = travel(tmp_path, files, criteria_for(journeys), patience_s=1)
    assert signatures(result) == [
        "browser:text_missing:absent step 1",
        "browser:page_not_served:leaves step 2",
    ]
    assert result.proofs[0].status == "passed"


WIDE = """<!doctype html><title>Wide</title><body style="overflow-x: hidden">
<form onsubmit="wide.hidden = false; return false"><label>Title <input></label></form>
<div style="overflow: auto"><p style="width: 900px">This box scrolls.</p></div>
<p id=wide hidden style="width: 600px">Added</p>"""


def test_a_journey_sets_the_screen_presses_a_key_and_sees_an_overflow(tmp_path):
    adds = [{"fill": {"Title": "Milk"}}, "press Enter", "expect_text Added", "expect_no_overflow"]
    journey = ["viewport 375x667", "goto /", "expect_no_overflow", *adds]
    files = reference_files() | {"index.html": WIDE}
    result, _ = travel(tmp_path, files, criteria_for({"phone": journey}), patience_s=1)
    assert signatures(result) == ["browser:page_overflows:phone step 7"]
    assert "on a screen of 375 px, and <p#wide>" in result.findings[0].expected


@pytest.mark.parametrize(
    ("pattern", "why"), [("(", "regular expression"), (".*", "proves nothing")]
)
def test_a_useless_pattern_is_refused(pattern, why):
    with pytest.raises(ValueError, match=why):
        criteria_for({"a": [{"expect_match": pattern}]})
