"""Exact `count` beside kept neighbors, on the same server and ratings."""

import time

import numpy as np

import data
import report
import serving
from harness import KEPT_NEIGHBORS, Server, serve, timed
from scores import check_exact_scores

# The queries that are measured, besides the default page. {user} and {item} are drawn at random.
OTHER_QUERIES = {
    "rows 91 to 100": "users/{user}/recommendations?offset=90",
    "explained": "users/{user}/recommendations?explain=true",
    "a category of one item in 20": "users/{user}/recommendations?category=c0",
    "similar items": "items/{item}/similar",
}


def paths_of(ratings: data.Ratings, dataset: str, query: str) -> list[str]:
    """Return requests for random users, and for items in proportion to their popularity."""
    random = np.random.default_rng(1)
    users = random.integers(ratings.shape[0], size=20_000)
    items = random.choice(ratings.items, 20_000)
    return [f"{dataset}/" + query.format(user=user, item=item) for user, item in zip(users, items, strict=True)]


def warm_up(server: Server, paths: list[str], seconds: int) -> None:
    """Print the rate as it changes, since the first answers come before the index."""
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        report.line(f"  from second {elapsed:.0f} of reading", [serving.load(server, paths, 2).per_second], "a second")


def run(ratings: data.Ratings, runs: int) -> None:
    report.heading(f"Exact count, {serving.CONNECTIONS} connections; {ratings}")
    with serve() as server:
        compare(server, ratings, runs)


def compare(server: Server, ratings: data.Ratings, runs: int) -> None:
    body = ratings.csv()
    catalog = "item,categories\n" + "".join(f"{item},c{item % 20}\n" for item in range(ratings.shape[1]))

    def upload_and_ask(dataset: str) -> None:
        server.first_answer(dataset, "ratings", body, "users/0/recommendations")

    server.call("PATCH", "kept/settings", KEPT_NEIGHBORS)
    upload_and_ask("kept")
    report.line("exact count, from upload to first answer", [timed(lambda: upload_and_ask("exact"))], "s")
    server.settle()

    page = "users/{user}/recommendations"
    exact_paths, kept_paths = paths_of(ratings, "exact", page), paths_of(ratings, "kept", page)
    warm_up(server, exact_paths, 16)

    sizes = np.bincount(ratings.users)
    for user in (0, int(sizes.argmin()), int(sizes.argmax())):
        check_exact_scores(ratings, user, server.call("GET", f"exact/users/{user}/recommendations"))

    pairs = [(serving.load(server, kept_paths), serving.load(server, exact_paths)) for _ in range(runs)]
    kept, exact = zip(*pairs, strict=True)
    serving.report_rates("100 kept neighbors", kept)
    serving.report_rates("exact count", exact)
    share = report.ratios(serving.rates(exact), serving.rates(kept))
    report.line("  share of the rate with kept neighbors", share, target=("at least", 0.1))

    server.call("POST", "exact/items", catalog.encode())
    for name, query in OTHER_QUERIES.items():
        serving.report_rates(f"exact count, {name}", [serving.load(server, paths_of(ratings, "exact", query))])

    report.line("peak memory of the server", [server.memory_mb()], "MB")
