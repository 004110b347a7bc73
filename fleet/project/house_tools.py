"""The linters, formatters and type checkers that the fleet can recognise, run and read."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Tool:
    name: str
    role: Literal["linter", "formatter", "type_checker"]
    command: str
    """Checks without changing anything. The repository's options and paths follow it."""
    report: str
    """Matches a line of output that is a finding: `path`, and maybe `line`, `rule`, `message`."""
    heading: str | None = None
    """Matches a line that gives the `path` for the findings below it."""
    files: tuple[str, ...] = ()
    """Patterns for the names of its own configuration files."""
    section: str | None = None
    """Its section in a configuration file that tools share."""
    options: tuple[str, ...] = ()
    """Options that set rules, with `*` as a wildcard. One that ends in `=` takes a value."""
    verdicts: tuple[int, ...] = (1,)
    """Exit codes that mean it checked everything and objects."""
    package: str | None = None
    """What to install where the project lacks it, from PyPI unless `npm`."""
    npm: bool = False
    needs_config: bool = False
    targets: tuple[str, ...] = (".",)
    """What it checks where the repository does not say."""
    with_no_paths: tuple[str, ...] = ()
    """Options that go with `targets`."""
    suffixes: tuple[str, ...] = (".py", ".pyi")
    """The files that a pre-commit hook passes to it."""
    with_named_files: tuple[str, ...] = ()
    """Options that go with those."""
    oldest: str | None = None
    """The first release on PyPI that takes `command`. A hook's older pin is not followed."""


_PLACE = r"(?P<path>[^:]+):(?P<line>\d+):(\d+:)*"
_RUFF_FILES = ("ruff.toml", ".ruff.toml")
_EXCLUSION = ("--exclude=", "--extend-exclude=")
_RUFF_OPTIONS = ("--config=", "--line-length=", "--target-version=", "--preview", *_EXCLUSION)
_SELECTION = (
    *("--select=", "--ignore=", "--extend-select=", "--extend-ignore=", "--per-file-ignores="),
    "--exit-zero",
)
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
_NOT_THE_PRODUCT = (
    r"(^|/)(tests?|docs?|examples?|samples?|benchmarks?|scripts)/"
    r"|(^|/)(test_[^/]*|[^/]*_test|conftest|setup|noxfile)\.py$"
)

TOOLS = (
    Tool(
        "ruff",
        "linter",
        "ruff check --no-fix --no-cache --output-format=concise",
        _PLACE + r" (?P<rule>[\w-]+):? (\[\*\] )?(?P<message>.*)",
        files=_RUFF_FILES,
        section="ruff",
        options=(*_RUFF_OPTIONS, *_SELECTION),
        package="ruff",
        with_named_files=("--force-exclude",),
        oldest="0.2",
    ),
    Tool(
        "flake8",
        "linter",
        "flake8 --format=default --color=never",
        _PLACE + r" (?P<rule>[A-Z]+\d+) (?P<message>.*)",
        files=(".flake8",),
        section="flake8",
        options=("--config=", "--max-line-length=", "--max-complexity=", *_EXCLUSION, *_SELECTION),
        package="flake8",
        suffixes=(".py",),
        oldest="6.1",
    ),
    Tool(
        "pylint",
        "linter",
        "pylint --recursive=y --persistent=n --output-format=text "
        "--msg-template='{path}:{line}: {symbol} {msg}'",
        _PLACE + r" (?P<rule>[\w-]+) (?P<message>.*)",
        files=("pylintrc", ".pylintrc", "pylintrc.toml", ".pylintrc.toml"),
        section="pylint",
        options=(
            *("--rcfile=", "--disable=", "--enable=", "--fail-under="),
            *("--errors-only", "-E", "-d=", "--ignore="),
            *("--ignore-paths=", "--max-line-length=", "--load-plugins="),
        ),
        verdicts=tuple(range(2, 32, 2)),
        package="pylint",
        suffixes=(".py",),
        oldest="3.0",
    ),
    Tool(
        "ruff",
        "formatter",
        "ruff format --diff --no-cache",
        r"\+\+\+ (?P<path>.+?)(:cell \d+)?",
        files=_RUFF_FILES,
        options=_RUFF_OPTIONS,
        package="ruff",
        with_named_files=("--force-exclude",),
        oldest="0.2",
    ),
    Tool(
        "black",
        "formatter",
        "black --check",
        r"would reformat (?P<path>.+)",
        section="black",
        options=(
            *("--config=", "--line-length=", "-l=", "--skip-*"),
            *("-S", "-C", "--preview", "--target-version="),
            *("-t=", "--force-exclude="),
            *_EXCLUSION,
        ),
        package="black",
        oldest="23.1",
    ),
    Tool(
        "isort",
        "formatter",
        "isort --check-only",
        r"ERROR: (?P<path>.+) (?P<message>Imports are incorrectly sorted.*)",
        files=(".isort.cfg",),
        section="isort",
        options=(
            *("--profile=", "--settings-path=", "--line-length=", "-l="),
            *("--skip=", "--skip-glob=", "--add-import=", "-a="),
            "--force-*",
        ),
        package="isort",
        with_named_files=("--filter-files",),
        oldest="5.12",
    ),
    Tool(
        "mypy",
        "type_checker",
        "mypy --no-pretty --no-color-output --show-error-codes",
        _PLACE + r" error: (?P<message>.*?)(  \[(?P<rule>[\w-]+)\])?",
        files=("mypy.ini", ".mypy.ini"),
        section="mypy",
        options=(
            *("--config-file=", "--exclude=", "--python-version=", "--follow-imports="),
            *("--disable-error-code=", "--enable-error-code=", "--platform="),
            *("-p=", "--package=", "-m=", "--module=", "--scripts-are-modules"),
            *("--strict*", "--ignore-*", "--allow-*", "--disallow-*", "--warn-*", "--no-warn-*"),
            *("--no-strict-*", "--*implicit-*", "--check-*", "--*-package*"),
        ),
        package="mypy",
        with_no_paths=("--exclude", _NOT_THE_PRODUCT),
        oldest="1.0",
    ),
    Tool(
        "pyright",
        "type_checker",
        "pyright",
        r"\s*(?P<path>[^:]+):(?P<line>\d+):\d+ - error: (?P<message>.*?)"
        r"( \((?P<rule>report\w+)\))?",
        files=("pyrightconfig.json",),
        section="pyright",
        options=("--project=", "-p=", "--pythonversion="),
        package="pyright",
        npm=True,
        targets=(),
    ),
    Tool(
        "eslint",
        "linter",
        "eslint --format=stylish --no-color",
        r"\s+(?P<line>\d+):\d+\s+(?P<severity>error|warning)\s+(?P<message>.*?)(  +(?P<rule>\S+))?",
        heading=r"(?P<path>\S.*)",
        files=("eslint.config.*", ".eslintrc", ".eslintrc.*"),
        section="eslintConfig",
        options=(
            *("--config=", "-c=", "--ext=", "--max-warnings="),
            *("--ignore-path=", "--ignore-pattern=", "--rule=", "--quiet"),
        ),
        package="eslint",
        suffixes=_SCRIPTS,
        npm=True,
        needs_config=True,
    ),
    Tool(
        "biome",
        "linter",
        "biome check --reporter=github --max-diagnostics=none --colors=off",
        r"::error title=(?P<rule>[^,]+),file=(?P<path>.+?),line=(?P<line>\d+).*?::(?P<message>.*)",
        files=("biome.json", "biome.jsonc"),
        package="@biomejs/biome",
        suffixes=_SCRIPTS,
        npm=True,
    ),
    Tool(
        "prettier",
        "formatter",
        "prettier --list-different",
        r"(?P<path>.+)",
        files=(".prettierrc", ".prettierrc.*", "prettier.config.*"),
        section="prettier",
        options=("--config=", "--ignore-path=", "--single-quote", "--no-semi", "--tab-width="),
        package="prettier",
        targets=("**/*.{js,jsx,mjs,cjs,ts,tsx}",),
        with_no_paths=("--no-error-on-unmatched-pattern",),
        suffixes=(*_SCRIPTS, ".json", ".css", ".md", ".yaml", ".yml"),
        npm=True,
    ),
    Tool(
        "tsc",
        "type_checker",
        "tsc --noEmit --pretty false",
        r"(?P<path>.+?)\((?P<line>\d+),\d+\): error (?P<rule>TS\d+): (?P<message>.*)",
        files=("tsconfig.json",),
        options=("--project=", "-p=", "--strict", "--skipLibCheck"),
        verdicts=(1, 2),
        package="typescript",
        npm=True,
        needs_config=True,
        targets=(),
        suffixes=(),
    ),
)


def lint_tool(command: str) -> Tool:
    """A project's own lint command, whose output is read in the usual `path:line:` forms."""
    place = r"\s*(?P<path>[^\s:(]+)[:(](?P<line>\d+)[\d:,)]*"
    indented = r"\s+\d+:\d+\s+(?P<severity>error|warning)"
    report = rf"({place}|{indented})\s+(?P<message>.+)"
    return Tool("lint", "linter", command, report, heading=r"\S+", verdicts=tuple(range(1, 126)))
