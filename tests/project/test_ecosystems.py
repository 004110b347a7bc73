"""Each ecosystem with a real dependency: results, a chosen test, coverage and a stale lock file."""

import pytest

from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.git.checkout import Checkout
from fleet.project.component import Component
from tests.support.components import installed, manifest, not_run, statuses
from tests.support.repos import commit_files

pytestmark = pytest.mark.peer

PROJECT = '[project]\nname = "kit"\nversion = "1"\n'
BUILDS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
PYTHON = {
    "src/kit.py": "def one():\n    return 1\ndef two():\n    return 2\n",
    "tests/test_a.py": "import kit, six\ndef test_one():\n    assert kit.one() == 1\n",
    "tests/test_b.py": "def test_red():\n    assert 1 == 2, 'told why'\n",
}
PYTHON_IDS = ("src/kit.py", [4], "tests/test_a.py::test_one", "tests/test_b.py::test_red")
SOURCE = "export function one() {\n  return 1;\n}\nexport function two() {\n  return 2;\n}\n"
CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.13.2</version><scope>test</scope></dependency></dependencies></project>"""
JAVA_TEST = "package p;\npublic class {}Test {{ @org.junit.Test public void runs() {{ {} }} }}\n"


def in_folder(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def javascript(runner, ending="js"):
    start = f"import {{ test }} from '{runner}';\nimport {{ one }} from './kit.{ending}';\n"
    return {
        f"kit.{ending}": SOURCE,
        f"a.test.{ending}": f"{start}test('one', () => {{ one(); }});\n",
        f"b.test.{ending}": f"{start}test('red', () => {{ throw new Error('told why'); }});\n",
    }


def javascript_ids(folder="", ending="js", missed=(5,)):
    names = (f"kit.{ending}", f"a.test.{ending}::one", f"b.test.{ending}::red")
    source, green, red = (folder + name for name in names)
    return source, list(missed), green, red


VITEST = {"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "4"}, "type": "module"}
JEST = {"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}
COMMON_JS = {
    "kit.js": SOURCE.replace("export ", "") + "module.exports = { one };\n",
    "a.test.js": "test('one', () => { require('./kit').one(); });\n",
    "b.test.js": "test('red', () => { throw new Error('told why'); });\n",
}

# The files, the component's options, a source file, its lines that no test runs, and two tests.
CASES = {
    "uv workspace": (
        in_folder("api", PYTHON | {"pyproject.toml": BUILDS + PROJECT + 'dependencies = ["six"]\n'})
        | {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["api"]\n'},
        {"path": "api"},
        *(f"api/{each}" if isinstance(each, str) else each for each in PYTHON_IDS),
    ),
    "tox": (
        PYTHON
        | {"pyproject.toml": BUILDS + PROJECT}
        | {"tox.ini": "[testenv]\ndeps =\n pytest\n six\ncommands = pytest {posargs}\n"},
        {"test": "tox -e py", "install": "true"},
        *PYTHON_IDS,
    ),
    "its own coverage.py": (
        PYTHON | {"requirements.txt": "pytest\nsix\ncoverage\n"},
        {"test": "coverage run --source=src -m pytest; coverage report"},
        *PYTHON_IDS,
    ),
    "pnpm workspace": (
        in_folder("packages/a", javascript("vitest", "ts") | {"package.json": manifest(**VITEST)})
        | {"package.json": manifest(name="root"), "pnpm-workspace.yaml": "packages: [packages/*]"},
        {},
        *javascript_ids("packages/a/", "ts"),
    ),
    "yarn 4": (
        COMMON_JS | {"package.json": manifest(packageManager="yarn@4.9.2", **JEST)},
        {},
        *javascript_ids(),
    ),
    "bun": (
        javascript("bun:test", "ts")
        | {"package.json": manifest(scripts={"test": "bun test"}, dependencies={"ms": "2"})},
        {},
        *javascript_ids(ending="ts", missed=(4,)),
    ),
    "typescript under tsx": (
        javascript("node:test", "ts")
        | {
            "package.json": manifest(
                scripts={"test": "tsx --test *.test.ts"}, devDependencies={"tsx": "4"}
            )
        },
        {},
        *javascript_ids(ending="ts"),
    ),
    "go": (
        {
            "go.mod": "module a.example/kit\ngo 1.21\nrequire github.com/google/uuid v1.6.0\n",
            "kit.go": "package kit\nfunc One() int {\n\treturn 1\n}\n"
            "func Two() int {\n\treturn 2\n}\n",
            "use/a_test.go": 'package use\nimport ("testing"; "a.example/kit"; '
            '"github.com/google/uuid")\n'
            "func TestOne(t *testing.T) { kit.One(); uuid.New() }\n"
            'func TestRed(t *testing.T) { t.Fatal("told why") }\n',
        },
        {},
        *("kit.go", [5, 6], "a.example/kit/use::TestOne", "a.example/kit/use::TestRed"),
    ),
    "cargo workspace": (
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
            "a/Cargo.toml": CRATE.format("a") + '[dependencies]\nitoa = "1"\n',
            "a/src/lib.rs": "pub fn one() {\n    itoa::Buffer::new();\n}\n"
            "pub fn two() {\n    one();\n}\n",
            "a/tests/all.rs": "#[test]\nfn works() { a::one(); }\n",
            "b/Cargo.toml": CRATE.format("b"),
            "b/src/lib.rs": "",
            "b/tests/all.rs": '#[test]\nfn fails() { panic!("told why"); }\n',
        },
        {},
        *("a/src/lib.rs", [4, 5], "a/tests/all.rs::works", "b/tests/all.rs::fails"),
    ),
    "maven": (
        {
            "pom.xml": POM,
            "src/main/java/p/Kit.java": "package p;\nclass Kit {\n int one() { return 1; }\n"
            " int two() { return 2; }\n}\n",
            "src/test/java/p/OneTest.java": JAVA_TEST.format("One", "new Kit().one();"),
            "src/test/java/p/RedTest.java": JAVA_TEST.format("Red", 'throw new Error("told why");'),
        },
        {},
        *("src/main/java/p/Kit.java", [4], "p.OneTest::runs", "p.RedTest::runs"),
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.sample(
    "uv workspace", "tox", "pnpm workspace", "yarn 4", "bun", "go", "cargo workspace", "maven"
)
def test_results_coverage_and_choice(tmp_path, case):
    files, options, source, missed, green, red = CASES[case]
    with installed(tmp_path, files, **options) as component:
        run = component.test([source])
        assert statuses(run) == {green: "passed", red: "failed"}
        assert "told why" in run.cases[red].detail or case == "bun"
        assert not_run(run, source) == missed
        assert statuses(component.test(only=[green])) == {green: "passed"}


# A lock file, how to write it, and the manifest before and after a change.
LOCKS = {
    "uv.lock": ("uv lock", "pyproject.toml", PROJECT, PROJECT + 'dependencies = ["six"]\n'),
    "package-lock.json": (
        "npm install",
        "package.json",
        manifest(dependencies={"ms": "2"}),
        manifest(dependencies={"ms": "2", "is-number": "7"}),
    ),
    "Cargo.lock": (
        "cargo fetch",
        "Cargo.toml",
        CRATE.format("a"),
        CRATE.format("a") + '[dependencies]\nitoa = "1"\n',
    ),
}
LOCKS["pnpm-lock.yaml"] = ("npx --yes pnpm@10 install", *LOCKS["package-lock.json"][1:])


@pytest.mark.parametrize("lock", LOCKS)
@pytest.mark.sample("uv.lock", "package-lock.json", "Cargo.lock")
def test_a_lock_file_is_stale_through_the_change_that_made_it_so(tmp_path, lock):
    command, name, before, after = LOCKS[lock]
    with installed(tmp_path, {name: before, "src/lib.rs": ""}, install=command) as first:
        executor, repo = first.executor, str(first.executor.root / "repo.git")

        def install(base, files):
            checkout = Checkout.clone(executor, repo, commit_files(repo, files))
            component = Component(executor, checkout, Commands())
            return checkout.head, component.install(Baseline(commit=base, toolchain="any"))

        written = (first.folder.location / lock).read_text()
        locked, fault = install(first.folder.checkout.head, {lock: written})
        assert fault is None
        stale, fault = install(locked, {name: after})
        assert (fault.code, fault.subject) == ("stale_lock_file", lock)
        assert install(stale, {name: f"{after}\n"})[1] is None
        assert executor.notes == [f"{lock} is out of date, as it already was on the base."]
