"""A worker's memory and log while its agent prints 1 MB, and then 1 GB."""

import contextlib
import tempfile

import psutil

from fleet import Brief, Fleet
from fleet.testing import Turn
from tests.support.counter import BASE, criterion, feature
from tests.support.fleet import Site
from tests.support.repos import make_repo

FLOODS = {
    "small": "yes a line of output | head -c 1000000",
    "lines": "yes a line of output | head -c 1000000000",
    "unbroken": "head -c 1000000000 /dev/zero | tr '\\0' x",
}


def pool_megabytes(worker):
    with contextlib.suppress(psutil.Error):
        return max(child.memory_info().rss for child in worker.children()) / 1e6
    return 0


def main():
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(scratch)
        scripts = {key: {"coder": [Turn(feature(), shell=line)]} for key, line in FLOODS.items()}
        site.configure(site.agent(by_key=scripts), workers={"aifactory": 1})
        repo = make_repo(site.folder / "kit.git", BASE)
        with Fleet.local(site.config) as fleet:
            worker, peaks = psutil.Process(fleet.supervisor.pids["aifactory"]), []
            for key in FLOODS:
                run = fleet.submit(Brief(key=key, repo=repo, criteria=[criterion(key)]))
                building = (items for items in run.follow() if items[0].stage == "build")
                peaks.append(max(pool_megabytes(worker) for _ in building if worker.children()))
                print(
                    f"{key}: {fleet.item(key).state}, peak {peaks[-1]:.0f} MB RSS "
                    f"({peaks[-1] / peaks[0]:.2f} times), log {len(fleet.log(key)[0]) / 1e6:.1f} MB"
                )


if __name__ == "__main__":
    main()
