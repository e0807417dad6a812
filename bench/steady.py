"""Write single ratings at a steady rate. Measure all the WAL that this causes, and read p99 beside that at idle."""

import http.client
import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import data
import report
from harness import KEPT_NEIGHBORS, WAIT, Json, Server, serve, timed

SETTINGS: dict[str, Json] = {"count": {}, "cosine": KEPT_NEIGHBORS}
# The share of the ratings that are of a new item.
NEW_ITEMS = 0.01
# This is Postgres's default. The embedded one has 15 minutes.
CHECKPOINT_SECONDS = 300
READS_PER_SECOND = 100
# Several connections share the reads, so that one slow answer does not hold back the next requests.
READERS = 8


def ticks(rate: float, seconds: float, offset: float = 0) -> Iterator[None]:
    """Yield rate times a second, at fixed times. offset delays them all by that share of an interval."""
    started = time.monotonic()
    for n in range(max(1, round(rate * seconds))):
        time.sleep(max(0, started + (n + offset) / rate - time.monotonic()))
        yield


def get(connection: http.client.HTTPConnection, path: str) -> None:
    """Read over a connection that stays open, so that connecting is no part of a timing."""
    connection.request("GET", "/v1/datasets/steady/" + path)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise RuntimeError(f"{path}: {response.status} {answer.decode()}")


def read(server: Server, users: int, seconds: float) -> list[float]:
    """Ask for random users' recommendations, and return each answer's milliseconds."""

    def reader(number: int) -> list[float]:
        rng = random.Random(number)
        latencies = []
        with closing(http.client.HTTPConnection(server.address)) as connection:
            for _ in ticks(READS_PER_SECOND / READERS, seconds, number / READERS):
                started = time.perf_counter()
                get(connection, f"users/{rng.randrange(users)}/recommendations")
                latencies.append((time.perf_counter() - started) * 1000)
        return latencies

    with ThreadPoolExecutor(READERS) as pool:
        return [latency for latencies in pool.map(reader, range(READERS)) for latency in latencies]


def write(server: Server, ratings: data.Ratings, rate: float, seconds: float) -> None:
    """Upload one rating at a time. Users and items are drawn as often as they occur in the data."""
    rng = random.Random(1)
    for n, _ in enumerate(ticks(rate, seconds)):
        user = ratings.users[rng.randrange(len(ratings.users))]
        item = str(ratings.items[rng.randrange(len(ratings.items))])
        if rng.random() < NEW_ITEMS:
            item += f"-{n}"
        server.call("POST", "steady/ratings", f"{user},{item}\n".encode())


def wal_bytes(server: Server) -> int:
    return int(server.psql("SELECT pg_current_wal_insert_lsn() - '0/0'"))


def p99(latencies: list[float]) -> float:
    return statistics.quantiles(latencies, n=100)[-1]


def builds(server: Server) -> int:
    """Return the number of builds that have succeeded."""
    return int(server.psql("SELECT count(*) FROM covisit.river_job WHERE kind = 'build' AND state = 'completed'"))


def measure(server: Server, ratings: data.Ratings, rate: float, minutes: int) -> None:
    users, seconds = ratings.shape[0], minutes * 60
    server.call("POST", f"steady/ratings?{WAIT}", ratings.csv())

    server.psql("VACUUM ANALYZE")
    read(server, users, 5)
    idle = read(server, users, 60)

    # The first change to each page after a checkpoint logs the whole page. The first checkpoint comes at the start.
    def checkpoint() -> None:
        for _ in ticks(1 / CHECKPOINT_SECONDS, seconds):
            server.psql("CHECKPOINT")

    wal_before, builds_before = wal_bytes(server), builds(server)
    others: list[Callable[[], None]] = [lambda: write(server, ratings, rate, seconds), checkpoint]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(other) for other in others]
        busy = read(server, users, seconds)
        for other in running:
            other.result()

    wal_mb = (wal_bytes(server) - wal_before) / 1e6
    report.line("WAL", [wal_mb / minutes], "MB a minute", ("at most", 20))
    report.line("builds", [builds(server) - builds_before])
    report.line("read p99 at idle", [p99(idle)], "ms")
    report.line("read p99 under writes", [p99(busy)], "ms")
    report.line("  ratio", [p99(busy) / p99(idle)], target=("at most", 2))

    report.line("fresh after the last write", [timed(server.await_builds)], "s")


def run_rewrites(ratings: data.Ratings) -> None:
    """Measure the WAL of builds that replace every result, as one under another measure does."""
    report.heading(f"The WAL of a build that rewrites all results; {ratings}")
    exact_count: Json = {"ratings": {"measure": None, "neighbors": None}}

    with serve() as server:
        server.call("POST", f"steady/ratings?{WAIT}", ratings.csv())

        for name, settings in ("cosine", KEPT_NEIGHBORS), ("count", exact_count):
            server.settle()

            before = wal_bytes(server)
            server.call("PATCH", f"steady/settings?{WAIT}", settings)
            report.line(f"{name}, just after a checkpoint", [(wal_bytes(server) - before) / 1e6], "MB")


def run(ratings: data.Ratings, rate: float, minutes: int) -> None:
    for name, settings in SETTINGS.items():
        report.heading(f"{rate:g} ratings a second for {minutes} minutes, under {name}; {ratings}")
        with serve() as server:
            server.call("PATCH", "steady/settings", settings)
            measure(server, ratings, rate, minutes)
