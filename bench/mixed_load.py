"""Run made-up reads, small writes, bulk uploads and events at fixed rates. Fail on a server error or a lost write."""

import itertools
import json
import random
import statistics
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import report
from data import zipf_weights
from harness import Server, serve

USERS, ITEMS, BULK_ROWS, EVENTS_A_BATCH = 10_000, 2000, 100_000, 100
POPULARITY = zipf_weights(ITEMS)
# The data stops growing, so that any growth in memory is the server's: ratings repeat, and events leave the horizon.
SETTINGS = {"events": {"window_seconds": 10, "horizon_seconds": 60}}
READS = [
    "users/u{user}/recommendations",
    "users/u{user}/up-next",
    "items/i{item}/similar",
    "items/i{item}/related",
    "popular",
    "trending",
    "words/w0/neighbors",
    "top-restaurants",
]


class Load:
    """The requests, and what they must have stored."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.rng = random.Random(1)
        self.pairs = [f"u{self.rng.randrange(USERS)},i{item}" for item in self.items(BULK_ROWS)]
        self.lock = threading.Lock()
        self.statuses: Counter[int] = Counter()
        self.ratings: Counter[str] = Counter()
        self.plays: Counter[str] = Counter()
        self.sales: Counter[str] = Counter()
        self.words: Counter[str] = Counter()

    def items(self, n: int) -> list[int]:
        return self.rng.choices(range(ITEMS), cum_weights=POPULARITY, k=n)

    def send(self, path: str, body: str | None = None) -> None:
        """Repeat a request while it is refused on purpose. Any other failure ends the run."""
        headers = {"Idempotency-Key": str(uuid.uuid4())} if body else {}
        encoded = body.encode() if body else None
        while True:
            response = self.server.request("POST" if body else "GET", "/v1/datasets/mix/" + path, encoded, headers, timeout=120)
            with self.lock:
                self.statuses[response.status] += 1

            if response.status == 200:
                return
            if response.status != 503 or json.loads(response.body)["code"] not in ("not_built", "too_many_uploads"):
                raise RuntimeError(f"{path}: {response.status} {response.body.decode()}")
            time.sleep(int(response.headers["Retry-After"]))

    def read(self) -> None:
        self.send(self.rng.choice(READS).format(user=self.rng.randrange(USERS), item=self.items(1)[0]))

    def rate(self, pairs: list[str]) -> None:
        """Ratings add up, so that one that is lost or doubled shows."""
        self.send("ratings?on_repeat=sum", "user,item\n" + "\n".join(pairs))
        with self.lock:
            self.ratings.update(pairs)

    def small_write(self) -> None:
        self.rate(self.rng.choices(self.pairs, k=3))

    def bulk_upload(self) -> None:
        self.rate(self.pairs)

        lines = [[f"w{word}" for word in self.items(20)] for _ in range(2000)]
        self.send("texts?name=book", "\n".join(map(" ".join, lines)))
        self.words = Counter(itertools.chain.from_iterable(lines))

        sales = Counter({f"r{n % 500},d{n}": self.rng.randint(1, 99) for n in range(5000)})
        rows = (f"{dish},{self.rng.randint(1, 5)},{sold}" for dish, sold in sales.items())
        self.send("restaurants?mode=replace", "restaurant_id,dish_id,rating,sales\n" + "\n".join(rows))
        self.sales = sales

    def events(self) -> None:
        items = [f"i{item}" for item in self.items(EVENTS_A_BATCH)]
        self.send("events", "user,item\n" + "\n".join(f"u{self.rng.randrange(2000)},{item}" for item in items))
        with self.lock:
            self.plays.update(items)

    def check(self) -> None:
        """Compare what is stored, and the results once they have caught up, with what was acknowledged."""
        self.server.await_builds(120)

        for query, wanted in {
            "SELECT user_id || ',' || item, rating FROM covisit.ratings": self.ratings,
            "SELECT item, score FROM covisit.popular_items": Counter(pair.split(",")[1] for pair in self.ratings),
            "SELECT item, count(*) FROM covisit.events GROUP BY item": self.plays,
            "SELECT restaurant_id || ',' || dish_id, sales FROM covisit.dishes": self.sales,
            "SELECT word, count FROM covisit.words": self.words,
        }.items():
            rows = (line.split("|") for line in self.server.psql(query).splitlines())
            if {key: int(count) for key, count in rows} != wanted:
                raise RuntimeError(f"not what was acknowledged: {query}")


def repeat(work: Callable[[], None], per_second: float, stop: threading.Event) -> list[float]:
    """Call work at a fixed rate until stopped. Return how long each call took, counted from when it was due."""
    started = time.monotonic()
    seconds: list[float] = []
    try:
        while True:
            due = started + len(seconds) / per_second
            if stop.wait(due - time.monotonic()):
                return seconds
            work()
            seconds.append(time.monotonic() - due)
    finally:
        stop.set()  # A failure in one client ends the others.


def gauges(server: Server) -> tuple[float, float, float]:
    """Return the resident MB, the MB of heap in use, and the goroutines."""
    return server.memory_mb("VmRSS"), server.metric("go_memstats_heap_inuse_bytes") / 1e6, server.metric("go_goroutines")


def watch(server: Server, minutes: int, stop: threading.Event) -> None:
    """Sample the server's gauges each second, and print a line each minute."""
    print("minute  resident MB   heap MB  goroutines   (median/peak)")
    started = time.monotonic()
    for minute in range(1, minutes + 1):
        samples = [gauges(server)]
        while time.monotonic() < started + 60 * minute:
            if stop.wait(1):
                return
            samples.append(gauges(server))

        cells = (f"{statistics.median(values):.0f}/{max(values):.0f}" for values in zip(*samples, strict=True))
        print(f"{minute:6}", *(f"{cell:>11}" for cell in cells), flush=True)


def run(minutes: int) -> None:
    report.heading(f"A mixed load (made up) for {minutes} minutes")
    stop = threading.Event()
    with serve() as server, ThreadPoolExecutor(8) as pool:
        server.call("PATCH", "mix/settings", SETTINGS)
        load = Load(server)
        load.bulk_upload()
        load.events()

        # Each client is a request to repeat, and how many times a second.
        clients = [(load.read, 10.0)] * 5 + [(load.small_write, 5), (load.events, 5), (load.bulk_upload, 1 / 20)]
        running = [(work.__name__, pool.submit(repeat, work, rate, stop)) for work, rate in clients]
        try:
            watch(server, minutes, stop)
        finally:
            stop.set()

        seconds: dict[str, list[float]] = {}
        for name, client in running:
            seconds.setdefault(name, []).extend(client.result())
        load.check()

    for name, times in seconds.items():
        print(f"{name}: {len(times)}, in {statistics.median(times):.3f} s at the median and {max(times):.3f} s at worst")
    print(f"answers by status: {dict(load.statuses)}")
    print(f"all {load.ratings.total()} acknowledged ratings and {load.plays.total()} events are stored, each once")
