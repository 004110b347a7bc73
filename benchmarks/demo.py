"""The warm demo against the tools that it runs, and the memory of the idle fleet."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from fleet import Fleet
from tests.support.fleet import Site
from tests.support.servers import eventually

EXAMPLE = Path(__file__).parent.parent / "examples" / "taskboard"
DEFAULTS = {"lease_s": 20, "sweep_s": 5}
RUNS = 3


def busy_seconds(timings):
    """The time in which at least one tool ran, so that overlapping ones count once."""
    total, reached = 0.0, 0.0
    for start, end in sorted((t["start"], t["start"] + t["seconds"]) for t in timings):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def demo(folder, cache):
    """A new ledger and repository each time, with the package caches of the runs before."""
    site = Site(folder)
    site.configure(limits=DEFAULTS, repos_url=cache.parent / "repos")
    site.home.mkdir()
    (site.home / "cache").symlink_to(cache)
    site.env["FLEET_TIMINGS"] = str(folder / "timings")
    began = time.monotonic()
    assert site.run(EXAMPLE, status=0)["state"] == "merged"
    seconds = time.monotonic() - began
    (cache.parent / "repos").rename(folder / "repos")
    timings = [json.loads(line) for line in (folder / "timings").read_text().splitlines()]
    return seconds, busy_seconds(timings), site


def idle_megabytes(site):
    with Fleet.local(site.config) as fleet:
        eventually(lambda: not fleet.health().problems)
        time.sleep(10)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(process.memory_full_info().pss for process in processes) / 1e6, len(processes)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        cache.mkdir()
        ratios = []
        for number in range(RUNS + 1):
            seconds, tools, site = demo(Path(tempfile.mkdtemp(dir=scratch)), cache)
            ratios.append(seconds / tools)
            kind = "warm" if number else "cold"
            print(f"{kind}: demo {seconds:.1f} s, tools {tools:.1f} s, ratio {ratios[-1]:.2f}")
        print(f"median warm ratio {statistics.median(ratios[1:]):.2f} (target: at most 1.3)")
        megabytes, count = idle_megabytes(site)
        print(f"idle fleet: {megabytes:.0f} MB PSS in {count} processes (target: under 600)")


if __name__ == "__main__":
    main()
