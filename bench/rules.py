"""Scenarios on a large made-up catalog: their rate beside the bare list's, and a rare filter while the stock changes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from urllib.parse import urlencode

import numpy as np

import report
from harness import WAIT, Json, Server, serve, timed
from serving import CONNECTIONS, SECONDS, load, rates, report_rates

ITEMS, USERS = 1_000_000, 100_000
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
    server.call("PUT", f"shop/scenarios/{name}", scenario)


def paths(template: str) -> list[str]:
    return [f"shop/{template.format(n=n)}" for n in range(1, 5001)]


def require_full_pages(server: Server, all_paths: list[str]) -> None:
    for path in all_paths[::50]:
        rows = server.call("GET", path)["results"]
        if len(rows) != 10:
            raise RuntimeError(f"{path} lists {len(rows)} items")


def compare_rates(server: Server, source: str, runs: int) -> None:
    route, query = SOURCES[source]
    save(server, source, {"sources": list(dict.fromkeys([source, "popular"])), **RULES})

    bare, ruled = paths(route), paths(f"scenarios/{source}/items?{query}")
    require_full_pages(server, ruled)
    load(server, bare)  # The exact matrix is indexed once it is in demand.

    bare_loads, ruled_loads = zip(*((load(server, bare), load(server, ruled)) for _ in range(runs)), strict=True)
    report.line(f"{source}, bare", rates(bare_loads), "a second")
    report.line("  the scenario", rates(ruled_loads), "a second")
    report.line("  its share of that", report.ratios(rates(ruled_loads), rates(bare_loads)))


def change_stock(server: Server, turn: int) -> None:
    """Change one item's stock. Every other change is of an outlet item, and must show in the very next answer."""
    if turn % 2:
        item = f"i{turn * 7919 % (ITEMS // OUTLET_SHARE) * OUTLET_SHARE + 1:07}"
        server.call("POST", "shop/items", {"item": item, "stock": turn % 10})
        return

    # Each of these items sells out and comes back in turn, and none is changed twice at once.
    laps, place = divmod(turn // 2, min(100, ITEMS // OUTLET_SHARE))
    item, stock = f"i{place * OUTLET_SHARE:07}", laps % 2
    server.call("POST", "shop/items", {"item": item, "stock": stock})

    listed = server.call("POST", "shop/scenarios/outlet/items", {"candidates": [item]})["results"]
    if len(listed) != stock:
        raise RuntimeError(f"{item} has a stock of {stock}, and the next answer is {listed}")


def change_stock_until(server: Server, stop: Event) -> float:
    """Start changes at a steady rate, and return how many a second were made."""
    started = time.perf_counter()
    changes: list[Future[None]] = []
    with ThreadPoolExecutor(8) as pool:
        while not stop.wait(max(0, started + len(changes) / CHANGES_PER_SECOND - time.perf_counter())):
            changes.append(pool.submit(change_stock, server, len(changes)))

    for change in changes:
        change.result()
    return len(changes) / (time.perf_counter() - started)


def measure_rare_filter(server: Server, source: str) -> None:
    save(server, "outlet", {"sources": list(dict.fromkeys([source, "popular", "newest"])), **RULES, "filter": RARE_FILTER})

    asked = paths(f"scenarios/outlet/items?{SOURCES[source][1]}")
    require_full_pages(server, asked)
    change_stock(server, 0)  # Its answer is the first to reach `newest`, for which the catalog is then sorted.

    stop = Event()
    with ThreadPoolExecutor() as pool:
        changes = pool.submit(change_stock_until, server, stop)
        try:
            measured = load(server, asked, 5 * SECONDS)
            require_full_pages(server, asked)
        finally:
            stop.set()

    report_rates(f"{source}, under the rare filter", [measured])
    report.line("  changes of stock", [changes.result()], "a second")


def measure_export(server: Server) -> None:
    started = time.perf_counter()
    file = server.request("GET", "/v1/datasets/shop/export/scenario?name=recommendations").body
    seconds = time.perf_counter() - started

    rows = file.count(b"\n") - 1
    if rows != 10 * USERS:
        raise RuntimeError(f"the export has {rows} rows for {USERS} users")
    report.line("exporting a full list for each user", [seconds], "s")


def measure_content(server: Server) -> None:
    report.heading(f"Searching and listing the same catalog, {CONNECTIONS} connections")
    for label, template in (
        ("items?q=", "items?q=w{n}"),
        ("items/{item}/alike", "items/i{n:07}/alike"),
        ("items?filter=&sort=-price", "items?" + urlencode({"filter": RULES["filter"], "sort": "-price"})),
    ):
        asked = paths(template)
        first = timed(partial(server.call, "GET", asked[0]))
        report_rates(label, [load(server, asked)])
        report.line("  the first request", [first], "s")


def report_memory(server: Server) -> None:
    report.line("the server's peak memory so far", [server.memory_mb()], "MB")
    report.line("  reserved now", [server.reserved_mb()], "MB")


def run(runs: int) -> None:
    report.heading(f"A catalog of {ITEMS:,} items with ten properties, and {USERS:,} users (made up), under --memory=1GB")
    with serve(flags=["--memory=1GB"]) as server:
        file = catalog(ITEMS)
        report.line("uploading the items", [timed(lambda: server.call("POST", "shop/items", file))], "s")
        report.line("the server's first read of them", [timed(lambda: server.call("GET", "shop/popular"))], "s")

        server.call("POST", f"shop/ratings?{WAIT}", ratings(ITEMS, USERS))

        for measure in "cosine", "count":
            report.heading(f"Scenarios on that catalog under {measure}, {CONNECTIONS} connections")
            server.call("PATCH", f"shop/settings?{WAIT}", {"ratings": {"measure": measure}})
            server.settle()

            for source in SOURCES:
                compare_rates(server, source, runs)
            for source in SOURCES:
                measure_rare_filter(server, source)

            # Over the whole matrix, an export takes as long as a request for each user would.
            if measure != "count":
                measure_export(server)

            report_memory(server)

        measure_content(server)
        report_memory(server)
