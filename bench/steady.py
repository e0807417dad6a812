"""Write single ratings at a steady rate. Measure all the WAL that this causes, and read p99 beside that at idle."""

import argparse
import http.client
import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import data
import report
from harness import BINARY, Server, serve

DATASET = "/v1/datasets/steady"
SETTINGS = {"count": {}, "cosine": {"ratings": {"measure": "cosine", "neighbors": 100}}}
# Several connections share the reads, so that one slow answer does not hold back the next requests.
READERS = 8


def ticks(rate: float, seconds: float, offset: float = 0) -> Iterator[None]:
    """Yield rate times a second, at fixed times. offset delays them all by that share of an interval."""
    started = time.monotonic()
    for n in range(max(1, round(rate * seconds))):
        time.sleep(max(0, started + (n + offset) / rate - time.monotonic()))
        yield


def send(connection: http.client.HTTPConnection, method: str, path: str, body: str | None = None) -> None:
    connection.request(method, DATASET + path, body)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise RuntimeError(f"{method} {path}: {response.status} {answer.decode()}")


def read(server: Server, users: int, rate: float, seconds: float) -> list[float]:
    """Ask for random users' recommendations, and return each answer's milliseconds."""

    def reader(number: int) -> list[float]:
        rng = random.Random(number)
        latencies = []
        with closing(http.client.HTTPConnection(server.address)) as connection:
            for _ in ticks(rate / READERS, seconds, number / READERS):
                started = time.perf_counter()
                send(connection, "GET", f"/users/{rng.randrange(users)}/recommendations")
                latencies.append((time.perf_counter() - started) * 1000)
        return latencies

    with ThreadPoolExecutor(READERS) as pool:
        return [latency for latencies in pool.map(reader, range(READERS)) for latency in latencies]


def write(server: Server, ratings: data.Ratings, rate: float, seconds: float, new_items: float) -> None:
    """Upload one rating at a time. Users and items are drawn as often as they occur in the data."""
    rng = random.Random(1)
    for n, _ in enumerate(ticks(rate, seconds)):
        user = ratings.users[rng.randrange(len(ratings.users))]
        item = str(ratings.items[rng.randrange(len(ratings.items))])
        if rng.random() < new_items:
            item += f"-{n}"
        server.call("POST", "steady/ratings", f"{user},{item}\n".encode())


def wal_bytes(server: Server) -> int:
    return int(server.psql("SELECT pg_current_wal_insert_lsn() - '0/0'"))


def p99(latencies: list[float]) -> float:
    return statistics.quantiles(latencies, n=100)[-1]


def builds(server: Server) -> int:
    """Return the number of builds that have succeeded."""
    return int(server.psql("SELECT count(*) FROM covisit.river_job WHERE kind = 'build' AND state = 'completed'"))


def run(server: Server, ratings: data.Ratings, given: argparse.Namespace) -> None:
    users, seconds = ratings.shape[0], given.minutes * 60
    server.call("PATCH", "steady/settings", json.dumps(SETTINGS[given.measure]).encode())
    server.call("POST", "steady/ratings?wait=true&timeout=300", ratings.csv())

    server.psql("VACUUM ANALYZE")
    read(server, users, given.read_rate, 5)
    idle = read(server, users, given.read_rate, given.idle_seconds)

    # The first change to each page after a checkpoint logs the whole page. The first checkpoint comes at the start.
    def checkpoint() -> None:
        for _ in ticks(1 / (given.checkpoint_minutes * 60), seconds):
            server.psql("CHECKPOINT")

    wal_before, builds_before = wal_bytes(server), builds(server)
    others: list[Callable[[], None]] = [lambda: write(server, ratings, given.rate, seconds, given.new_items), checkpoint]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(other) for other in others]
        busy = read(server, users, given.read_rate, seconds)
        for other in running:
            other.result()

    wal_mb = (wal_bytes(server) - wal_before) / 1e6
    report.line("WAL", [wal_mb / given.minutes], "MB a minute", ("at most", 20))
    report.line("builds", [builds(server) - builds_before])
    report.line("read p99 at idle", [p99(idle)], "ms")
    report.line("read p99 under writes", [p99(busy)], "ms")
    report.line("  ratio", [p99(busy) / p99(idle)], target=("at most", 2))

    stopped = time.monotonic()
    while not server.call("GET", "steady")["ratings"]["fresh"]:
        time.sleep(0.1)
    report.line("fresh after the last write", [time.monotonic() - stopped], "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--sparse", type=Path, nargs="+", help="files of `user item item …` lines; made up if not given")
    parser.add_argument("--measure", choices=SETTINGS, default="count", help="cosine keeps 100 neighbors")
    parser.add_argument("--rate", type=float, default=20, help="ratings a second")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--new-items", type=float, default=0.01, help="the share of the ratings that are of a new item")
    parser.add_argument("--read-rate", type=float, default=100, help="reads a second")
    parser.add_argument("--idle-seconds", type=float, default=60, help="how long to read before the writes start")
    parser.add_argument("--checkpoint-minutes", type=float, default=5, help="5 is Postgres's default; the embedded one has 15")
    given = parser.parse_args()

    ratings = data.read_ratings("sparse", given.sparse) if given.sparse else data.made_up_ratings("sparse", data.SPARSE)
    report.heading(f"{given.rate:g} ratings a second for {given.minutes:g} minutes, under {given.measure}; {ratings}")
    with serve(given.binary) as server:
        run(server, ratings, given)


if __name__ == "__main__":
    main()
