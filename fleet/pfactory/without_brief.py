"""The contract for a change that came with no brief."""

from fleet.domain.brief import Brief, Commands
from fleet.domain.contract import Contract, Provenance
from fleet.domain.contract_sections import EpicContext
from fleet.git.checkout import Checkout
from fleet.pfactory.manifest import project_slug
from fleet.pfactory.standards.retrieval import retrieve_house_standards
from fleet.project.environment import find_environment
from fleet.project.project import Project
from fleet.sandbox.bench import Bench


def contract_without_brief(bench: Bench, repo: str, base: Checkout) -> Contract:
    """It has no criteria and no waiver: only the base's environment and house standards."""
    brief = Brief(repo=repo)
    slug = project_slug(brief)
    environment = find_environment(bench, repo, base, Commands())
    language = Project(bench, base, environment).toolchain.language
    standards, _ = retrieve_house_standards(brief, base, bench.settings, slug, language)
    return Contract(
        correlation_key="change",
        feature="A change with no brief",
        change_mode="modify",
        provenance=Provenance(repo=slug, baseline_commit=base.head),
        project=environment,
        epic_context=EpicContext(house_standards=standards),
    )
