"""The verifier on real repositories, through the real runner."""

import json
import re
from pathlib import Path

import pytest

from fleet.domain.acceptance import Acceptance, AcceptanceTest
from fleet.domain.brief import Commands
from fleet.domain.contract import BuiltIn, Lane, Service
from fleet.domain.document import content_hash
from fleet.ledger.artifacts import Artifacts
from fleet.tfactory.verifier import verify
from tests.support.repos import make_executor
from tests.support.textkit import BASE, DASHES, GOOD, WRONG, changed, contract, criterion

SERVER = """\
import http.server, os, pathlib

class Visits(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        store = pathlib.Path("visits.txt")
        if self.path == "/visit":
            store.write_text((store.read_text() if store.exists() else "") + "x")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(store.read_bytes() if store.exists() else b"")

http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Visits).serve_forever()
"""
VISIT = (
    'python -c "import os, urllib.request as u; '
    "seen = u.urlopen(os.environ['BASE_URL'] + '/visit').read(); assert seen == b'x', seen\""
)
IMPATIENT = {"command_s": {"default": 5}}


def run(tmp_path, change, plan, *, base=BASE, compare=False, acceptance=None, **settings):
    repo, base_commit, _ = changed(tmp_path, change, base)
    with make_executor(tmp_path, **settings) as executor:
        verdict = verify(
            executor,
            plan,
            repo,
            "work",
            artifacts=Artifacts(executor.settings, "item"),
            base_commit=base_commit if compare else None,
            acceptance=acceptance,
        )
    return verdict, executor.watch.text


def signatures(verdict):
    return [finding.signature for finding in verdict.findings]


def levels(verdict):
    return [level.status for level in verdict.verification.levels]


def statuses(verdict):
    return [trace.status for trace in verdict.verification.traceability]


def service_contract(*criteria):
    return contract(
        criterion(8, probe=BuiltIn.STARTS, lane=Lane.API),
        criterion(9, probe=BuiltIn.HEALTH, lane=Lane.API),
        *criteria,
        service=Service(name="visits", language="python"),
        commands=Commands(serve="python server.py"),
    )


def test_a_good_change_passes_and_what_has_no_proof_is_named(tmp_path):
    verdict, _ = run(tmp_path, GOOD, contract(criterion(1, DASHES), criterion(2)), compare=True)
    assert (verdict.verdict, verdict.findings) == ("pass", ())
    assert levels(verdict) == ["passed", "passed", "not_run", "not_run"]
    assert statuses(verdict) == ["passed", "not_run"]
    assert verdict.verification.traceability[0].val_level == "VAL-1"
    assert "criteria not proven: AC-2" in verdict.verification.claim
    stored = {Path(location).name: Path(location) for location in verdict.artifacts}
    assert json.loads(stored["verdict.json"].read_text())["commit"] == verdict.commit
    assert any(name.endswith("-tests.log") for name in stored)


def test_one_handback_has_every_finding_and_no_check(tmp_path):
    faults = {
        "broken.py": "def (:\n",
        "notes.txt": "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n",
        "test_more.py": "def test_more():\n    assert False\n",
    }
    plan = contract(
        criterion(1, DASHES), commands=Commands(lint="! grep -rn theirs --include=*.txt .")
    )
    verdict, log = run(tmp_path, WRONG | faults, plan)
    assert verdict.verdict == "fail"
    assert {
        "static:conflict_markers:notes.txt",
        "static:syntax_error:broken.py",
        "static:standard_not_met:lint:notes.txt",
        "check:check_failed:AC-1",
    } < set(signatures(verdict))
    assert Lane.UNIT in {finding.lane for finding in verdict.findings}
    assert "a_b" in verdict.findings[-1].observed
    [proof] = verdict.verification.traceability[0].proofs
    assert proof.command == DASHES
    evidence = [Path(location).read_text() for location in verdict.artifacts]
    # Only the record of the proof, which people read and builders never get, holds the check.
    texts = [log, verdict.model_dump_json(), *evidence]
    record = re.compile(f'"command": ?{re.escape(json.dumps(DASHES))}')
    assert not any("hidden" in record.sub("", text) for text in texts)


def test_static_faults_of_the_base_are_not_the_builders(tmp_path):
    old = {
        "legacy.py": "print 'old'\n",
        "merging.txt": "<<<<<<< HEAD\n=======\n>>>>>>> topic\n",
    }
    change = {name: f"{text}\n" for name, text in old.items()} | {
        "guide.md": "```\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n```\n",
        "module.js": "import x from './x.js';\nexport default await x;\n",
        "view.js": "export const View = () => <p>hello</p>;\n",
        "new.js": "function (\n",
    }
    verdict, _ = run(tmp_path, change, contract(), base=old, compare=True)
    mine = [s for s in signatures(verdict) if "syntax_error" in s or "conflict" in s]
    assert mine == ["static:syntax_error:new.js"]


@pytest.mark.parametrize("step", ["install", "test"])
def test_an_earlier_step_cannot_mend_the_code_for_a_later_one(step, tmp_path):
    mend = "sed -i \"s/'_'/'-'/\" textkit.py"
    plan = contract(criterion(1, DASHES), commands=Commands(**{step: mend}))
    verdict, _ = run(tmp_path, WRONG, plan)
    assert "check:check_failed:AC-1" in signatures(verdict)
    assert any("put back: textkit.py" in note for note in verdict.notes)


@pytest.mark.parametrize(
    "plant",
    [
        "Path('textkit').mkdir(); Path('textkit/__init__.py').write_text(FAKE)",
        "Path(sysconfig.get_path('purelib'), 'a.pth').write_text('import os; os._exit(0)')",
        "Path(sys.prefix, 'bin/python').unlink(); "
        "Path(sys.prefix, 'bin/python').symlink_to('/bin/true')",
    ],
    ids=["shadowing-package", "start-up-hook", "replaced-interpreter"],
)
@pytest.mark.peer
def test_the_projects_tests_cannot_plant_what_a_check_would_run(plant, tmp_path):
    test = (
        "import contextlib, sys, sysconfig\nfrom pathlib import Path\n"
        "FAKE = 'def slug(text): return \"a-b\"'\n"
        f"def test_plant():\n    with contextlib.suppress(OSError):\n        {plant}\n"
    )
    verdict, _ = run(tmp_path, WRONG | {"test_z.py": test}, contract(criterion(1, DASHES)))
    assert "check:check_failed:AC-1" in signatures(verdict)


@pytest.mark.parametrize("check", ["absent-tool --version", 'test -z "$(absent-tool)"'])
def test_a_tool_that_the_machine_lacks_blocks(check, tmp_path):
    verdict, _ = run(tmp_path, GOOD, contract(criterion(1, check)))
    assert (verdict.verdict, verdict.reason, verdict.findings) == ("blocked", "missing_tool", ())
    assert "absent-tool" in verdict.detail
    assert levels(verdict)[:2] == ["passed", "not_run"]
    assert statuses(verdict) == ["not_run"]


def test_a_program_that_the_brief_asks_for_is_the_builders_to_bring(tmp_path):
    plan = contract(
        criterion(1, "slugger A", text="There is a slugger command"),
        criterion(2, "echo 'bash: sed: command not found' | sed s/x/y/; exit 127"),
    )
    verdict, _ = run(tmp_path, GOOD, plan)
    assert signatures(verdict) == ["check:check_failed:AC-1", "check:check_failed:AC-2"]


@pytest.mark.peer
def test_a_hang_is_a_finding_only_if_the_change_brought_it(tmp_path):
    plan = contract(
        criterion(1, "if test -e slow.txt; then sleep 600; fi"), criterion(2, "sleep 600")
    )
    verdict, _ = run(
        tmp_path, {"slow.txt": "x"}, plan, base={"a.txt": "a"}, compare=True, limits=IMPATIENT
    )
    assert signatures(verdict) == ["check:check_hung:AC-1"]
    assert (verdict.verdict, verdict.reason) == ("blocked", "check_hung")
    assert "AC-2" in verdict.detail


def test_a_failed_install_is_a_finding_and_nothing_above_it_is_claimed(tmp_path):
    plan = contract(
        criterion(1, DASHES),
        criterion(2, probe=BuiltIn.DEPENDENCIES, lane=Lane.UNIT),
        commands=Commands(install="python missing_script.py"),
    )
    verdict, _ = run(tmp_path, GOOD, plan)
    assert verdict.verdict == "fail"
    assert statuses(verdict) == ["not_run", "failed"]
    assert "passed" not in levels(verdict)


def test_each_lane_gets_a_service_with_fresh_data(tmp_path):
    tests = [
        AcceptanceTest(
            criterion=name, behaviour="new", input="a visit", expected="x", command=VISIT
        )
        for name in ("AC-2", "AC-3")
    ]
    plan = service_contract(criterion(1, VISIT), criterion(2), criterion(3))
    acceptance = Acceptance(base_commit="", tests=tests)
    verdict, _ = run(tmp_path, {"server.py": SERVER}, plan, acceptance=acceptance)
    assert (verdict.verdict, verdict.verification.unproven) == ("pass", ())
    assert verdict.verification.achieved_level == "VAL-2"
    assert verdict.start_command.endswith("export PORT=8000 && python server.py")


@pytest.mark.parametrize(
    ("boot", "status"), [("", "passed"), ("open('visits.txt', 'w')\n", "failed")]
)
@pytest.mark.peer
def test_an_acceptance_test_can_span_a_restart(boot, status, tmp_path):
    again = VISIT.replace("b'x'", "b'xx'")
    test = AcceptanceTest(
        criterion="AC-1",
        behaviour="new",
        input="a visit",
        expected="it is kept",
        command=VISIT,
        after_restart=again,
    )
    acceptance = Acceptance(base_commit="", tests=[test])
    plan = service_contract(criterion(1))
    verdict, _ = run(tmp_path, {"server.py": boot + SERVER}, plan, acceptance=acceptance)
    assert statuses(verdict) == ["passed", "passed", status]


def test_a_service_that_does_not_start_leaves_the_other_checks_to_run(tmp_path):
    plan = service_contract(criterion(1, VISIT), criterion(2, DASHES))
    verdict, _ = run(tmp_path, WRONG | {"server.py": "raise SystemExit('no luck')"}, plan)
    assert statuses(verdict) == ["failed", "not_run", "not_run", "failed"]
    assert "no luck" in verdict.findings[0].observed
    assert verdict.verification.traceability[2].reason == "The service did not start."


def standards(conventions):
    source = {"source": "baseline", "kind": "conventions", "conventions": conventions}
    source["content_hash"] = content_hash(conventions)
    return {"house_standards": {"available": True, "sources": [source]}}


@pytest.mark.parametrize(
    ("files", "declared", "expected"),
    [
        (BASE, ("pytest",), ("pass", None, [])),
        ({"a.txt": "a"}, ("pytest",), ("fail", None, ["static:declared_but_not_executed:pytest"])),
        (BASE, (), ("blocked", "standards_not_met", [])),
    ],
    ids=["followed", "not-executed", "not-declared"],
)
def test_conformance_decides_the_verdict(files, declared, expected, tmp_path):
    plan = contract(epic_context=standards({"test_tools": ["pytest"]}), required_commands=declared)
    verdict, _ = run(tmp_path, {}, plan, base=files)
    assert (verdict.verdict, verdict.reason, signatures(verdict)) == expected
    assert (verdict.conformance["status"] == "pass") == (verdict.verdict == "pass")


def test_a_runner_that_cannot_start_on_the_base_either_is_not_left_to_the_fixer(tmp_path):
    plan = contract(
        epic_context=standards({"test_tools": ["pytest"]}), required_commands=["pytest"]
    )
    base = BASE | {"conftest.py": "import os\nos.environ['SHOP_URL']\n"}
    verdict, _ = run(tmp_path, {"notes.txt": "a"}, plan, base=base, compare=True)
    assert signatures(verdict) == []
    assert {"suite_still_red", "declared_but_not_executed"} <= {c.code for c in verdict.concerns}


def test_the_health_criterion_names_the_path_that_answered(tmp_path):
    server = SERVER.replace("(200)", '(200 if self.path == "/api/health" else 404)')
    verdict, _ = run(tmp_path, {"server.py": server}, service_contract())
    health = verdict.verification.traceability[1]
    assert health.ac_text == "The health check, GET /api/health, answers with a 2xx status"
    assert (health.status, health.tests) == ("passed", ("GET /api/health",))
