"""From the start of an upload to the first answer, beside psql's \\copy of the same file into the same Postgres."""

import functools
from collections.abc import Callable

import report
from data import Ratings, made_up_dishes
from harness import Json, Server, saved, serve, timed
from scores import check_exact_scores

DISHES = """
    dish_id int, dish_name text, restaurant_id int, restaurant_name text, price float8, rating numeric, sales int"""
TOP_30 = """
    SELECT restaurant_id FROM public.peer WHERE rating <> 0 AND sales >= 10 GROUP BY restaurant_id
    ORDER BY avg(rating) DESC, sum(sales) DESC, restaurant_id::text COLLATE "C" LIMIT 30"""


def upload_and_ask(server: Server, route: str, body: bytes, question: str, check: Callable[[Json], None]) -> float:
    """Time an upload and the first question about it. The dataset is deleted afterwards."""
    answers: list[Json] = []
    server.settle()
    seconds = timed(lambda: answers.append(server.first_answer("timed", route, body, question)))

    check(answers[0])
    server.call("DELETE", "timed")
    return seconds


def copy(server: Server, columns: str, source: str, query: str) -> tuple[float, str]:
    """Time a \\copy into a new table and then a query, and return the query's answer too."""
    server.psql(f"CREATE TABLE public.peer ({columns})")
    server.settle()

    answers: list[str] = []
    seconds = timed(lambda: answers.append(server.psql(f"\\copy public.peer FROM {source}", query)))

    server.psql("DROP TABLE public.peer")
    return seconds, answers[0]


def run_ratings(ratings: Ratings, runs: int) -> None:
    report.heading(f"Upload to first recommendation; {ratings}")
    body = ratings.csv()
    check = functools.partial(check_exact_scores, ratings, 0)
    ours: list[float] = []

    # Each peer has its table's columns, a statement to run after the copy, and the target for covisit's share of its time.
    add_key = "ALTER TABLE public.peer ADD PRIMARY KEY (u, i)"
    peers = {
        "integer columns with a primary key": ("u int, i int, PRIMARY KEY (u, i)", "SELECT", ("at most", 0.5)),
        "text columns with a primary key": (
            'u text COLLATE "C", i text COLLATE "C", PRIMARY KEY (u, i)',
            "SELECT",
            ("at most", 0.5),
        ),
        "integer columns, and the key added afterwards": ("u int, i int", add_key, None),
    }
    theirs: dict[str, list[float]] = {name: [] for name in peers}

    with saved(body) as file, serve() as server:
        for _ in range(runs):
            ours.append(upload_and_ask(server, "ratings", body, "users/0/recommendations", check))
            for name, (columns, then, _target) in peers.items():
                theirs[name].append(copy(server, columns, f"'{file}' CSV", then)[0])
        report.line("covisit", ours, "s")
        report.line("covisit's peak memory", [server.memory_mb()], "MB")

    for name, (_, _, target) in peers.items():
        report.line(f"\\copy, {name}", theirs[name], "s")
        report.line("  covisit's share of that", report.ratios(ours, theirs[name]), target=target)


def run_dishes(runs: int) -> None:
    report.heading("Upload to top 30; 1,000,000 dishes (made up)")
    body = made_up_dishes(1_000_000)
    tables = {"a primary key": DISHES + ", PRIMARY KEY (restaurant_id, dish_id)", "no key": DISHES}
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in tables}

    with saved(body) as file, serve() as server:
        for _ in range(runs):
            answers: list[Json] = []
            ours.append(upload_and_ask(server, "restaurants", body, "top-restaurants", answers.append))
            for name, columns in tables.items():
                seconds, top = copy(server, columns, f"'{file}'", TOP_30)
                theirs[name].append(seconds)
                if top.split() != [row["restaurant_id"] for row in answers[0]["results"]]:
                    raise RuntimeError(f"covisit answers {answers[0]}, and SQL {top.split()}")

    report.line("covisit", ours, "s")
    for name, times in theirs.items():
        report.line(f"\\copy into a table with {name}, and the query", times, "s")
        report.line("  covisit's share of that", report.ratios(ours, times), target=("at most", 1))
