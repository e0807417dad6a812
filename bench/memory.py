"""Give a server work that is too large for a limit of 2 GiB on its data, and print what becomes of it."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import report
from data import Ratings
from harness import WAIT, Json, Server, serve

DATA_LIMIT = 2 << 30
JOB_TIMEOUT = 600


def full_baskets() -> bytes:
    """Return made-up events of 1,000 users with 500 of 100,000 items each."""
    draw = random.Random(1)
    lines = (f"{user},{item}\n" for user in range(1000) for item in draw.sample(range(100_000), 500))
    return ("user,item\n" + "".join(lines)).encode()


def one_huge_rater() -> bytes:
    """Return made-up ratings by one user of 30,000 items, and by enough others for a tuning."""
    draw = random.Random(1)
    huge = [f"u,i{item}\n" for item in range(30_000)]
    others = [f"u{user},i{item}\n" for user in range(200) for item in draw.sample(range(100), 10)]
    return "".join(huge + others).encode()


def ended_job(server: Server, job: str) -> Json:
    """Wait until a job has ended or failed, and return it."""
    deadline = time.monotonic() + JOB_TIMEOUT
    while time.monotonic() < deadline:
        found = server.call("GET", f"/v1/jobs/{job}")
        if found["state"] not in ("queued", "running"):
            return found
        time.sleep(0.05)

    raise TimeoutError(f"job {job} has not ended")


def show(what: str, started: float, outcome: object) -> None:
    print(f"  {what}, after {time.monotonic() - started:.2f} s: {outcome}", flush=True)


def show_job(what: str, server: Server, started: float) -> None:
    job = ended_job(server, server.jobs()[0]["id"])
    show(what, started, f"{job['state']}. {job.get('error') or ''}")


def show_read(what: str, server: Server, path: str) -> None:
    started = time.monotonic()
    while (response := server.request("GET", "/v1/datasets/big/" + path)).status == 503:
        time.sleep(0.1)
    show(what, started, f"{response.status} {response.body[:300].decode().strip()}")


def await_reserved(server: Server, holds: Callable[[float], bool]) -> None:
    deadline = time.monotonic() + JOB_TIMEOUT
    while not holds(server.reserved_mb()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{server.reserved_mb()} MB are reserved")
        time.sleep(0.01)


@contextmanager
def capped(data_dir: Path | None = None, limit: int = DATA_LIMIT) -> Iterator[Server]:
    """Run a server under a limit on its data. At the end, require that it still serves another dataset, and print its peak."""
    with serve(data_dir=data_dir, data_limit=limit) as server:
        yield server

        server.call("POST", "other/ratings?wait=true", b"ann,tea\nann,jam\nbob,tea\n")
        if server.call("GET", "other/users/bob/recommendations")["results"][0]["item"] != "jam":
            raise RuntimeError("another dataset gives a wrong answer")
        report.line("peak resident memory", [server.memory_mb()], "MB")


def too_many_pairs() -> None:
    report.heading("1,000 users with 500 random items each, as events")
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch, "data")

        with capped(data_dir) as server:
            started = time.monotonic()
            server.call("POST", "big/events", full_baskets())
            show_job("the build", server, started)
            show_read("trending", server, "trending?limit=1")

        with capped(data_dir) as server:
            show_read("trending after a restart", server, "trending?limit=1")
            server.call("PATCH", "big/settings", b'{"events": {"max_basket": 50}}')
            show_read("trending with max_basket 50", server, "trending?limit=1")


def interrupted_count() -> None:
    report.heading("The same, interrupted while it is counted")
    for what, method, path, body in (
        ("deleting the dataset", "DELETE", "big", None),
        ("lowering max_basket", "PATCH", "big/settings", b'{"events": {"max_basket": 2}}'),
    ):
        with capped() as server:
            server.call("POST", "big/events", full_baskets())
            await_reserved(server, lambda mb: mb > 100)

            started = time.monotonic()
            server.call(method, path, body)
            await_reserved(server, lambda mb: mb < 100)
            show(what, started, "the count's memory is free")

    with serve(data_limit=DATA_LIMIT) as server:
        server.call("POST", "big/events", full_baskets())
        await_reserved(server, lambda mb: mb > 100)
        started = time.monotonic()
    show("SIGTERM", started, "the server and its Postgres have exited")


def huge_rater() -> None:
    report.heading("cosine with 100,000 neighbors, and one user with 30,000 items")
    with capped() as server:
        server.call("PATCH", "big/settings", b'{"ratings": {"measure": "cosine", "neighbors": 100000}}')

        started = time.monotonic()
        server.call("POST", "big/ratings", one_huge_rater())
        show_job("the build", server, started)

        started = time.monotonic()
        server.request("POST", "/v1/datasets/big/tune?budget=30")
        show_job("a tuning", server, started)

        started = time.monotonic()
        server.call("PATCH", "big/settings", b'{"ratings": {"measure": "cosine", "neighbors": 100}}')
        show_job("the build with 100 neighbors", server, started)


def deep_word_pairs(text: bytes) -> None:
    report.heading(f"{len(text) / 1e6:.1f} MB of text with a window of 100 over the whole document")
    with capped() as server:
        server.call("PATCH", "big/settings", b'{"texts": {"window": 100, "scope": "document"}}')
        server.call("POST", f"big/texts?{WAIT}", text)

        with ThreadPoolExecutor(4) as clients:
            deep = "word-pairs?limit=1&offset=9000000"
            list(clients.map(lambda _: show_read("one of four at once", server, deep), range(4)))

        for calls in (1, 100):
            before = server.cpu_seconds()
            for _ in range(calls):
                server.call("GET", "big/word-pairs")
            report.line(f"a plain word-pairs, mean of {calls}", [(server.cpu_seconds() - before) * 1000 / calls], "CPU ms")


def ratings_as_events(ratings: Ratings) -> None:
    report.heading(f"Ratings as events; {ratings}")
    events = b"user,item\n" + ratings.csv()

    with capped() as server:
        started = time.monotonic()
        server.call("POST", "big/events", events)
        show_job("the build", server, started)
        show_read("related", server, "items/0/related?limit=1")


def run(text: bytes, ratings: Ratings) -> None:
    too_many_pairs()
    interrupted_count()
    huge_rater()
    deep_word_pairs(text)
    ratings_as_events(ratings)
