"""How an item's base commit installs and tests, measured once for the whole fleet."""

from fleet.domain.baseline import Baseline
from fleet.domain.document import content_hash
from fleet.domain.environment import Environment
from fleet.engine.lease import Lease
from fleet.engine.work import Work
from fleet.git.checkout import Checkout
from fleet.ledger import facts
from fleet.project.baseline import measure_baseline
from fleet.sandbox.bench import Bench


class Baselines:
    def __init__(self, lease: Lease, bench: Bench, work: Work) -> None:
        self._lease, self._bench, self._work = lease, bench, work

    def get(self, environment: Environment, checkout: Checkout | None = None) -> Baseline:
        """The stored baseline, or a new measurement. A `checkout` at hand saves a clone."""
        commit = str(self._lease.item.base_commit)
        name = baseline_name(commit, environment)
        known = self._lease.read(lambda db: facts.find(db, name, Baseline))
        if known:
            return known
        base = checkout.copy(commit) if checkout else self._work.checkout(commit)
        measured = measure_baseline(self._bench, base, environment)
        self._lease.write(lambda db: facts.keep(db, name, measured))
        return measured


def baseline_name(commit: str, environment: Environment) -> str:
    return content_hash([commit, environment.as_json()])
