"""One factory's work in this process, with no worker and no queue."""

import contextlib
import functools
import os
import secrets
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.dispatcher import Dispatcher
from fleet.agents.network import install_network
from fleet.client.fleet import Fleet
from fleet.client.judged import refuse_settings_of_the_change
from fleet.domain.acceptance import Acceptance
from fleet.domain.baseline import Baseline
from fleet.domain.brief import Brief
from fleet.domain.contract import Contract, open_contract
from fleet.domain.failure import BadInput
from fleet.domain.lifecycle import DELIVERED
from fleet.domain.repository_url import is_url
from fleet.domain.review import Review
from fleet.domain.verification import Verdict
from fleet.engine.baselines import baseline_name
from fleet.engine.item_network import ItemNetwork
from fleet.engine.lease_holder import Unleased
from fleet.engine.work_storage import check_out
from fleet.engine.workspaces import workspace
from fleet.git.checkout import Checkout
from fleet.git.remote import default_branch
from fleet.git.revisions import pinned
from fleet.ledger import documents, facts, items
from fleet.ledger.artifacts import Artifacts
from fleet.pfactory.planning import contract_without_brief, make_contract
from fleet.project.indexes import index_hosts
from fleet.sandbox.executor import Executor, Unwatched
from fleet.sandbox.kinds import choose_sandbox
from fleet.settings import Settings

if TYPE_CHECKING:
    from fleet.tfactory.replay import Receipt

Say = Callable[[str], None]


class _Narrator(Unwatched):
    def __init__(self, say: Say) -> None:
        self._say = say

    def log(self, text: str) -> None:
        self._say(text)


@contextlib.contextmanager
def local_executor(settings: Settings, say: Say | None = None) -> Iterator[Executor]:
    with (
        workspace(settings, f"local-{secrets.token_hex(4)}") as root,
        Executor(settings, root, say and _Narrator(say)) as executor,
    ):
        executor.install_network = lambda: install_network(settings, (), index_hosts)
        yield executor


def ready_to_run(executor: Executor, base: Callable[[], Checkout]) -> None:
    """Raises unless there is a sandbox. Installs get the network that an item's would get."""
    choose_sandbox(executor.settings)
    indexes = functools.cache(lambda: index_hosts(base()))
    executor.install_network = lambda: install_network(executor.settings, (), indexes)


def located(repo: str) -> str:
    """A URL as it is, and a path made absolute."""
    if is_url(repo):
        return repo
    path = Path(os.path.normpath(Path(repo).expanduser().absolute()))
    with contextlib.suppress(OSError):
        root = next((each for each in (path, *path.parents) if (each / ".git").exists()), path)
        is_bare = (path / "HEAD").is_file()
        if root != path and path.is_dir() and not is_bare:
            raise BadInput(f"is a folder inside the repository {root}. Name that one.", str(path))
    return str(path)


def plan(settings: Settings, brief: Brief, say: Say | None = None) -> Contract:
    with local_executor(settings, say) as executor:
        base = brief.base or (default_branch(executor, brief.repo) if brief.repo else "main")
        checkout = Checkout.clone(executor, brief.repo, base) if brief.repo else None
        dispatcher = Dispatcher(executor, MemoryAccounts(settings.limits), images=brief.images)
        return make_contract(
            executor, brief, checkout, dispatcher, base=base, now=datetime.now(UTC)
        )


def verify(settings: Settings, brief: Brief, ref: str | None, say: Say | None = None) -> Verdict:
    """Judge the repository as it is at `ref`, whoever wrote it. No model is used."""
    from fleet.tfactory import verifier

    if not brief.repo:
        raise BadInput("Name the code to verify, with --repo or the brief's `repo`.")
    with local_executor(settings, say) as executor:
        ref = ref or brief.base or default_branch(executor, brief.repo)
        checkout = Checkout.clone(executor, brief.repo, ref)
        ready_to_run(executor, lambda: checkout)
        contract = make_contract(executor, brief, checkout, None, base=ref, now=datetime.now(UTC))
        artifacts = Artifacts(settings, f"{contract.correlation_key}/{executor.root.name}")
        return verifier.verify(executor, contract, brief.repo, checkout.head, artifacts=artifacts)


def verify_change(
    settings: Settings,
    repo: str,
    base: str,
    ref: str | None = None,
    brief: Brief | None = None,
    say: Say | None = None,
    *,
    review: bool = False,
) -> Verdict:
    """Judge what `ref` has changed since it left `base`, as a pull request shows it."""
    from fleet.tfactory import verifier
    from fleet.tfactory.gates.review import review_change

    if review and not any(provider.plays("reviewer") for provider in settings.providers):
        raise BadInput('No provider has the role "reviewer". Add one under [[providers]].')
    repo, ref = located(repo), ref or "HEAD"
    with local_executor(settings, say) as executor:
        head = Checkout.clone(executor, repo, pinned(executor, repo, ref))
        fork = head.merge_base(head.repository.resolve(pinned(executor, repo, base)), head.head)
        if fork is None:
            raise BadInput(
                f"{ref} and {base} share no history. If the clone is shallow, fetch all of it."
            )
        if fork == head.head:
            raise BadInput(f"{ref} has no commit that {base} lacks. Name the change with --ref.")
        refuse_settings_of_the_change(settings, repo, head, fork)
        before = head.copy(fork)
        ready_to_run(executor, lambda: before)
        if brief:
            brief = brief.model_copy(update={"repo": repo})
            contract = make_contract(
                executor, brief, before, None, base=base, now=datetime.now(UTC)
            )
        else:
            contract = contract_without_brief(executor, repo, before)
        accounts = MemoryAccounts(settings.limits)
        images = brief.images if brief else ()
        dispatcher = Dispatcher(executor, accounts, lambda: index_hosts(before), images=images)
        return verifier.verify(
            executor,
            contract,
            repo,
            head.head,
            artifacts=Artifacts(settings, f"{contract.correlation_key}/{executor.root.name}"),
            base_commit=fork,
            reviewer=functools.partial(review_change, dispatcher=dispatcher) if review else None,
        )


def replay(fleet: Fleet, key: str, say: Say | None = None) -> "Receipt":
    from fleet.tfactory.own_changes import commit_before, gates_for
    from fleet.tfactory.replay import replay

    item, settings = fleet.find(key), fleet.settings
    if item.state not in DELIVERED:
        raise BadInput(f"{item.key} is {item.state}; only delivered work has a receipt.")
    base = str(item.base_commit)
    with fleet.ledger.read() as db:
        stored = documents.stored(db, item.id, Contract) or {}
        contract = open_contract(stored, settings.signing_key())
        acceptance = documents.find(db, item.id, Acceptance)
        review, gates = documents.find(db, item.id, Review), gates_for(db, item)
        earlier = commit_before(db, item) if items.parts(db, item) else None
        baseline = facts.find(db, baseline_name(base, contract.project_environment), Baseline)
    with local_executor(settings, say) as executor:
        artifacts = Artifacts(settings, f"{item.artifact_prefix}/{executor.root.name}")
        holder = Unleased(fleet.ledger, item)
        checkout, base = check_out(executor, holder)
        network = ItemNetwork(holder, settings, lambda _: checkout.copy(base))
        executor.install_network = network.for_installs
        setting = (executor, contract, item.repo, base, checkout.head, acceptance, baseline)
        return replay(*setting, artifacts, review=review, gates=gates, earlier=earlier)
