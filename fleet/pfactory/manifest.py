"""The parts of a Task Contract that tell other tools how the work is built and verified."""

import re
from urllib.parse import urlsplit

from fleet.domain.brief import Brief
from fleet.domain.contract import Contract, Lane
from fleet.domain.document import Json
from fleet.pfactory.catalog_entities import main_entity, section
from fleet.project.toolchain import Toolchain
from fleet.shell.commands import invocations

_SCHEMA_LANES = {
    Lane.API: "api",
    Lane.BROWSER: "browser",
    Lane.CHECK: "integration",
    Lane.ACCEPTANCE: "integration",
}
_FRAMEWORKS = {"api": "schemathesis", "browser": "playwright"}


def project_slug(brief: Brief) -> str | None:
    """`owner/name` from the repository's URL, else from the catalog entry. Never a credential."""
    repo = brief.repo or ""
    if ":" in repo.partition("/")[0] and not repo.startswith("file:"):
        location = (
            repo.partition("://")[2].partition("/")[2] if "://" in repo else repo.split(":")[-1]
        )
        slug = urlsplit(f"/{location.lstrip('/')}").path.strip("/").removesuffix(".git")
        if re.fullmatch(r"[\w.~-]+(/[\w.~-]+)+", slug):
            return slug
    annotations = section(main_entity(brief.catalog), "metadata", "annotations")
    slugs = (value for key, value in annotations.items() if key.endswith("/project-slug"))
    return next((slug.strip() for slug in slugs if isinstance(slug, str)), None)


def environment(language: str | None, toolchain: Toolchain, serve: str | None) -> Json:
    stated = {
        "language": language,
        "build_commands": [toolchain.install] if toolchain.install else [],
        "verify_commands": [command for command in (toolchain.lint, toolchain.test) if command],
        "serve_command": serve,
    }
    return {name: value for name, value in stated.items() if value}


def required_commands(toolchain: Toolchain) -> tuple[str, ...]:
    commands = filter(None, (toolchain.install, toolchain.lint, toolchain.test))
    return tuple(dict.fromkeys(name for command in commands for name, _ in invocations(command)))


def completed(contract: Contract, coverage_target: float) -> Contract:
    """With everything that follows from the criteria. What the standards declared is kept."""
    used = [_SCHEMA_LANES[each.lane] for each in contract.criteria if each.lane in _SCHEMA_LANES]
    lanes = list(dict.fromkeys(["unit", *contract.tfactory.get("lanes", []), *sorted(used)]))
    frameworks = {lane: tool for lane, tool in _FRAMEWORKS.items() if lane in lanes}
    subtasks = [{"id": each.id, "description": each.text} for each in contract.criteria]
    phase = {"phase": 1, "name": contract.feature, "type": "implementation", "subtasks": subtasks}
    profile = {
        "lanes": lanes,
        "frameworks": frameworks | contract.tfactory.get("frameworks", {}),
        "coverage_target": coverage_target,
    }
    return contract.model_copy(
        update={
            "phases": (phase,),
            "final_acceptance": tuple(each.text for each in contract.criteria),
            "tfactory": contract.tfactory | profile,
        }
    )
