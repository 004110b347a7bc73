"""A sweep and `fleet status` with 10,000 finished items, and with 100,000."""

import statistics
import tempfile
import time

from benchmarks.ledgers import fill
from fleet.engine.sweep import sweep
from tests.support.fleet import Site

SIZES, ACTIVE, ROUNDS = (10_000, 100_000), 200, 9


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def actions(site):
    fleet = site.fleet
    return {
        "sweep": lambda: sweep(fleet.runtime),
        "status query": fleet.status,
        "fleet status": lambda: site.cli("status").check_returncode(),
    }


def main():
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sites = [Site(small), Site(large)]
        for site, finished in zip(sites, SIZES, strict=True):
            site.configure(limits={"lease_s": 3600, "stall_s": 3600})
            fill(site.fleet.ledger, finished, ACTIVE)
        few, many = map(actions, sites)
        for name in few:
            pairs = [(seconds(few[name]), seconds(many[name])) for _ in range(ROUNDS)]
            before, after = map(statistics.median, zip(*pairs, strict=True))
            print(
                f"{name}: {before * 1000:.0f} ms, then {after * 1000:.0f} ms: "
                f"{after / before:.2f} times (target: at most 2)"
            )


if __name__ == "__main__":
    main()
