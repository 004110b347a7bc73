"""Whether the board slows down as history grows.

Run `python -m benchmarks.board`. It fetches `GET /` over loopback from two cockpits in turn, one
with ten times the finished items of the other, and compares the medians.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.ledgers import fill
from fleet import Fleet
from fleet.client import ports
from fleet.settings import Settings
from fleet.web.access import token_of
from fleet.web.application import cockpit
from fleet.web.server import serving

TARGET = 2


@contextlib.contextmanager
def client_of(finished: int, active: int) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as home:
        fleet = Fleet(Settings(home=Path(home), limits={"stall_s": 86400}))
        fill(fleet.ledger, finished, active)
        bearer = {"Authorization": f"Bearer {token_of(fleet.settings)}"}
        with ports.listen(ports.LOOPBACK, 0, "") as listener, serving(cockpit(fleet), listener):
            url = ports.http_url(*listener.getsockname())
            with httpx.Client(base_url=url, headers=bearer, trust_env=False, timeout=120) as client:
                assert client.get("/").raise_for_status().text.count("<li id=") > active
                yield client


def seconds(client: httpx.Client) -> float:
    began = time.perf_counter()
    client.get("/").raise_for_status()
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finished", type=int, default=100_000)
    parser.add_argument("--active", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=30)
    given = parser.parse_args()
    sizes = (given.finished // 10, given.finished)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(client_of(size, given.active)) for size in sizes]
        rounds = [[seconds(client) for client in clients] for _ in range(given.rounds)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for size, median in zip(sizes, medians, strict=True):
        print(f"board, {size:,} finished and {given.active} active: {median * 1000:.0f} ms")
    ratio = medians[1] / medians[0]
    print(f"ratio {ratio:.2f}, target at most {TARGET}: {'met' if ratio <= TARGET else 'MISSED'}")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
