"""The top 30 restaurants of each of 300 groups, beside a window query in the same Postgres."""

import json
import subprocess

import report
from data import made_up_dishes
from harness import Server, saved, serve, timed
from loading import DISHES

GROUPS, TOP = 300, 30

MEANS = """
    SELECT restaurant_id, avg(rating) AS rating, sum(sales) AS sales FROM public.dishes
    WHERE rating <> 0 AND sales >= 10 GROUP BY restaurant_id"""


def window_query(means: str) -> str:
    return f"""
        SELECT * FROM (
            SELECT city, row_number() OVER (
                PARTITION BY city ORDER BY rating DESC, sales DESC, restaurant_id::text COLLATE "C") AS rank, restaurant_id
            FROM {means} m JOIN public.shops USING (restaurant_id)
        ) ranked WHERE rank <= {TOP} ORDER BY city, rank"""


PEERS = {
    "a window query over the dishes": window_query(f"({MEANS})"),
    "one over a table of their means": window_query("public.means"),
}


def query(server: Server, sql: str) -> tuple[float, list[str]]:
    """Return the seconds that psql measures, which leave out its own start, and the rows."""
    command = ["psql", server.database_url, "-qAtX", "-v", "ON_ERROR_STOP=1", r"--command=\timing on", f"--command={sql}"]
    *rows, timing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return float(timing.split()[1]) / 1000, rows


def run(runs: int) -> None:
    report.heading(f"The top {TOP} of each of {GROUPS} groups; 1,000,000 dishes of 20,000 restaurants (made up)")
    dishes = made_up_dishes(1_000_000)
    shops = ("restaurant_id,city\n" + "".join(f"{i},city {i % GROUPS:03}\n" for i in range(20_000))).encode()

    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in PEERS}
    answers: list[bytes] = []

    with saved(dishes) as dishes_file, saved(shops) as shops_file, serve() as server:
        server.call("POST", "town/restaurants?wait=true", dishes)
        server.call("POST", "town/shops", shops)
        server.psql(
            f"CREATE TABLE public.dishes ({DISHES})",
            "CREATE TABLE public.shops (restaurant_id int PRIMARY KEY, city text)",
            f"\\copy public.dishes FROM '{dishes_file}'",
            f"\\copy public.shops FROM '{shops_file}' CSV HEADER",
            f"CREATE TABLE public.means AS {MEANS}",
            "ANALYZE",
        )
        server.settle()

        route = f"/v1/datasets/town/top-restaurants?group_by=city&limit={TOP}"
        for _ in range(runs):
            ours.append(timed(lambda: answers.append(server.request("GET", route).body)))
            got = [f"{row['group']}|{row['rank']}|{row['restaurant_id']}" for row in json.loads(answers[-1])["results"]]

            for name, sql in PEERS.items():
                seconds, want = query(server, sql)
                theirs[name].append(seconds)
                if got != want or len(got) != GROUPS * TOP:
                    raise RuntimeError(f"covisit and {name} disagree, as on {sorted(set(got) ^ set(want))[:5]}")

    report.line("covisit, over HTTP", [1000 * seconds for seconds in ours], "ms")
    for name, times in theirs.items():
        report.line(name, [1000 * seconds for seconds in times], "ms")
        report.line("  covisit's share of that", report.ratios(ours, times), target=("at most", 1))
