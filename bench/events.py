"""Sustain a rate of made-up plays into Postgres, and measure how soon each batch shows in `related`, and the memory."""

import random
import statistics
import time
from concurrent.futures import Future, ThreadPoolExecutor

import report
from data import START, zipf_weights
from harness import Server, serve

HORIZON_SECONDS = 86400
BASKETS_AT_ONCE = 2000
BATCH = 2000
CLIENTS = 8
PER_HORIZON = 1_000_000


def template(events: int, items: int) -> list[tuple[int, int]]:
    """Return (viewer, item) pairs: items by Zipf's law, and baskets of 1 to 9 that are interleaved as in a real log."""
    rng = random.Random(1)
    weights = zipf_weights(items)
    # Each play gets a random position near its viewer's number, so sorting by position interleaves the baskets.
    placed = [
        (viewer + rng.random() * BASKETS_AT_ONCE / 5, viewer, item)
        for viewer in range(events // 4)
        for item in rng.choices(range(items), cum_weights=weights, k=rng.randint(1, 9))
    ]
    return [(viewer, item) for _, viewer, item in sorted(placed)[:events]]


def item_name(item: int, horizon: int) -> str:
    """Name every third item anew in each horizon."""
    return f"v{item}" if item % 3 else f"v{horizon}-{item}"


def bodies(per_horizon: int, horizons: int, batch: int, items: int) -> list[bytes]:
    """Return the batches to post. Each horizon has new viewers, and each batch ends with a pair of its own, to look for."""
    plays = template(per_horizon, items)
    result: list[bytes] = []
    for horizon in range(horizons):
        for first in range(0, per_horizon, batch):
            second = START + horizon * HORIZON_SECONDS + first * HORIZON_SECONDS // per_horizon
            n = len(result)
            lines = [
                f"u{horizon}-{viewer},{item_name(item, horizon)},{second}\n" for viewer, item in plays[first : first + batch - 4]
            ]
            # Two viewers play the same two new items, which is just enough for the pair to be listed.
            lines += [f"probe{n}{viewer},{item}{n},{second}\n" for viewer in "xy" for item in "ab"]
            result.append("".join(lines).encode())
    return result


def post(server: Server, body: bytes) -> None:
    answer = server.call("POST", "live/events", body)
    if answer["stored"] != body.count(b"\n"):
        raise RuntimeError(f"not all stored: {answer}")


def find(server: Server, number: int, posted: Future[None]) -> tuple[float, float]:
    """Return when a batch's pair is seen to be listed, and the server's memory then."""
    posted.result()

    deadline = time.perf_counter() + 60
    while not server.call("GET", f"live/items/a{number}/related")["results"]:
        if time.perf_counter() > deadline:
            raise RuntimeError(f"batch {number} never showed")
        time.sleep(0.005)
    return time.perf_counter(), server.memory_mb("VmRSS")


def sustain(batches: list[bytes], rate: int) -> tuple[float, float, tuple[float, ...]]:
    """Return the events shown a second, the 99th percentile of their delays since they were due, and the memory at each batch."""
    with serve() as server, ThreadPoolExecutor(CLIENTS) as posting, ThreadPoolExecutor(CLIENTS) as finding:
        server.call("PATCH", "live/settings", {"events": {"horizon_seconds": HORIZON_SECONDS}})

        started = time.perf_counter()
        pending = []
        due = [started + number * BATCH / rate for number in range(len(batches))]
        for number, body in enumerate(batches):
            time.sleep(max(0, due[number] - time.perf_counter()))
            posted = posting.submit(post, server, body)
            pending.append(finding.submit(find, server, number, posted))

        shown, memory = zip(*(future.result() for future in pending), strict=True)
        stored = int(server.psql("SELECT sum(size) FROM covisit.event_batches"))

    delays = [at - since for at, since in zip(shown, due, strict=True)]
    return stored / (max(shown) - started), statistics.quantiles(delays, n=100)[98], memory


def ceiling(batches: list[bytes]) -> float:
    """Return the events shown a second when the clients never pause.

    The batches in between are not looked for, since one may have left the horizon by the time that it is asked about.
    """
    with serve() as server, ThreadPoolExecutor(CLIENTS) as posting:
        server.call("PATCH", "live/settings", {"events": {"horizon_seconds": HORIZON_SECONDS}})

        started = time.perf_counter()
        posted = [posting.submit(post, server, body) for body in batches]

        # This read has the server follow the dataset from its first batch.
        find(server, 0, posted[0])
        for future in posted:
            future.result()

        shown, _ = find(server, len(batches) - 1, posted[-1])
        stored = int(server.psql("SELECT sum(size) FROM covisit.event_batches"))

    return stored / (shown - started)


def run() -> None:
    horizons = 4
    report.heading(f"Live events; {horizons} horizons of {PER_HORIZON:,} plays (made up), one run at each rate")
    batches = bodies(PER_HORIZON, horizons, BATCH, 100_000)

    stored, p99, memory = sustain(batches, 100_000)
    report.line("offered 100,000 a second: stored and shown", [stored], "a second")
    report.line("  from sending to showing in related, p99", [p99], "s", ("at most", 1))
    for horizon in 1, horizons - 1:
        peak = max(memory[horizon * PER_HORIZON // BATCH : (horizon + 1) * PER_HORIZON // BATCH])
        report.line(f"  peak memory in horizon {horizon + 1}", [peak], "MB")

    report.line(f"the ceiling: {CLIENTS} clients that post without a pause", [ceiling(batches)], "a second")
