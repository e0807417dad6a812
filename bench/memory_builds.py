"""Builds, a tuning and large reads of ratings, on a server with a limit of 2 GiB on its data."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import report
from data import Ratings
from harness import MEASURES, WAIT, Json, Server, serve
from memory import DATA_LIMIT


def measure(server: Server, name: str, work: Callable[[], str]) -> None:
    """Print the outcome of some work, with its time, and the peaks of resident and of reserved memory."""
    done = threading.Event()

    def watch() -> float:
        peak = 0.0
        while not done.wait(0.1):
            peak = max(peak, server.reserved_mb())
        return peak

    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # This resets the peak of resident memory.
    started, cpu = time.perf_counter(), server.cpu_seconds()
    with ThreadPoolExecutor(1) as pool:
        reserved = pool.submit(watch)
        try:
            outcome = work()
        finally:
            done.set()

    print(
        f"  {name}: {time.perf_counter() - started:.1f} s, {server.cpu_seconds() - cpu:.1f} CPU-s, "
        f"{server.memory_mb():,.0f} MB resident, {reserved.result():,.0f} MB reserved; {outcome}",
        flush=True,
    )


def send(server: Server, method: str, path: str, body: bytes | None = None) -> str:
    """Send a request that waits for a job, and describe how that ended."""
    answer: Json = json.loads(server.request(method, f"/v1/datasets/{path}", body).body)
    job: Json = answer if "state" in answer else server.jobs()[0]
    result: Json = job.get("result") or {}

    parts = [job.get("state"), job.get("error"), answer.get("detail"), *result.get("notes", [])]
    if "best" in result:
        parts.append(f"{len(result['candidates'])} candidates; the best is {json.dumps(result['best'])}")
    return " ".join(part for part in parts if part)


def patch(server: Server, ratings: Json) -> None:
    body = json.dumps({"ratings": ratings}).encode()
    measure(server, json.dumps(ratings), lambda: send(server, "PATCH", f"shop/settings?{WAIT}", body))


def upload(server: Server, name: str, file: bytes) -> None:
    measure(server, name, lambda: send(server, "POST", f"shop/ratings?{WAIT}", file))


def reads(server: Server) -> None:
    """Read made-up users of 100,000 items, in a batch and from many clients at once."""
    clients = 300
    upload(server, "two users of 100,000 items", "".join(f"{u},{i}\n" for u in range(2) for i in range(100_000)).encode())

    def statuses(method: str, path: str, body: bytes | None, times: int) -> str:
        with ThreadPoolExecutor(times) as pool:
            answers = pool.map(lambda _: server.request(method, f"/v1/datasets/shop/{path}", body).status, range(times))
            return f"statuses {dict(Counter(answers))}"

    batch = json.dumps({"users": ["0", "1"] * 500}).encode()
    measure(server, "a batch of 1,000", lambda: statuses("POST", "recommendations/batch", batch, 1))

    for path in ["users/0/recommendations?include_seen=true&explain=true", "users/0/ratings", "popular?offset=2000000000"]:
        measure(server, f"{clients} of {path}", partial(statuses, "GET", path, None, clients))


def run(ratings: Ratings) -> None:
    report.heading("Large reads (made up) under a limit of 2 GiB")
    with serve(data_limit=DATA_LIMIT) as server:
        reads(server)

    report.heading(f"Every measure under that limit; {ratings}")
    file = ratings.csv()
    with serve(data_limit=DATA_LIMIT) as server:
        upload(server, "import and build", file)
        for name in MEASURES:
            patch(server, {"measure": name})

    report.heading("A tuning of those ratings under that limit")
    with serve(data_limit=DATA_LIMIT) as server:
        upload(server, "import and build", file)
        measure(server, "tune", lambda: send(server, "POST", f"shop/tune?{WAIT}"))
