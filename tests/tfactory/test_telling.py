"""What a person must hear of, although every test passes."""

from types import SimpleNamespace

import pytest

from fleet.domain.baseline import Baseline
from fleet.onboarding.dependencies import dependencies_in
from fleet.project.testrun import Case, TestRun
from fleet.tfactory.gates import diff, slower_tests
from tests.support.gating import objections, verdict_on
from tests.support.textkit import BASE, contract


def concerns(tmp_path, base, edits, gate):
    return objections(verdict_on(tmp_path, base, edits, contract(), gate))[1]


@pytest.mark.parametrize(
    ("path", "after", "is_held"),
    [
        ("shop/migrations/0001_initial.py", "x = 2\n", True),
        ("alembic/versions/ab12_users.py", None, True),
        ("db/migration/V1__users.sql", "x = 2\n", True),
        ("prisma/migrations/20240101_init/migration.sql", "x = 2\n", True),
        ("sql/V2_1__users.sql", "x = 2\n", True),
        ("schema/001_users.up.sql", "x = 2\n", True),
        ("migration/src/m20220101_000001_users.rs", None, True),
        ("migrations/Version20240101.php", "x = 2\n", True),
        ("resources/db/changelog/001-users.yaml", "x = 2\n", True),
        ("docs/changelog/1234.yaml", None, False),
        ("shop/migrations/0001_initial.py", "x = 1  # Why.\n", False),
        ("migrations/env.py", "x = 2\n", False),
    ],
)
def test_a_migration_of_the_base(tmp_path, path, after, is_held):
    edits = {path: after, "shop/migrations/0002_next.py": "y = 'new'\n"}
    held = concerns(tmp_path, {path: "x = 1\n"}, edits, "migrations")
    assert held == ["migration_edited"] * is_held


F, GO = "def f(): ...\n", "package %s\nfunc F() {}\n"


@pytest.mark.parametrize(
    ("base", "edits", "is_held"),
    [
        ({"kit.py": F}, {"kit.py": "def g(): ...\n"}, True),
        ({"kit.py": F}, {"kit.py": "from more import f\n", "more.py": F}, False),
        ({"kit.py": f"__all__ = ['f']\n{F}"}, {"kit.py": f"__all__ = []\n{F}"}, True),
        ({"kit/__init__.py": "from ._a import f\n"}, {"kit/__init__.py": ""}, True),
        ({"kit.py": "__all__ = 'f g'.split()\n"}, {"kit.py": "__all__ = ['f', 'g']\n"}, False),
        ({"kit/_a.py": F}, {"kit/_a.py": ""}, False),
        ({"kit.py": "import os\nlog = 1\ndef _f(): ...\n"}, {"kit.py": ""}, False),
        ({"kit.js": "export function f() {}\n"}, {"kit.js": "function f() {}\n"}, True),
        ({"kit.js": "export function f() {}\n"}, {"kit.js": "export { f } from './a.js'\n"}, False),
        ({"a.go": GO % "kit"}, {"a.go": "package kit\n"}, True),
        ({"a.go": GO % "kit"}, {"a.go": "package kit\n", "b.go": GO % "kit"}, False),
        ({"a.go": GO % "main"}, {"a.go": "package main\n"}, False),
        ({"src/lib.rs": "pub fn f() {}"}, {"src/lib.rs": "fn f() {}"}, True),
        ({"src/lib.rs": "pub fn f() {}"}, {"src/lib.rs": "pub use a::f;"}, False),
        ({"src/a.rs": "pub fn f() {}"}, {"src/a.rs": ""}, False),
        ({"A.java": "public class A { public int b; }"}, {"A.java": "public class A {}"}, True),
        ({"A.java": "class A { public int b; }"}, {"A.java": "class A {}"}, False),
    ],
)
def test_an_exported_name(tmp_path, base, edits, is_held):
    assert concerns(tmp_path, base, edits, "exports") == ["export_removed"] * is_held


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements-dev.txt", "\ufeff# why\r\n-r base.txt\r\nKit>=1\r\n"),
        ("pyproject.toml", '[project.optional-dependencies]\nx = ["kit[a]; os_name"]\n'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "3"\nkit = "1"\n'),
        (
            "pyproject.toml",
            '[tool.setuptools]\npackages = ["a"]\n[project]\ndependencies = ["kit"]',
        ),
        ("setup.py", "setup(install_requires=['kit'])"),
        ("web/package.json", '{"devDependencies": {"kit": "1"}}'),
        ("Cargo.toml", "[target.x.dependencies]\nkit = { version = '1' }\n"),
        ("go.mod", "module a\nrequire (\n\tkit v1.0.0\n\tother v1.0.0 // indirect\n)\n"),
        ("pom.xml", "<artifactId>a</artifactId><dependency>\n<artifactId>kit</artifactId>"),
    ],
)
def test_the_dependencies_of_a_manifest(path, text):
    assert set().union(*dependencies_in(path, text).values()) == {"kit"}


def test_a_new_dependency_is_named_and_a_new_version_is_not(tmp_path):
    base, edits = {"requirements.txt": "a==1\n"}, {"requirements.txt": "a==2\nb\n"}
    verdict = verdict_on(tmp_path, base, edits, contract(), "dependencies")
    assert objections(verdict) == ([], [])
    assert "New dependencies in requirements.txt: b." in verdict.notes


@pytest.mark.parametrize("pause_s", [slower_tests.MORE_S + 0.1, 0])
def test_a_test_that_became_far_slower_is_named(tmp_path, pause_s):
    source = (
        f"import time\n\n\ndef slug(text):\n    time.sleep({pause_s})\n    return text.lower()\n"
    )
    verdict = verdict_on(tmp_path, BASE, {"textkit.py": source}, contract(), "slower tests")
    assert objections(verdict) == ([], [])
    named = [note.split()[0] for note in verdict.notes if "far slower" in note]
    assert named == ["test_textkit.py::test_lower"] * bool(pause_s)


@pytest.mark.parametrize("is_huge", [True, False])
def test_a_file_too_large_to_compare_is_held(tmp_path, is_huge):
    rows = "x" * (diff.MAX_TEXT_BYTES if is_huge else 9) + "\n"
    held = concerns(tmp_path, BASE, {"rows.csv": rows}, "diff gates")
    assert held == ["change_not_read"] * is_huge


ONE = "pub fn one() -> u8 {\n    1\n}\n"
TESTS = "#[cfg(test)]\nmod tests {\n    const ONE: u8 = %d;\n}\n"


@pytest.mark.parametrize(
    ("after", "is_tested"),
    [
        (ONE.replace("1", "assert!(true);\n    2") + TESTS % 1, False),
        (ONE.replace("1", "2") + TESTS % 2, True),
        (ONE.replace("1", "2") + TESTS % 1 + "#[test]\nfn runs() { one(); }\n", True),
        ("/// assert_eq!(a::one(), 2);\n" + ONE.replace("1", "2") + TESTS % 1, True),
        (ONE.replace("1", "2") + TESTS % 1 + "proptest! {\n#[test]\nfn p(a in 0..9) {}\n}\n", True),
    ],
    ids=["an assertion in the product", "a test module", "a test", "a doc test", "a macro"],
)
def test_rusts_tests_stand_in_its_source(tmp_path, after, is_tested):
    base, edits = {"src/lib.rs": ONE + TESTS % 1}, {"src/lib.rs": after}
    verdict = verdict_on(tmp_path, base, edits, contract(), "untested change")
    assert objections(verdict)[0] == ([] if is_tested else ["untested_change"])


def test_the_slower_test_is_found_among_a_hundred_thousand():
    names = [f"test_kit.py::test_it[{number}]" for number in range(100_000)]
    suite = TestRun(
        "pytest", dict.fromkeys(names, Case("passed")) | {names[7]: Case("passed", "", 9)}
    )
    baseline = Baseline(commit="base", results=dict.fromkeys(names, "passed"))
    context = SimpleNamespace(baseline=baseline, suite=suite, head=None, test=lambda *_: suite)
    assert [concern.subject for concern in slower_tests.run(context).concerns] == [names[7]]
