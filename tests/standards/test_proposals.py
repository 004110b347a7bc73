"""`lint` and `checks` are proposed as the repository itself runs them."""

import json

import pytest

from fleet.domain.brief import Commands
from fleet.domain.shell.parsing import chained
from fleet.project.environment import find_environment
from tests.support.repos import make_executor
from tests.support.standards import cloned

CODE = dict.fromkeys(("src/a.py", "src/gen/b.py", "tests/test_a.py", "tools/gen.py"), "")
MYPY_HOOK = "repos: [{hooks: [{id: mypy, args: [src], pass_filenames: false%s}]}]"
TOX_APART = "[testenv:types]\nskip_install = True\ndeps =\n  mypy<2\n  %s\ncommands = mypy src"
HOOKS = ".pre-commit-config.yaml"
ON_FILES = "git ls-files -z '*.py' | "
DRIFT = " && git diff --exit-code"


def ci(*steps, on="push"):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {".github/workflows/ci.yml": f"on: {on}\njobs: {json.dumps({'a': {'steps': steps}})}"}


def scripts(**named):
    return {"package.json": json.dumps({"scripts": named, "devDependencies": {"eslint": "9"}})}


@pytest.fixture
def components(tmp_path):
    def components(files, **commands):
        with make_executor(tmp_path) as executor:
            base = cloned(executor, files)
            return find_environment(executor, "", base, Commands(**commands)).components

    return components


@pytest.mark.parametrize(
    ("files", "lint"),
    [
        (ci("uv run --frozen mypy --strict src") | {".flake8": ""}, "mypy --strict src"),
        (ci("uvx -p 3.12 --with a ruff@0.4 check 'a b'"), "ruff check 'a b'"),
        (ci("pytest") | {"pyproject.toml": "[tool.ruff]\n[tool.mypy]"}, "ruff check ."),
        (ci("pip install black && black src", "flake8 --exit-zero"), "black --check src"),
        (ci({"run": "mypy a", "continue-on-error": True}, "mypy ${{ matrix.b }}", "mypy"), "mypy"),
        (ci({"run": "mypy .", "working-directory": "src"}), "(cd ./src && mypy .)"),
        (ci({"uses": "astral-sh/ruff-action@v3"}), "ruff check ."),
        (ci("mypy src", on="schedule") | {"ruff.toml": ""}, "ruff check ."),
        (
            ci("make lint")
            | {"Makefile": "S := src\r\nlint: t\r\n\t@$(BIN)/flake8 $(S)\r\nt:\r\n\tmypy $(S)\r\n"},
            "mypy src && flake8 src",
        ),
        ({"Makefile": "lint:\n\tflake8 $(MORE)\n"}, "make lint"),
        ({"scripts/lint.sh": "${PREFIX}mypy $SRC\n"}, "bash scripts/lint.sh"),
        ({"tox.ini": "[testenv]\ncommands =\n  t: mypy {posargs:{toxinidir}/src}"}, "mypy ./src"),
        ({"tox.toml": '[env.types]\ncommands = [["mypy", "-p", "src"]]'}, "mypy -p src"),
        ({"noxfile.py": 'session.run("mypy", "--strict", "src", *more)'}, "mypy --strict src"),
        ({"pyproject.toml": '[tool.hatch.envs.a.scripts]\nb = "mypy {args:src}"'}, "mypy src"),
        ({".gitlab-ci.yml": "lint: {script: [mypy src, mypy tools]}"}, "mypy src && mypy tools"),
        (
            {HOOKS: "exclude: gen/\nrepos: [{hooks: [{id: ruff, args: [--fix]}]}]"},
            f"{ON_FILES}grep -zvP gen/ | xargs -0r ruff check --force-exclude",
        ),
        ({HOOKS: MYPY_HOOK % ""}, "mypy --no-site-packages src"),
        ({HOOKS: MYPY_HOOK % ", language: system"}, "mypy src"),
        ({HOOKS: MYPY_HOOK % ", additional_dependencies: [types-six]"}, "mypy src"),
        ({"tox.ini": TOX_APART % "flake8-bugbear"}, "mypy --no-site-packages src"),
        ({"tox.ini": TOX_APART % "-r requirements.txt"}, "mypy src"),
        ({"tox.ini": TOX_APART % "\ncommands_pre = pip install -e ."}, "mypy src"),
        (
            ci("ruff check --select I .", "pre-commit run -a")
            | {HOOKS: "repos: [{hooks: [{id: ruff}]}]"},
            f"ruff check --select I . && {ON_FILES}xargs -0r ruff check --force-exclude",
        ),
        ({"mypy.ini": "[mypy]\nfiles = src"}, "mypy"),
    ],
)
def test_lint_is_what_the_repository_runs(components, files, lint):
    assert components(CODE | files)[0].lint == lint


def test_a_packages_scripts_are_followed(components):
    files = scripts(lint="npm run lint:js && stylelint a", **{"lint:js": "eslint --fix src"})
    [found] = components(files | ci("npm ci", "npm run lint"))
    assert (found.lint, found.lint_packages) == ("eslint src && stylelint a", None)


def test_each_component_gets_its_own(components):
    files = {"api/pyproject.toml": "[tool.ruff]\n", "api/test_c.py": "", "web/a.test.js": ""}
    files["web/package.json"] = '{"scripts": {"lint": "xo", "test": "node --test"}}'
    assert [(each.path, each.lint) for each in components(files)] == [
        ("api", "ruff check ."),
        ("web", "xo"),
    ]


@pytest.mark.parametrize(
    ("files", "packages"),
    [
        ({HOOKS: "repos:\r\n- rev: v1.10\r\n  hooks: [{id: mypy}]\r\n"}, ("mypy==1.10",)),
        ({HOOKS: "repos:\n- rev: abc1  # frozen: v1.9\n  hooks: [{id: mypy}]"}, ("mypy==1.9",)),
        ({HOOKS: "repos: [{rev: 18.9b0, hooks: [{id: black}]}]"}, ("black==22.3.0",)),
        (ci("pip install 'mypy<1.5' types-six six", "mypy"), ("mypy<1.5", "types-six")),
        (ci("mypy") | {"uv.lock": '[[package]]\nname = "mypy"\nversion = "1.2"'}, ("mypy==1.2",)),
        ({"tox.ini": "[testenv]\ndeps = flake8-b\ncommands = flake8"}, ("flake8", "flake8-b")),
        ({"fleet-project.toml": '[[components]]\nlint = "black --check ."'}, ("black",)),
    ],
)
def test_a_linter_is_pinned_as_the_repository_pins_it(components, files, packages):
    assert components(CODE | files)[0].lint_packages == packages


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (ci("python tools/gen.py", "git diff --exit-code"), (f"python tools/gen.py{DRIFT}",)),
        (ci("python tools/gen.py && git diff --quiet"), (f"python tools/gen.py{DRIFT}",)),
        (ci("python tools/gen.py --check", "pytest"), ("python tools/gen.py --check",)),
        (ci("python tools/gen.py", "twine check dist/*") | {"ruff.toml": ""}, None),
        ({"alembic.ini": ""}, ("alembic upgrade head && alembic check",)),
        (
            {"manage.py": "", "shop/migrations/__init__.py": ""},
            ("python manage.py makemigrations --check --dry-run",),
        ),
        ({"alembic.ini": "", "fleet-project.toml": "[[components]]\nchecks = []"}, ()),
    ],
)
def test_checks_are_proposed(components, files, checks):
    assert components(CODE | files)[0].checks == checks


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("a 'x && y' && b | c\r\nd 2>&1", ["a 'x && y'", "b | c", "d 2>&1"]),
        ("cd web && a && b", ["cd web && a", "cd web && b"]),
        ("(cd web && a) && b", ["(cd web && a)", "b"]),
        ("a && b || c", ["a && b || c"]),
        ("if a\nthen b\nfi", ["if a\nthen b\nfi"]),
        ("", []),
    ],
)
def test_only_a_plain_chain_is_taken_apart(command, steps):
    assert chained(command) == steps
