"""Scenarios on a large catalog: their rate beside the bare list's, and a rare filter while the stock changes.

The shop is made up. Run it as: scripts/with postgres wrk peers -- python3 bench/rules.py bin/covisit
"""

import argparse
import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import numpy as np

from harness import Json, Server, serve, spread, timed
from serving import CONNECTIONS, load

BRANDS = 200
RATINGS_PER_USER = 20
# One item in so many is from the outlet, which is what the rare filter keeps.
OUTLET_SHARE = 1000
CHANGES_PER_SECOND = 100

RULES: Json = {
    "filter": 'item.stock > 0 && item.price < 150 && "EU" in item.regions',
    "boost": 'item.brand == "own" ? 1.5 : 1',
    "max_per": {"brand": 2},
}
RARE_FILTER = 'item.warehouse == "outlet" && item.stock > 0'

# Each source's own route, and what a scenario is asked for to get the same list.
SOURCES = {
    "recommendations": ("users/u{n}/recommendations", "user=u{n}"),
    "similar": ("items/i{n:07}/similar", "item=i{n:07}"),
    "popular": ("popular", ""),
}


def catalog(items: int) -> bytes:
    """Return a file of items with ten properties. A tenth are of the shop's own brand."""
    random = np.random.default_rng(1)
    brands, prices = random.integers(0, BRANDS, items), random.integers(100, 20_000, items)
    stocks, days = random.integers(0, 10, items), random.integers(1, 29, items)
    regions = random.choice(["EU|US", "EU", "US", "EU|US|JP"], items)
    colors = random.choice(["red", "green", "blue", "black", "white"], items)
    words = random.zipf(1.3, (items, 3)) % 50_000

    rows = (
        f"i{n:07},Made-up w{words[n, 0]} w{words[n, 1]} w{words[n, 2]},c{n % 100},{prices[n] / 100},{stocks[n]},"
        f"{'own' if brands[n] < BRANDS // 10 else f'brand {brands[n]}'},{regions[n]},{colors[n]},"
        f"{'outlet' if n % OUTLET_SHARE == 0 else 'main'},2025-{1 + n % 12:02}-{days[n]:02},{'true' if n % 7 == 0 else 'false'},"
        f"{prices[n] % 60 / 100},https://images.example/products/{n:07}.jpg\n"
        for n in range(items)
    )
    header = "item,title,categories,price,stock,brand,regions,color,warehouse,released,sale,margin,image\n"
    return (header + "".join(rows)).encode()


def ratings(items: int, users: int) -> bytes:
    """Return a file in which an item's chance to be rated falls with its number, about as 1 / number."""
    chosen = (items ** np.random.default_rng(2).random(users * RATINGS_PER_USER)).astype(int)
    return ("user,item\n" + "".join(f"u{n // RATINGS_PER_USER},i{item:07}\n" for n, item in enumerate(chosen))).encode()


def save(server: Server, name: str, scenario: Json) -> None:
    server.call("PUT", f"shop/scenarios/{name}", json.dumps(scenario).encode())


def paths(template: str) -> list[str]:
    return [f"/v1/datasets/shop/{template.format(n=n)}" for n in range(1, 5001)]


def require_full_pages(server: Server, all_paths: list[str]) -> None:
    for path in all_paths[::50]:
        rows = server.call("GET", path.removeprefix("/v1/datasets/"))["results"]
        if len(rows) != 10:
            raise RuntimeError(f"{path} lists {len(rows)} items")


def compare_rates(server: Server, source: str, runs: int, seconds: int) -> None:
    route, query = SOURCES[source]
    save(server, source, {"sources": list(dict.fromkeys([source, "popular"])), **RULES})

    bare, ruled = paths(route), paths(f"scenarios/{source}/items?{query}")
    require_full_pages(server, ruled)
    load(server, bare, seconds)  # The exact matrix is indexed once it is in demand.

    pairs = [(load(server, bare, seconds).per_second, load(server, ruled, seconds).per_second) for _ in range(runs)]
    figures = [spread([b for b, _ in pairs]), spread([r for _, r in pairs]), spread([r / b for b, r in pairs])]
    print(f"| `{source}` | " + " | ".join(figures) + " |", flush=True)


def change_stock(server: Server, items: int, turn: int) -> None:
    """Change one item's stock. Every other change is of an outlet item, and must show in the very next answer."""
    if turn % 2:
        item = f"i{turn * 7919 % (items // OUTLET_SHARE) * OUTLET_SHARE + 1:07}"
        server.call("POST", "shop/items", json.dumps({"item": item, "stock": turn % 10}).encode())
        return

    # Each of these items sells out and comes back in turn, and none is changed twice at once.
    laps, place = divmod(turn // 2, min(100, items // OUTLET_SHARE))
    item, stock = f"i{place * OUTLET_SHARE:07}", laps % 2
    server.call("POST", "shop/items", json.dumps({"item": item, "stock": stock}).encode())

    listed = server.call("POST", "shop/scenarios/outlet/items", json.dumps({"candidates": [item]}).encode())["results"]
    if len(listed) != stock:
        raise RuntimeError(f"{item} has a stock of {stock}, and the next answer is {listed}")


def change_stock_until(server: Server, items: int, stop: Event) -> float:
    """Start changes at a steady rate, and return how many a second were made."""
    started = time.perf_counter()
    changes: list[Future[None]] = []
    with ThreadPoolExecutor(8) as pool:
        while not stop.wait(max(0, started + len(changes) / CHANGES_PER_SECOND - time.perf_counter())):
            changes.append(pool.submit(change_stock, server, items, len(changes)))

    for change in changes:
        change.result()
    return len(changes) / (time.perf_counter() - started)


def measure_rare_filter(server: Server, source: str, items: int, seconds: int) -> None:
    save(server, "outlet", {"sources": list(dict.fromkeys([source, "popular", "newest"])), **RULES, "filter": RARE_FILTER})

    asked = paths(f"scenarios/outlet/items?{SOURCES[source][1]}")
    require_full_pages(server, asked)
    change_stock(server, items, 0)  # Its answer is the first to reach `newest`, for which the catalog is then sorted.

    stop = Event()
    with ThreadPoolExecutor() as pool:
        changes = pool.submit(change_stock_until, server, items, stop)
        try:
            measured = load(server, asked, seconds)
            require_full_pages(server, asked)
        finally:
            stop.set()

    print(f"| `{source}` | {measured.per_second:,.0f} | {measured.p99_ms:.1f} | {changes.result():.0f} |", flush=True)


def measure_export(server: Server, users: int) -> None:
    started = time.perf_counter()
    file = server.request("GET", "/v1/datasets/shop/export/scenario?name=recommendations").body
    seconds = time.perf_counter() - started

    rows = file.count(b"\n") - 1
    if rows != 10 * users:
        raise RuntimeError(f"the export has {rows} rows for {users} users")
    print(f"\nExporting a full list for each of {users:,} users takes {seconds:.0f} s.")


def measure_content(server: Server, seconds: int) -> None:
    print("\n| Route | The first, seconds | Then, answers a second | p99, ms |\n|---|---|---|---|")
    for label, template in (
        ("items?q=", "items?q=w{n}"),
        ("items/{item}/alike", "items/i{n:07}/alike"),
        ("items?filter=&sort=-price", "items?" + urlencode({"filter": RULES["filter"], "sort": "-price"})),
    ):
        asked = paths(template)
        first = timed(lambda: server.request("GET", asked[0]))  # noqa: B023 - It is called at once.
        measured = load(server, asked, seconds)
        print(f"| `{label}` | {first:.2g} | {measured.per_second:,.0f} | {measured.p99_ms:.1f} |", flush=True)


def report_memory(server: Server, when: str) -> None:
    print(f"\nThe server's peak memory {when} is {server.memory_mb():,.0f} MB; {server.reserved_mb():,.0f} MB are reserved.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--items", type=int, default=1_000_000, help="at least 100,000")
    parser.add_argument("--users", type=int, default=100_000, help="at least 5,001")
    parser.add_argument("--measures", nargs="+", default=["cosine", "count"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--seconds", type=int, default=4, help="how long to measure each rate; the rare filter takes five times that"
    )
    parser.add_argument("--flags", nargs="*", default=["memory=1GB"], help="for the server, each without its dashes")
    given = parser.parse_args()

    with serve(given.binary, flags=[f"--{flag}" for flag in given.flags]) as server:
        file = catalog(given.items)
        upload = timed(lambda: server.call("POST", "shop/items", file))
        first_read = timed(lambda: server.call("GET", "shop/popular"))
        print(f"{given.items:,} items take {upload:.1f} s to upload, and {first_read:.1f} s to read into memory.")

        server.call("POST", "shop/ratings?wait=true&timeout=600", ratings(given.items, given.users))

        for measure in given.measures:
            server.call("PATCH", "shop/settings?wait=true&timeout=600", json.dumps({"ratings": {"measure": measure}}).encode())
            server.settle()

            print(f"\n| `{measure}`, {CONNECTIONS} connections | Bare, answers a second | Scenario | Share |\n|---|---|---|---|")
            for source in SOURCES:
                compare_rates(server, source, given.runs, given.seconds)

            print("\n| The rare filter | Answers a second | p99, ms | Changes a second |\n|---|---|---|---|")
            for source in SOURCES:
                measure_rare_filter(server, source, given.items, 5 * given.seconds)

            # Over the whole matrix, an export takes as long as a request for each user would.
            if measure != "count":
                measure_export(server, given.users)

            report_memory(server, "so far")

        measure_content(server, given.seconds)
        report_memory(server, "with both indexes")


if __name__ == "__main__":
    main()
