"""The slowest read while a large made-up catalog changes, on two servers, and the rate of lists for a rare category."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import report
import serving
from harness import WAIT, Server, join, serve, timed

ITEMS = 1_000_000
DELETIONS = 5
CATEGORIES = 100
RARE_ITEMS = 5
# These are rated while the catalog changes. They are few, so that it is not a build of the ratings that is measured.
RATED_ITEMS = 2000


def catalog(numbers: Iterable[int], title: str) -> bytes:
    """Return a file of items. The category "rare" has those whose IDs sort last, and which so come last in a list."""
    rows = (f"i{n:08},{title} {n},c{n % CATEGORIES}{'|rare' if n >= ITEMS - RARE_ITEMS else ''}\n" for n in numbers)
    return ("item,title,categories\n" + "".join(rows)).encode()


def ratings(items: int) -> bytes:
    """Return a file in which each of the first items is rated once, ten to a user."""
    return ("user,item\n" + "".join(f"u{n // 10},i{n:08}\n" for n in range(items))).encode()


def slowest_read(server: Server, stop: Event) -> float:
    slowest = 0.0
    while not stop.is_set():
        slowest = max(slowest, timed(lambda: server.call("GET", "shop/popular")))
        time.sleep(0.002)
    return slowest


def report_slowest_reads(label: str, servers: Sequence[Server], change: Callable[[], object]) -> None:
    """Read from every server without pause, from before a change until a second after it."""
    stop = Event()
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(slowest_read, server, stop) for server in servers]
        try:
            time.sleep(0.2)
            change()
            time.sleep(1)
        finally:
            stop.set()

    writing, other = (1000 * reader.result() for reader in readers)
    report.line(f"the slowest read while {label}", [writing], "ms")
    report.line("  on the server that does not write", [other], "ms")


def measure_changes(servers: Sequence[Server]) -> None:
    writer = servers[0]

    def delete(numbers: range) -> None:
        for number in numbers:
            writer.call("DELETE", f"shop/items/i{number:08}?wait=true")
            time.sleep(0.2)

    def retitle(numbers: range, at_once: int) -> None:
        for start in numbers[::at_once]:
            writer.call("POST", "shop/items", catalog(range(start, start + at_once), "Retitled"))

    unrated, rated = range(ITEMS // 2, ITEMS // 2 + DELETIONS), range(DELETIONS)
    first = DELETIONS  # The first item that is left.
    report_slowest_reads("nothing changes", servers, partial(time.sleep, 0.2 * DELETIONS))
    report_slowest_reads("unrated items are deleted", servers, partial(delete, unrated))
    report_slowest_reads("rated items are deleted", servers, partial(delete, rated))
    report_slowest_reads("20,000 items change, 500 at a time", servers, partial(retitle, range(first, first + 20_000), 500))
    report_slowest_reads("5,000 items change at once", servers, partial(retitle, range(first, first + 5000), 5000))

    for server in servers:
        row = server.call("GET", "shop/popular")["results"][0]
        if (row["item"], row["title"]) != (f"i{first:08}", f"Retitled {first}"):
            raise RuntimeError(f"a server has missed a change: {row}")


def measure_categories(server: Server) -> None:
    report.heading(f"The same catalog with every item rated, {serving.CONNECTIONS} connections")
    server.call("POST", f"shop/ratings?{WAIT}", ratings(ITEMS))
    server.settle()

    for path, rows in (
        ("popular", 10),
        ("popular?category=c7", 10),
        ("popular?category=rare", RARE_ITEMS),
        ("popular?category=unknown", 0),
        ("users/u7/recommendations?category=rare", RARE_ITEMS),
    ):
        if (listed := len(server.call("GET", f"shop/{path}")["results"])) != rows:
            raise RuntimeError(f"{path} lists {listed} items instead of {rows}")

        serving.report_rates(path, [serving.load(server, [f"shop/{path}"])])


def run() -> None:
    report.heading(f"Changes to a catalog of {ITEMS:,} items without properties (made up), on two servers")
    with serve() as server:
        server.call("POST", "shop/items", catalog(range(ITEMS), "Made-up item"))
        server.call("POST", f"shop/ratings?{WAIT}", ratings(RATED_ITEMS))
        server.settle()

        with join(server) as other:
            server.call("GET", "shop/popular")

            mb_before = other.memory_mb()
            report.line("a server's first read", [timed(lambda: other.call("GET", "shop/popular"))], "s")
            report.line("  its memory", [other.memory_mb() - mb_before], "MB")

            measure_changes([server, other])

        measure_categories(server)
