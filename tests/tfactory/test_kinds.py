"""Each kind's proof refuses, and its honest twin passes."""

import pytest

from fleet.domain.kind import Kind
from fleet.onboarding.dependencies import versions_in
from fleet.tfactory.gate import Phase
from tests.support.gating import objections, verdict_on
from tests.support.textkit import BASE, DASHES, GOOD, LOWER, contract, criterion

SOURCE, TESTS = "textkit.py", "test_textkit.py"
DASHING = {SOURCE: GOOD[SOURCE]}


def judged(tmp_path, kind, edits, *gates, base=BASE, check=LOWER, **fields):
    plan = contract(criterion(1, check), kind=Kind(kind), **fields)
    verdict = verdict_on(tmp_path, base, edits, plan, *gates)
    return objections(verdict), "\n".join(verdict.notes)


@pytest.mark.parametrize(
    ("kind", "edits", "fits"),
    [
        ("docs", {"README.md": "Hi\n", SOURCE: f"# Slugs\n{BASE[SOURCE]}"}, True),
        ("docs", {"README.md": "Hi\n"} | DASHING, False),
        ("docs", {"docs/requirements.txt": "sphinx\n"}, False),
        ("docs", {"docs/conf.py": "import os\n"}, False),
        ("tests", {"test_spaces.py": GOOD["test_spaces.py"]}, True),
        ("tests", GOOD, False),
        ("dependencies", {"requirements.txt": "six==1.17.0\n"}, True),
        ("dependencies", DASHING, False),
        ("refactor", {"limits.json": "{}"}, False),
    ],
)
def test_a_stated_kind_is_checked_against_the_diff(tmp_path, kind, edits, fits):
    raised, _ = judged(tmp_path, kind, edits, "declared kind", kind_is_stated=True)
    assert raised == ([], [] if fits else ["kind_mismatch"])


@pytest.mark.parametrize("kind", ["docs", "tests", "dependencies"])
def test_a_planners_wrong_kind_gets_round_no_gate(tmp_path, kind):
    raised, notes = judged(tmp_path, kind, DASHING, Phase.READ)
    assert raised == (["untested_change"], []) and "verified as a feature" in notes


SAME = ("untested change", "edited tests", "the base's tests", "on the base", "same behaviour")
RENAMED = {name: text.replace("slug", "to_slug") for name, text in BASE.items()}


def test_a_refactoring_that_the_bases_tests_run_needs_no_new_test(tmp_path):
    edits = {SOURCE: "def slug(text):\n    lowered = text.lower()\n    return lowered\n"}
    raised, notes = judged(tmp_path, "refactor", edits, *SAME)
    assert raised == ([], []) and "1 of the base's tests still pass" in notes


@pytest.mark.parametrize(
    ("edits", "check"), [(DASHING, DASHES), ({"extra.py": "def more():\n    return 1\n"}, LOWER)]
)
def test_new_behaviour_is_no_refactoring(tmp_path, edits, check):
    raised, _ = judged(tmp_path, "refactor", edits, *SAME, check=check)
    assert raised == ([], ["behaviour_unguarded"])


def test_a_test_that_only_follows_a_rename_is_not_weakened(tmp_path):
    raised, notes = judged(tmp_path, "refactor", RENAMED, "edited tests", "the base's tests")
    assert raised == ([], []) and "only follow a rename" in notes


@pytest.mark.parametrize(
    ("intent", "concerns"), [("Rename slug to to_slug.", []), ("Tidy slug.", ["export_removed"])]
)
def test_a_public_name_may_go_only_if_the_brief_asks(tmp_path, intent, concerns):
    assert judged(tmp_path, "refactor", RENAMED, "exports", intent=intent)[0] == ([], concerns)


def test_a_rename_does_not_hide_a_new_expectation(tmp_path):
    edits = {
        SOURCE: RENAMED[SOURCE].replace("lower", "upper"),
        TESTS: RENAMED[TESTS].replace("'a'", "'A'"),
    }
    (findings, _), _ = judged(tmp_path, "refactor", edits, "the base's tests")
    assert set(findings) == {"test_weakened"}


@pytest.mark.parametrize(
    ("body", "concerns"),
    [("assert double(3) == 6", []), ("double(3)\n    assert double", ["tests_gain_nothing"])],
)
def test_new_tests_must_catch_a_mutant_that_the_base_misses(tmp_path, body, concerns):
    base = BASE | {SOURCE: f"{BASE[SOURCE]}\n\ndef double(n):\n    return n * 2\n"}
    edits = {"test_more.py": f"from textkit import double\n\n\ndef test_it():\n    {body}\n"}
    raised, notes = judged(tmp_path, "tests", edits, "tests gained", base=base)
    assert raised == ([], concerns)
    assert ("Lines gained: 1. Mutants newly caught" in notes) == (not concerns)


@pytest.mark.parametrize(("version", "concerns"), [("1.1", []), ("1.0", ["versions_unproven"])])
def test_a_change_of_dependencies_must_move_a_version(tmp_path, version, concerns):
    name = "docs/constraints.txt"
    base, edits = BASE | {name: "left==1.0\n"}, {name: f"# pinned\nleft=={version}\n"}
    raised, notes = judged(tmp_path, "dependencies", edits, "versions", base=base)
    assert raised == ([], concerns)
    assert ("left ==1.0 -> ==1.1" in notes) == (not concerns)


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("requirements.txt", "\ufeffA_b==1 \\\r\n  --hash=x\r\n-r more.txt\r\n", {"a-b": "==1"}),
        ("pyproject.toml", '[project]\nversion="3"\ndependencies=["a>=2"]', {"a": ">=2"}),
        ("setup.py", "setup(install_requires=['a >= 2', 'b'])", {"a": ">=2", "b": "any"}),
        ("setup.py", "setup(extras_require={'x': ['a[b]<3; os_name==\"nt\"']})", {"a": "<3"}),
        ("setup.cfg", "[options]\ninstall_requires =\n  a>=2  # why\n", {"a": ">=2"}),
        ("pom.xml", "<dependency><artifactId>a</artifactId><version>1</version>", {"a": "1"}),
        ("build.gradle.kts", 'api("g:a:1.2")', {"g:a": "1.2"}),
        ("Cargo.toml", '[dependencies]\na={version="1"}\nb="2"', {"a": "1", "b": "2"}),
        ("uv.lock", '[[package]]\nname="a"\nversion="1"', {"a": "1"}),
        ("web/package.json", '{"version":"9","devDependencies":{"a":"^1"}}', {"a": "^1"}),
        ("package-lock.json", '{"packages":{"":{},"node_modules/a":{"version":"1"}}}', {"a": "1"}),
        ("go.mod", "module m\nrequire (\n\tx.test/a v1.2.0\n)\n", {"x.test/a": "v1.2.0"}),
        ("yarn.lock", '"@s/a@^1":\n  version "1.4"\n', {"@s/a": "1.4"}),
        ("package.json", "{broken", {}),
    ],
)
def test_versions_are_read(path, text, found):
    assert versions_in(path, text) == found


def test_a_speed_up_is_a_ratio_with_its_spread(tmp_path, monkeypatch):
    """The command really runs on both sides. Its time is what it prints, so no clock decides."""

    def printed(project, side, command, deadline):
        return float(project.run(command, quiet=True).output)

    monkeypatch.setattr("fleet.tfactory.gates.timing._seconds", printed)
    base = BASE | {"cost.sh": "echo 4\n", "bench.sh": "cat cost.sh | sh\n"}
    for name, concerns, ratio in (("cost.sh", [], "0.25"), ("bench.sh", ["not_faster"], "1.00")):
        (folder := tmp_path / name).mkdir()
        setting = {"base": base, "benchmark": "sh bench.sh"}
        raised, notes = judged(folder, "performance", {name: "echo 1\n"}, "timing", **setting)
        assert raised == ([], concerns) and f"(ratio {ratio} to {ratio}," in notes


def test_a_benchmark_that_fails_holds_the_work(tmp_path):
    raised, _ = judged(tmp_path, "performance", DASHING, "timing", benchmark="exit 3")
    assert raised == ([], ["not_faster"])
