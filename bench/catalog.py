"""The slowest read while a large catalog changes, on two servers, and the rate of lists for a rare category.

The items are made up. Run it as: scripts/with postgres wrk peers -- python3 bench/catalog.py bin/covisit
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event

from harness import Server, launch, serve, timed
from serving import CONNECTIONS, load

CATEGORIES = 100
RARE_ITEMS = 5
# These are rated while the catalog changes. They are few, so that it is not a build of the ratings that is measured.
RATED_ITEMS = 2000


@contextmanager
def join(binary: Path, first: Server) -> Iterator[Server]:
    """Run a second server on the first one's database."""
    command = [str(binary.resolve()), "serve", "--listen=127.0.0.1:0", f"--database-url={first.database_url}"]
    with launch(command, {}, ready="serving") as (pid, urls):
        yield Server(pid, urls["serving"].removeprefix("http://"), first.database_url)


def catalog(numbers: Iterable[int], items: int, title: str) -> bytes:
    """Return a file of items. The category "rare" has those whose IDs sort last, and which so come last in a list."""
    rows = (f"i{n:08},{title} {n},c{n % CATEGORIES}{'|rare' if n >= items - RARE_ITEMS else ''}\n" for n in numbers)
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

    print(f"| {label} | " + " | ".join(f"{reader.result() * 1000:,.0f}" for reader in readers) + " |", flush=True)


def measure_changes(servers: Sequence[Server], items: int, runs: int) -> None:
    writer = servers[0]

    def delete(numbers: range) -> None:
        for number in numbers:
            writer.call("DELETE", f"shop/items/i{number:08}?wait=true")
            time.sleep(0.2)

    def retitle(numbers: range, at_once: int) -> None:
        for start in numbers[::at_once]:
            writer.call("POST", "shop/items", catalog(range(start, start + at_once), items, "Retitled"))

    print("| Slowest read, in ms, while | The server that writes | Another |\n|---|---|---|")
    report_slowest_reads("Nothing changes", servers, partial(time.sleep, 0.2 * runs))
    report_slowest_reads(f"{runs} unrated items are deleted", servers, partial(delete, range(items // 2, items // 2 + runs)))
    report_slowest_reads(f"{runs} rated items are deleted", servers, partial(delete, range(runs)))
    report_slowest_reads("20,000 items change, 500 at a time", servers, partial(retitle, range(runs, runs + 20_000), 500))
    report_slowest_reads("5,000 items change at once", servers, partial(retitle, range(runs, runs + 5000), 5000))

    for server in servers:
        first = server.call("GET", "shop/popular")["results"][0]
        if (first["item"], first["title"]) != (f"i{runs:08}", f"Retitled {runs}"):
            raise RuntimeError(f"a server has missed a change: {first}")


def measure_categories(server: Server, items: int, seconds: int) -> None:
    server.call("POST", "shop/ratings?wait=true&timeout=600", ratings(items))
    server.settle()

    print(
        f"\n| With every item rated, {CONNECTIONS} connections | Answers a second | Server's CPU, ms an answer |\n|---|---|---|"
    )
    for path, rows in (
        ("popular", 10),
        ("popular?category=c7", 10),
        ("popular?category=rare", RARE_ITEMS),
        ("popular?category=unknown", 0),
        ("users/u7/recommendations?category=rare", RARE_ITEMS),
    ):
        if (listed := len(server.call("GET", f"shop/{path}")["results"])) != rows:
            raise RuntimeError(f"{path} lists {listed} items instead of {rows}")

        cpu_before = server.cpu_seconds()
        measured = load(server, [f"/v1/datasets/shop/{path}"], seconds)
        cpu_ms = 1000 * (server.cpu_seconds() - cpu_before) / max(measured.requests, 1)
        print(f"| `{path}` | {measured.per_second:,.0f} | {cpu_ms:.3g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--items", type=int, default=1_000_000, help="at least 50,000")
    parser.add_argument("--runs", type=int, default=5, help="how many items of each sort to delete")
    parser.add_argument("--seconds", type=int, default=4, help="how long to measure each rate")
    arguments = parser.parse_args()

    with serve(arguments.binary) as server:
        server.call("POST", "shop/items", catalog(range(arguments.items), arguments.items, "Made-up item"))
        server.call("POST", "shop/ratings?wait=true", ratings(RATED_ITEMS))
        server.settle()

        with join(arguments.binary, server) as other:
            server.call("GET", "shop/popular")

            cpu_before, mb_before = other.cpu_seconds(), other.memory_mb()
            seconds = timed(lambda: other.call("GET", "shop/popular"))
            cpu, mb = other.cpu_seconds() - cpu_before, other.memory_mb() - mb_before
            print(f"A first read of {arguments.items:,} items takes {seconds:.2f} s, {cpu:.2f} CPU-seconds and {mb:.0f} MB.\n")

            measure_changes([server, other], arguments.items, arguments.runs)

        measure_categories(server, arguments.items, arguments.seconds)


if __name__ == "__main__":
    main()
