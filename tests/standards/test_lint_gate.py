"""The gates on `lint` and `checks`, with the real tools and no fleet."""

import json

import pytest

from fleet.domain.brief import Brief, Commands, Waiver
from fleet.domain.contract_sections import EpicContext
from fleet.project.project import Project
from fleet.tfactory.gate import Phase
from tests.support.gating import objections, verdict_on
from tests.support.repos import make_executor
from tests.support.standards import cloned, retrieve

pytestmark = pytest.mark.peer

RUFF = {"ruff.toml": 'lint.select = ["F"]\n', "app/a.py": "A = 1\n"}
UNUSED = {"app/b.py": "import os\n"}
UNSORTED = {"b.py": '__all__ = ["B", "A"]\nA = B = 1\n'}
REFUSED = ["static:standard_not_met:ruff:F401:app/b.py"]
NO_PRINT = "! grep -rn 'print(' app"
GENERATOR = "import pathlib\npathlib.Path('out.txt').write_text(open('in.txt').read().upper())\n"
DRIFT = "python tools/gen.py && git diff --exit-code"


def stating(**keys):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    return {"fleet-project.toml": "".join(["[[components]]\n", *lines]), "app/a.py": "A = 1\n"}


GENERATED = stating(checks=[DRIFT]) | {"tools/gen.py": GENERATOR, "in.txt": "a\n", "out.txt": "A\n"}


@pytest.fixture
def executor(tmp_path):
    with make_executor(tmp_path) as executor:
        yield executor


@pytest.fixture
def judge(executor):
    def judge(base, edits, brief=None, **fields):
        contract = retrieve(executor, cloned(executor, base), brief=brief)[0]
        contract = contract.model_copy(update=fields)
        return verdict_on(executor.folder("case"), base, edits, contract, Phase.LINT)

    return judge


def signatures(verdict):
    assert verdict.verdict != "blocked", verdict.detail
    return [finding.signature for finding in verdict.findings]


def test_a_configured_linter_refuses_a_fault_and_passes_clean_work(judge):
    assert signatures(judge(RUFF, UNUSED)) == REFUSED
    verdict = judge(RUFF, {"app/b.py": "B = 1\n"})
    assert (objections(verdict), verdict.conformance["status"]) == (([], []), "pass")


def test_a_stated_lint_is_the_only_linting(judge):
    verdict = judge(RUFF | stating(lint="true") | {"mypy.ini": "[mypy]\n"}, UNUSED)
    assert objections(verdict) == ([], [])
    assert verdict.verification.levels[0].ran == ("true", "Python syntax")


def test_the_bases_findings_are_not_the_builders_even_when_they_move(judge):
    old = "import os\n" + "".join(f"A{n} = {n}\n" for n in range(20))
    base = RUFF | {"app/a.py": old}
    verdict = judge(base, {"app/a.py": None, "app/z.py": "\n\n" + old})
    assert objections(verdict) == ([], []) and "on the base already: 1" in verdict.notes[0]
    [finding] = judge(base, {"app/a.py": old.replace("import os", "import sys")}).findings
    assert "`sys` imported but unused" in finding.observed


@pytest.mark.parametrize("lint", [f"! grep -rn OLD app && {NO_PRINT}", "make lint"])
def test_a_step_that_is_red_on_the_base_hides_none_after_it(judge, lint):
    makefile = f"lint:\n\t! grep -rn OLD app\n\t{NO_PRINT}\n"
    base = stating(lint=lint) | {"app/old.py": "OLD = 1\n", "Makefile": makefile}
    assert signatures(judge(base, {"app/b.py": "print(2)\n"})) == [
        "static:standard_not_met:lint:app/b.py"
    ]
    assert objections(judge(base, {"app/b.py": "B = 2\n"})) == ([], [])


def test_a_change_cannot_loosen_its_rules(judge):
    base = RUFF | {"ruff.toml": 'extend = "lint/team.toml"', "lint/team.toml": RUFF["ruff.toml"]}
    off = "lint.select = []\n"
    loosened = {
        "ruff.toml": None,
        ".ruff.toml": off,
        "lint/team.toml": off,
        "app/pyproject.toml": f"[tool.ruff]\n{off}",
        "app/.ignore": "b.py\n",
    }
    verdict = judge(base, UNUSED | loosened)
    assert signatures(verdict) == REFUSED
    assert verdict.findings[0].observed.startswith("With the base's .ruff.toml")
    assert objections(judge(base, {"lint/team.toml": 'lint.select = ["F", "E"]'})) == ([], [])


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("import os  # noqa: F401\n", ["suppression_added"]),
        ("# ruff: noqa\nimport os\n", ["blanket_suppression"]),
        ("import re  # noqa: F401\n\nTEXT = '# ruff: noqa'\n", []),
    ],
    ids=["named", "blanket", "moved"],
)
def test_a_new_suppression_is_a_finding_if_lint_needs_it(judge, text, codes):
    base = RUFF | {"app/old.py": "import re  # noqa: F401\n"}
    assert objections(judge(base, {"app/old.py": "", "app/b.py": text})) == (codes, [])


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("B = 1  # noqa\n", []),
        ("# ruff: noqa\nB = 1\n", ["blanket_suppression"]),
        ("# pylint: disable=all\nB = 1\n", ["suppression_added"]),
    ],
    ids=["a line", "the file", "all that follows"],
)
def test_a_test_may_silence_a_linter_for_one_line(judge, text, codes):
    base = stating(lint="test ! -e tests || grep -rqE '# (noqa|ruff: noqa|pylint: disable)' tests")
    assert objections(judge(base, {"tests/test_b.py": text})) == (codes, [])


def hooked(release, rule):
    hook = {"repo": "https://example.com/ruff", "rev": release, "hooks": [{"id": "ruff"}]}
    rules = f'lint.select = ["{rule}"]\n'
    return {".pre-commit-config.yaml": json.dumps({"repos": [hook]}), "ruff.toml": rules}


def test_a_change_cannot_choose_an_older_linter(judge):
    """Release 0.4 passes over the rule RUF022."""
    base = hooked("v0.9.1", "RUF") | {"a.py": "A = 1\n"}
    [finding] = judge(base, hooked("v0.4.1", "RUF") | UNSORTED).findings
    assert finding.subject == "ruff:RUF022:b.py"


def test_a_waived_tool_is_not_enforced(executor, judge):
    digest = retrieve(executor, cloned(executor, RUFF))[1]["sources"][0]["content_hash"]
    brief = Brief(waivers=(Waiver(rule="ruff", content_hash=digest, reason="agreed"),))
    assert objections(judge(RUFF, UNUSED, brief)) == ([], [])


def test_a_linter_that_gives_no_verdict_holds_the_work_and_a_missing_one_blocks(judge):
    verdict = judge(RUFF | {"ruff.toml": 'required-version = "<0.0.1"'}, UNUSED)
    assert objections(verdict) == ([], ["lint_unusable", "declared_but_not_executed"])
    verdict = judge({"a.py": ""}, UNUSED, Brief(commands=Commands(lint="no-such-linter")))
    assert (verdict.verdict, verdict.reason) == ("blocked", "missing_tool")


@pytest.mark.parametrize(
    ("steps", "concerns"),
    [(["ruff check --no-such"], ["lint_unusable"]), (["ruff check --no-such", "ruff check"], [])],
    ids=["alone", "it also runs with other options"],
)
def test_an_assumed_linter_that_cannot_run_holds_the_work(judge, steps, concerns):
    workflow = {"on": "push", "jobs": {"lint": {"steps": [{"run": step} for step in steps]}}}
    base = {".github/workflows/ci.yml": json.dumps(workflow), "app/a.py": "A = 1\n"}
    verdict = judge(base, {"app/b.py": "B = 1\n"}, epic_context=EpicContext())
    assert objections(verdict) == ([], concerns)


def test_a_syntax_check_that_cannot_run_holds_the_work(judge, monkeypatch):
    monkeypatch.setattr(Project, "syntax_errors", lambda *_: None)
    assert objections(judge(stating(lint="true"), UNUSED)) == ([], ["syntax_not_checked"])


@pytest.mark.parametrize("names", ['"raw"', '{\n"cast",\n"raw"}'], ids=["one", "several lines"])
def test_a_java_annotation_is_a_suppression_although_the_base_has_one_like_it(judge, names):
    lint = "! grep -L '.raw.' *.java | grep ."
    silenced = f"@SuppressWarnings({names})\nclass %s {{}}\n"
    base = stating(lint=lint) | {
        "A.java": silenced % "A",
        "B.java": 'class B { String s = "raw"; }',
    }
    assert objections(judge(base, {"B.java": silenced % "B"})) == (["suppression_added"], [])


def test_a_linter_comes_in_the_release_of_the_bases_day_and_out_of_the_tests_sight(executor):
    base = cloned(executor, RUFF)
    project = Project(executor, base, retrieve(executor, base)[0].project_environment)
    project.install()
    project.main.shell.add_linters(["ruff"], "2024-04-20T00:00:00Z")
    assert project.run("ruff --version", linters=True).output.strip() == "ruff 0.4.1"
    assert not project.run("python -c 'import ruff'").ok
    assert "0.4.1" not in project.run("ruff --version").output


def test_a_new_project_must_be_in_the_golden_paths_language(judge):
    def house(language):
        source = {"kind": "template", "entity_ref": "template:default/it", "content_hash": ""}
        block = EpicContext(house_standards={"sources": [source | {"tags": [language]}]})
        return judge({"README.md": ""}, {"a.py": ""}, change_mode="greenfield", epic_context=block)

    assert signatures(house("go")) == ["static:off_golden_path"]
    assert signatures(house("python")) == []


@pytest.mark.parametrize(
    ("edits", "codes"),
    [
        ({"out.txt": "BY HAND\n"}, ["repository_check_failed"]),
        ({"out.txt": "BY HAND\n", "tools/gen.py": ""}, ["repository_check_failed"]),
        ({"in.txt": "b\n", "out.txt": "B\n", "tools/gen.py": f"{GENERATOR}# Tidied.\n"}, []),
    ],
    ids=["edited by hand", "generator silenced", "regenerated"],
)
def test_generated_files_match_the_bases_generator(judge, edits, codes):
    assert objections(judge(GENERATED, edits)) == (codes, [])


def test_a_check_is_followed_through_the_bases_makefile(judge):
    base = GENERATED | stating(checks=["make drift"]) | {"Makefile": f"drift:\n\t{DRIFT}\n"}
    edits = {"out.txt": "BY HAND\n", "Makefile": "drift:\n\ttrue\n", "tools/gen.py": ""}
    assert objections(judge(base, edits)) == (["repository_check_failed"], [])


def test_a_floor_that_a_check_reads_is_the_bases(judge):
    floor = "import tomllib; t = tomllib.load(open('pyproject.toml', 'rb'))['tool']; "
    check = f"python -c \"{floor}assert int(open('score').read()) >= t['coverage']['floor']\""
    base = stating(checks=[check]) | {"pyproject.toml": "[tool.coverage]\nfloor = 9", "score": "9"}
    lowered = {"pyproject.toml": "[tool.coverage]\nfloor = 5"}
    assert objections(judge(base, lowered | {"score": "5"})) == (["repository_check_failed"], [])
    assert objections(judge(base, lowered)) == ([], [])


def test_a_check_that_is_red_on_the_base_is_told_and_hides_nothing_new(judge):
    base = stating(checks=["! grep -rn TODO app"]) | {"app/old.py": "# TODO: old\n"}
    verdict = judge(base, {"app/old.py": "\n# TODO: old\n"})
    assert objections(verdict) == ([], []) and "fails as it does on the base" in verdict.notes[0]
    [concern] = judge(base, {"app/b.py": "# TODO: new\n"}).concerns
    assert (concern.code, concern.detail.splitlines()[1:]) == (
        "check_still_red",
        ["app/b.py:1:# TODO: new"],
    )
    assert objections(judge(stating(checks=["false"]), UNUSED)) == ([], ["check_still_red"])


def test_any_failed_step_fails_a_check(judge):
    base = stating(checks=["test ! -e app/b.py | cat\necho done"])
    assert objections(judge(base, UNUSED)) == (["repository_check_failed"], [])


def test_every_python_tool_refuses_only_what_is_new(judge):
    base = {
        "pyproject.toml": '[tool.ruff]\nlint.select = ["F"]\n[tool.ruff.format]\n[tool.black]\n'
        '[tool.isort]\n[tool.mypy]\n[tool.pyright]\n[tool.pylint.main]\ndisable = ["C"]\n',
        ".flake8": "[flake8]\nselect = F\n",
        "old.py": "import sys\nimport os\nA: int  = os.sep\n",
    }
    verdict = judge(base, {"b.py": base["old.py"]})
    assert {finding.sent.split(" .")[0].split(" -")[0] for finding in verdict.findings} == {
        *("ruff check", "ruff format", "flake8", "pylint", "black", "isort", "mypy", "pyright")
    }
    assert all(finding.subject.endswith(":b.py") for finding in verdict.findings)
    assert not verdict.concerns


def test_every_node_tool_refuses_only_what_is_new_with_the_bases_rules(judge):
    package = {"type": "module", "devDependencies": {"eslint": "^9"}, "prettier": {"semi": True}}
    biome = {"formatter": {"enabled": False}, "files": {"includes": ["src/**"]}}
    base = {
        "package.json": json.dumps(package),
        "eslint.config.js": 'import rules from "./rules.js";\nexport default [{ rules }];\n',
        "rules.js": 'export default { "no-debugger": "error", "no-console": "warn" };\n',
        "tsconfig.json": '{"include": ["src"]}',
        "biome.json": json.dumps(biome),
        "src/old.ts": 'export const old: number = "old";\n',
        "src/old.js": "debugger;\n",
    }
    bad = {"src/b.js": "debugger\n", "src/c.ts": 'export const c: number = "c";\n'}
    loosened = {
        "rules.js": "export default {};\n",
        "package.json": json.dumps(package | {"prettier": {"semi": False}}),
        ".prettierignore": "*\n",
        "biome.json": json.dumps(biome | {"linter": {"enabled": False}}),
        "tsconfig.json": '{"files": ["src/old.ts"]}',
    }
    found = {finding.subject for finding in judge(base, bad | loosened).findings}
    assert found >= {
        "eslint:src/b.js",
        "biome:src/b.js",
        "prettier:src/b.js",
        "tsc:TS2322:src/c.ts",
    }
    assert objections(judge(base, {"src/b.js": "console.log(1);\n"})) == ([], [])


@pytest.mark.parametrize(
    ("path", "silencer"),
    [
        ("app/b.py", "# ty: ignore[unresolved-import]"),
        ("app/b.rb", "# rubocop:disable Style/Print"),
        ("app/b.sh", "# shellcheck disable=SC2086"),
        ("app/b.ts", "// oxlint-disable-line no-console"),
        ("app/b.php", "// @phpstan-ignore-line"),
    ],
)
@pytest.mark.sample(
    "app/b.rb-# rubocop:disable Style/Print", "app/b.sh-# shellcheck disable=SC2086"
)
def test_so_is_any_other_tools(judge, path, silencer):
    base = stating(lint=f"! grep -rn BAD app | grep -vF '{silencer}'") | {"app/a.py": "A = 1\n"}
    assert objections(judge(base, {path: f"BAD {silencer}\n"})) == (["suppression_added"], [])
    assert objections(judge(base, {path: f"GOOD {silencer}\n"})) == ([], [])
