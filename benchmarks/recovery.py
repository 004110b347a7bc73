"""On default settings: how long after `kill -9` of its worker an item runs again."""

import os
import signal
import tempfile
import time

from fleet import Brief, Fleet
from fleet.testing import Turn
from tests.support.counter import BASE, criterion
from tests.support.fleet import Site
from tests.support.repos import make_repo
from tests.support.servers import eventually

KILLS = 3


def main():
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(scratch)
        agent = site.agent(coder=[Turn(busy_until="never")])
        site.configure(agent, limits={"lease_s": 20, "sweep_s": 5})
        repo = make_repo(site.folder / "kit.git", BASE)
        with Fleet.local(site.config) as fleet:
            fleet.submit(Brief(key="one", repo=repo, criteria=[criterion("one")]))
            eventually(agent.calls)
            for calls in range(1, KILLS + 1):
                time.sleep(1 + calls)
                killed = time.time()
                os.kill(fleet.supervisor.pids["aifactory"], signal.SIGKILL)
                [call] = eventually(lambda calls=calls: agent.calls()[calls:])
                print(f"the agent works again {call.at - killed:.1f} s after the kill (target: 30)")


if __name__ == "__main__":
    main()
