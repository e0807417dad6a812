"""The speed of the for-you model: answers a second, uploads to a trained dataset, and training on ten times the events."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import events
import report
import serving
from data import DAY, MINUTE, START
from harness import KEPT_NEIGHBORS, WAIT, Server, serve, timed
from next_item_data import Protocol


def train(server: Server, dataset: str) -> float:
    """Return the seconds that a training takes."""
    job = server.call("POST", f"{dataset}/train?wait=true")
    if job["state"] != "done" or job["result"]["cut_short"]:
        raise RuntimeError(f"the training did not run to its end: {job}")

    return float(job["result"]["milliseconds"]) / 1000


def run_serving(protocol: Protocol, runs: int) -> None:
    """The same events are uploaded as ratings too, to a dataset of their own, and the same users are asked for in turn."""
    report.heading(f"Serving {protocol.name}, {serving.CONNECTIONS} connections")
    users = sorted({line.split(b",")[0].decode() for line in protocol.events.splitlines()[1:]})

    with serve() as server:
        server.call("PATCH", "kept/settings", KEPT_NEIGHBORS)
        server.call("POST", f"kept/ratings?{WAIT}&columns=user:user,item:item", protocol.events)
        if protocol.catalog:
            server.call("POST", "kept/items", protocol.catalog)

        protocol.upload(server, "shop")
        train(server, "shop")

        server.settle()
        kept, for_you = [], []
        for _ in range(runs):
            kept.append(serving.load(server, (f"kept/users/{user}/recommendations" for user in users)))
            for_you.append(serving.load(server, (f"shop/users/{user}/for-you" for user in users)))

    kept_rates, rates = serving.rates(kept), serving.rates(for_you)
    report.line("recommendations, 100 kept neighbors", kept_rates, "a second")
    report.line("for-you", rates, "a second")
    report.line("  share of that", report.ratios(rates, kept_rates), target=("at least", 0.25))
    report.line("  p99", [load.p99_ms for load in for_you], "ms", ("at most", 25))


def upload_rate(batches: list[bytes], *, is_trained: bool) -> float:
    """Return the events a second that a new server stores, after the first batch."""
    with serve() as server, ThreadPoolExecutor(events.CLIENTS) as clients:
        events.post(server, batches[0])
        if is_trained:
            train(server, "live")

        seconds = timed(lambda: list(clients.map(lambda body: events.post(server, body), batches[1:])))
        if is_trained != (server.psql("SELECT histories_through = last_batch FROM covisit.event_streams") == "t\n"):
            raise RuntimeError("only a trained dataset must keep its users' histories")

    return events.BATCH * (len(batches) - 1) / seconds


def scattered_bodies() -> list[bytes]:
    """Return a million plays by 100,000 users in random order, so that nearly every play of a batch is another user's."""
    random = np.random.default_rng(1)
    return [
        "".join(
            f"u{user},v{item},{START + number * 600}\n"
            for user, item in zip(
                random.integers(100_000, size=events.BATCH), random.zipf(1.4, events.BATCH) % 50_000, strict=True
            )
        ).encode()
        for number in range(1_000_000 // events.BATCH)
    ]


def run_uploads(runs: int) -> None:
    shapes = {
        "two million plays in visits of 1 to 9": events.bodies(events.PER_HORIZON, 2, events.BATCH, 100_000),
        "a million plays by users in random order": scattered_bodies(),
    }
    for shape, batches in shapes.items():
        report.heading(f"Uploading {shape} (made up), {events.BATCH:,} at a time from {events.CLIENTS} clients")
        pairs = [(upload_rate(batches, is_trained=False), upload_rate(batches, is_trained=True)) for _ in range(runs)]
        untrained, trained = zip(*pairs, strict=True)

        report.line("never trained", untrained, "a second", ("at least", 100_000))
        report.line("trained", trained, "a second", ("at least", 50_000))
        report.line("  share of that", report.ratios(trained, untrained))


def made_up_sessions(count: int) -> bytes:
    """Return sessions of ten clicks over 100 days. Each starts at an item drawn by popularity, and wanders from there."""
    random = np.random.default_rng(1)
    length, items = 10, count // 25
    sessions = count // length

    starts = (items * random.random((sessions, 1)) ** 2).astype(np.int64)
    clicks = (starts + random.integers(-8, 9, (sessions, length)).cumsum(axis=1)) % items
    lines = (
        f"{session},{item},{START + session * 100 * DAY // sessions + step * MINUTE}\n"
        for session, row in enumerate(clicks.tolist())
        for step, item in enumerate(row)
    )
    return ("user,item,time\n" + "".join(lines)).encode()


def made_up_protocol() -> Protocol:
    return Protocol("500,000 clicks (made up)", made_up_sessions(500_000), questions=[], k=10)


def run_growth() -> None:
    report.heading("Training on made-up sessions, with an item for every 25 events; one run each")
    seconds = []
    for count in 1_000_000, 10_000_000:
        with serve() as server:
            server.call("POST", f"shop/events?{WAIT}", made_up_sessions(count))
            seconds.append(train(server, "shop"))
            report.line(f"{count:,} events", [seconds[-1]], "s", ("at most", 180))
            report.line("  the server's peak memory", [server.memory_mb()], "MB")

    report.line("growth of the time", [seconds[1] / seconds[0]], target=("at most", 10))
