"""The baseline source: the conventions that a repository itself shows. It needs no network."""

from collections import Counter
from pathlib import PurePosixPath

from fleet.domain.document import Json, table
from fleet.domain.environment import Environment
from fleet.domain.house_standards import Conventions
from fleet.domain.paths import belongs_to_tests, is_source, is_test_file
from fleet.domain.shell.commands import programs
from fleet.git.checkout import Checkout
from fleet.git.folder import Folder
from fleet.onboarding.linters import HOUSE_TOOLS, linters_in
from fleet.onboarding.manifests import parse_package
from fleet.onboarding.toolchains import detect_toolchain

_TEST_TOOLS = ("pytest", "vitest", "jest", "mocha")


def detect_conventions(checkout: Checkout, environment: Environment) -> Conventions:
    """Its linters are those that the project's `lint` commands name."""
    commands, root = environment.commands, Folder(checkout)
    lints = [each.lint for each in environment.components]
    named = [
        linters_in(line or "") for line in (lints if commands.lint is None else [commands.lint])
    ]
    tools = [tool for tool in HOUSE_TOOLS if any(tool in each for each in named)]
    by_role: dict[str, str] = {tool.role: tool.name for tool in reversed(tools)}
    layout = _test_layout(root.files)
    test = _test_command(checkout, environment) if layout else None
    return Conventions(
        linter=by_role.get("linter"),
        formatter=by_role.get("formatter"),
        type_checker=by_role.get("type_checker"),
        code_quality_tools=tuple(dict.fromkeys(tool.name for tool in tools)),
        test_tools=tuple(_test_tools(test or "", parse_package(root.read("package.json")))),
        test_layout=layout,
    )


def _test_command(checkout: Checkout, environment: Environment) -> str | None:
    """The one that will run at the root: the brief's, the project file's, or the detected one."""
    of_root = (each.test for each in environment.components if each.path == ".")
    for stated in (environment.commands.test, *of_root):
        if stated is not None:
            return stated
    return detect_toolchain(checkout, environment.commands).test


def _test_tools(command: str, package: Json) -> list[str]:
    """The runner behind the test command, since that command is what the unit lane proves."""
    started = programs(command)
    if command in ("npm test", "pnpm test", "yarn test"):
        started |= programs(str(table(package, "scripts").get("test", "")))
    return [tool for tool in _TEST_TOOLS if tool in started][:1]


def _test_layout(files: frozenset[str]) -> str | None:
    with_source = {PurePosixPath(path).parent for path in files if is_source(path)}
    tests = (PurePosixPath(path) for path in sorted(files) if is_test_file(path))
    places = Counter(_place(test, with_source) for test in tests)
    return places.most_common(1)[0][0] if places else None


def _place(test: PurePosixPath, with_source: set[PurePosixPath]) -> str:
    folders = (f"{folder}/" for folder in reversed(test.parents))
    unnamed = "beside the source" if test.parent in with_source else f"{test.parent}/"
    return next(filter(belongs_to_tests, folders), unnamed)
