"""Exact `count` beside kept neighbors, on the same server and ratings. By default those are the made-up 20 million."""

import argparse
import time
from pathlib import Path

import numpy as np

import data
import report
import serving
from harness import BINARY, Server, serve, timed
from scores import check_exact_scores

# The queries that are measured, besides the default page. {user} and {item} are drawn at random.
OTHER_QUERIES = {
    "rows 91 to 100": "users/{user}/recommendations?offset=90",
    "explained": "users/{user}/recommendations?explain=true",
    "a category of one item in 20": "users/{user}/recommendations?category=c0",
    "similar items": "items/{item}/similar",
}


def measure(server: Server, paths: list[str], seconds: int) -> tuple[float, float]:
    """Return the answers a second, and the server's milliseconds of CPU for each."""
    before = server.cpu_seconds()
    load = serving.load(server, paths, seconds)
    return load.per_second, (server.cpu_seconds() - before) / load.requests * 1000


def paths_of(ratings: data.Ratings, dataset: str, query: str) -> list[str]:
    """Return requests for random users, and for items in proportion to their popularity."""
    random = np.random.default_rng(1)
    users = random.integers(ratings.shape[0], size=20_000)
    items = random.choice(ratings.items, 20_000)
    return [f"/v1/datasets/{dataset}/" + query.format(user=user, item=item) for user, item in zip(users, items, strict=True)]


def warm_up(server: Server, paths: list[str], seconds: int) -> None:
    """Print the rate as it changes, since the first answers come before the index."""
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        report.line(f"  from second {elapsed:.0f} of reading", [measure(server, paths, 2)[0]], "a second")


def run(server: Server, ratings: data.Ratings, runs: int, seconds: int) -> None:
    body = ratings.csv()
    catalog = "item,categories\n" + "".join(f"{item},c{item % 20}\n" for item in range(ratings.shape[1]))

    def upload_and_ask(dataset: str) -> None:
        server.call("POST", f"{dataset}/ratings?wait=true&timeout=3600", body)
        server.call("GET", f"{dataset}/users/0/recommendations")

    server.call("PATCH", "kept/settings", b'{"ratings": {"measure": "cosine", "neighbors": 100}}')
    upload_and_ask("kept")
    report.line("exact count, from upload to first answer", [timed(lambda: upload_and_ask("exact"))], "s")
    server.settle()

    page = "users/{user}/recommendations"
    exact_paths, kept_paths = paths_of(ratings, "exact", page), paths_of(ratings, "kept", page)
    warm_up(server, exact_paths, 16)

    sizes = np.bincount(ratings.users)
    for user in (0, int(sizes.argmin()), int(sizes.argmax())):
        check_exact_scores(ratings, user, server.call("GET", f"exact/users/{user}/recommendations"))

    measured = [(*measure(server, kept_paths, seconds), *measure(server, exact_paths, seconds)) for _ in range(runs)]
    kept_rates, kept_cpu, exact_rates, exact_cpu = zip(*measured, strict=True)
    report.line("100 kept neighbors", kept_rates, "a second")
    report.line("  the server's CPU", kept_cpu, "ms an answer")
    report.line("exact count", exact_rates, "a second")
    report.line("  the server's CPU", exact_cpu, "ms an answer")
    report.line("  share of the rate with kept neighbors", report.ratios(exact_rates, kept_rates), target=("at least", 0.1))

    server.call("POST", "exact/items", catalog.encode())
    for name, query in OTHER_QUERIES.items():
        rate, cpu = measure(server, paths_of(ratings, "exact", query), seconds)
        report.line(f"exact count, {name}", [rate], "a second")
        report.line("  the server's CPU", [cpu], "ms an answer")

    report.line("peak memory of the server", [server.memory_mb()], "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--ratings", type=Path, nargs="+", help="files of `user item item …` lines, such as Gowalla's")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="of each run")
    given = parser.parse_args()

    ratings = data.read_ratings("given", given.ratings) if given.ratings else data.made_up_ratings("large", data.LARGE)
    report.heading(f"Exact count, {serving.CONNECTIONS} connections; {ratings}")
    with serve(given.binary) as server:
        run(server, ratings, given.runs, given.seconds)


if __name__ == "__main__":
    main()
