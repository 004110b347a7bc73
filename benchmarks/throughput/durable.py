"""The same four steps as a DBOS workflow, from a queue, on its default SQLite database."""

import os
import sys
import threading
import time

from dbos import DBOS

from benchmarks.throughput import rows

database = f"sqlite:///{os.environ['FLEET_HOME']}/dbos.db"
DBOS(config={"name": "benchmark", "system_database_url": database, "log_level": "ERROR"})
lock = threading.Lock()


@DBOS.step()
def step(key, number):
    with lock:
        rows.write(key, number)


@DBOS.workflow()
def item(key):
    for number in range(4):
        step(key, number)


def main(count):
    DBOS.launch()
    queue = DBOS.register_queue("items", worker_concurrency=64, polling_interval_sec=0.05)
    queue.enqueue(item, "warm").get_result()
    began = time.monotonic()
    handles = [queue.enqueue(item, key) for key in range(count)]
    for handle in handles:
        handle.get_result(polling_interval_sec=0.05)
    print(count / (time.monotonic() - began))
    DBOS.destroy()


if __name__ == "__main__":
    main(int(sys.argv[1]))
