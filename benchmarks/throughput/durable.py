"""The same four steps as a DBOS workflow, from a queue, on its default SQLite database."""

import os
import sys
import time

from dbos import DBOS, Queue

from benchmarks.throughput import rows

database = f"sqlite:///{os.environ['FLEET_HOME']}/dbos.db"
DBOS(config={"name": "benchmark", "system_database_url": database, "log_level": "ERROR"})
queue = Queue("items", worker_concurrency=64, polling_interval_sec=0.05)
step = DBOS.step()(rows.write)


@DBOS.workflow()
def item(key):
    for number in range(4):
        step(key, number)


def main(count):
    DBOS.launch()
    queue.enqueue(item, "warm").get_result()
    began = time.monotonic()
    for key in range(count):
        queue.enqueue(item, key)
    while rows.finished() <= count:
        time.sleep(0.05)
    print(count / (time.monotonic() - began))
    DBOS.destroy()


if __name__ == "__main__":
    main(int(sys.argv[1]))
