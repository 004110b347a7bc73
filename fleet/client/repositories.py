"""Onboards and starts a repository in this process, with no worker and no queue."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path

from fleet.agents.accounting import MemoryAccounts
from fleet.agents.crew import Crew
from fleet.client.standalone import Say, local_bench, located
from fleet.domain.brief import Commands
from fleet.domain.failure import BadInput, Halt
from fleet.git.checkout import Checkout
from fleet.git.remote import default_branch
from fleet.pfactory import onboarding
from fleet.project.environment import find_environment
from fleet.project.project import Project
from fleet.project.service import BootFailed, RunningService, serve_on
from fleet.sandbox.bench import Bench
from fleet.settings import Settings


def onboard(
    settings: Settings, repo: str, ref: str | None, file: Path | None, say: Say | None = None
) -> onboarding.Onboarding:
    with local_bench(settings, say) as bench:
        repo, base = _cloned(bench, repo, ref)
        crew = Crew(bench, MemoryAccounts(settings.limits))
        return onboarding.onboard(bench, repo, base, crew, file)


@contextlib.contextmanager
def started(
    settings: Settings,
    repo: str,
    ref: str | None,
    file: Path | None,
    commands: Commands,
    port: int,
    say: Say | None = None,
) -> Iterator[RunningService]:
    """The repository's service, as verification runs it, at `port` on this machine."""
    with local_bench(settings, say) as bench:
        repo, checkout = _cloned(bench, repo, ref)
        project = Project(bench, checkout, find_environment(bench, repo, checkout, commands, file))
        if fault := project.install():
            raise Halt(fault.code, f"`{fault.sent}` failed.\n{fault.observed}")
        try:
            with serve_on(project, port, None) as service:
                yield service
        except BootFailed as failure:
            raise Halt(failure.finding.code, failure.finding.observed) from None
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            raise BadInput(f"Port {port} is in use. Choose another with --port.") from None


def _cloned(bench: Bench, repo: str, ref: str | None) -> tuple[str, Checkout]:
    repo = located(repo)
    return repo, Checkout.clone(bench, repo, ref or default_branch(bench, repo))
