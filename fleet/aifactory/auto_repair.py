"""Repairs that are certain enough to be made by code, with no agent."""

from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from fleet.domain.brief import Commands
from fleet.domain.environment import Environment
from fleet.domain.evidence import Finding
from fleet.git.checkout import Checkout
from fleet.onboarding.components import plan_components
from fleet.onboarding.entrypoint import conventional_start, declared_start
from fleet.onboarding.toolchains.python.manifest import lists_package, requirement_files
from fleet.project.missing import missing_in
from fleet.sandbox.files import remove_tree

_SAME_NAME = (
    "aiofiles aiohttp aiosqlite alembic anyio click django fastapi flask gunicorn httpx httpx2 "
    "hypercorn hypothesis jinja2 jsonschema numpy pandas pydantic pytest requests rich sqlalchemy "
    "sqlmodel starlette typer uvicorn email-validator python-multipart"
)
DISTRIBUTIONS = {name: name for name in _SAME_NAME.split()} | {
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "email_validator": "email-validator",
    "PIL": "pillow",
    "pydantic_settings": "pydantic-settings",
    "pytest_asyncio": "pytest-asyncio",
    "yaml": "pyyaml",
}
"""Imports that one well-known distribution provides. Any other name might be a stranger's."""

_LEFT_TO_THE_FIXER = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile")
"""With one of these, only the project's own package manager can add a dependency."""


def declare_start(checkout: Checkout, commands: Commands) -> str | None:
    """Write a Procfile where only one file can be the entrypoint. Returns what was done."""
    if declared_start(checkout, commands) or not (start := conventional_start(checkout)):
        return None
    known = checkout.read("Procfile") or ""
    _write(checkout.path / "Procfile", f"{known.rstrip()}\nweb: {start}\n".lstrip())
    return "Declare how the service starts"


def declare_dependency(
    checkout: Checkout, environment: Environment, finding: Finding
) -> str | None:
    """Add the Python package that a `missing_dependency` finding names. Returns what was done."""
    package, files = DISTRIBUTIONS.get(finding.subject), checkout.files()
    if finding.code != "missing_dependency" or not package:
        return None
    if not _belongs_in_root_manifest(checkout, environment, finding):
        return None
    for_tests = package.startswith(("pytest", "hypothesis", "httpx2"))
    lists = [name for name in requirement_files(files) if "/" not in name]
    if lists or not (manifest := checkout.read("pyproject.toml")):
        name = lists[-1 if for_tests else 0] if lists else "requirements.txt"
        known = checkout.read(name) or ""
        text = f"{known.rstrip()}\n{package}\n".lstrip()
    else:
        name, known, text = "pyproject.toml", manifest, _with_package(manifest, package, for_tests)
    if not text or lists_package(known, package):
        return None
    _write(checkout.path / name, text)
    return f"Declare the dependency on {package}"


def _belongs_in_root_manifest(
    checkout: Checkout, environment: Environment, finding: Finding
) -> bool:
    """npm has a `yaml` and a `dotenv` too, and each other component has its own manifest."""
    plans = plan_components(checkout, environment)
    return (
        [plan.path for plan in plans if plan.detected.language == "python"] == ["."]
        and all(missing.kind != "node_module" for missing in missing_in(finding.observed))
        and set(checkout.files()).isdisjoint(_LEFT_TO_THE_FIXER)
    )


def _with_package(manifest: str, package: str, for_tests: bool) -> str:
    try:
        document = tomlkit.parse(manifest)
        if for_tests:
            document.setdefault("dependency-groups", {}).setdefault("dev", []).append(package)
        else:
            document["project"].setdefault("dependencies", []).append(package)
    except (TOMLKitError, AttributeError):
        return ""
    return tomlkit.dumps(document)


def _write(path: Path, text: str) -> None:
    remove_tree(path)  # It may be a link to somewhere else.
    path.write_text(text, encoding="utf-8")
