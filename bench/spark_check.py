"""Check that Spark builds the same lists as the local engine on real data, and time both.

    scripts/with-spark python3 bench/spark_check.py --ratings ml-latest-small/ratings.csv --text moby-dick.txt

Needs bin/covisit and bin/covisit-spark. Each file is built by both engines, and every stored list is compared: counts
and their order must be identical; other weights agree to a relative 1e-6, and only weights that close may swap.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BINARY, WAIT, Json, Server, cpu_seconds, launch

MEASURES = ["count", "cosine", "jaccard", "lift", "llr", "rp3"]
TOLERANCE = 1e-6
WORKER_LIMIT_MB = 200
# These describe the index of words, which a build on Spark leaves to the servers.
LOCAL_ONLY_FIELDS = ["index_bytes", "tokenized_texts"]
OF_DATASET = "WHERE dataset_id = (SELECT id FROM covisit.datasets WHERE name = '{}') ORDER BY number"
ITEMS = (
    "SELECT json_build_array(item, users, md5(raters::text), covisit.unpack(neighbors), counts, weights) "
    "FROM covisit.rated_items "
)
PAIRS = "SELECT div(sum(d * (d - 1) / 2), 2) FROM (SELECT cardinality(items)::bigint AS d FROM covisit.user_ratings) twice"
WORDS = "SELECT md5((word, occurrences, total, neighbor_total, neighbors, counts)::text) FROM covisit.counted_words "


@contextmanager
def run(program: str, *arguments: str, ready: str) -> Iterator[Server]:
    """Run one of the programs on the cluster's Postgres, and wait for its log to say that it is ready."""
    database = os.environ["SPARK_DATABASE_URL"]
    environment = {"DATABASE_URL": database, "SPARK_REMOTE": os.environ["SPARK_REMOTE"]}
    with launch([str(BINARY.with_name(program)), *arguments], environment, ready) as (pid, urls):
        yield Server(pid, urls[ready].removeprefix("http://"), database)


def cluster_costs() -> tuple[float, float]:
    """Return the executors' processor seconds so far, and the MB that they have shuffled."""
    workers = os.environ["SPARK_WORKER_PIDS"].replace(" ", ",")
    executors = subprocess.run(["pgrep", "-P", workers], check=True, stdout=subprocess.PIPE).stdout.split()
    cpu = sum(cpu_seconds(int(pid)) for pid in executors)

    api = os.environ["SPARK_UI"] + "/api/v1/applications/"
    with urllib.request.urlopen(api) as answer:
        application = json.load(answer)[0]["id"]
    with urllib.request.urlopen(f"{api}{application}/executors") as answer:
        shuffled_bytes = sum(executor["totalShuffleWrite"] for executor in json.load(answer))
    return cpu, shuffled_bytes / 1e6


def build(server: Server, engine: str, kind: str, file: bytes, settings: Json) -> Json:
    """Return the result of a build, in a new dataset that is named after the engine."""
    server.call("PATCH", f"{engine}/settings", {"engine": engine, kind: settings})
    job = server.call("POST", f"{engine}/{kind}?{WAIT}", file)["job"]
    if job["state"] != "done":
        raise RuntimeError(f"{engine}: {job}")
    result: Json = job["result"]
    return result


def swaps(local: str, spark: str) -> int:
    """Return how many of an item's neighbors Spark lists in another position. Fail unless rounding explains each."""
    *item, neighbors, counts, weights = json.loads(local)
    *spark_item, spark_neighbors, spark_counts, spark_weights = json.loads(spark)
    if (item, counts) != (spark_item, spark_counts) or len(neighbors) != len(spark_neighbors):
        sys.exit(f"{item[0]} differs:\n{local}\n{spark}")
    if weights is None:
        if neighbors != spark_neighbors:
            sys.exit(f"the ties of {item[0]} differ:\n{local}\n{spark}")
        return 0

    known = dict(zip(neighbors, weights, strict=True))
    for weight, neighbor, spark_weight in zip(weights, spark_neighbors, spark_weights, strict=True):
        # One that is not in the local list must be as good as the last that is.
        if not all(math.isclose(spark_weight, w, rel_tol=TOLERANCE) for w in (weight, known.get(neighbor, weights[-1]))):
            sys.exit(f"the weights of {item[0]} differ:\n{local}\n{spark}")
    return sum(a != b for a, b in zip(neighbors, spark_neighbors, strict=True))


def compare(server: Server, kind: str, path: Path, settings: Json) -> None:
    """Build a file on both engines, with a new worker, and print a line about it."""
    file = path.read_bytes()
    cpu_before = server.cpu_seconds()
    local = build(server, "local", kind, file, settings)
    local_cpu = server.cpu_seconds() - cpu_before

    before = cluster_costs()
    with run("covisit-spark", "--connections=2", ready="waiting for builds") as worker:
        spark = build(server, "spark", kind, file, settings)
        peak = worker.memory_mb()
    cpu, shuffled = (now - then for now, then in zip(cluster_costs(), before, strict=True))

    seconds = [result.pop("milliseconds") / 1000 for result in (local, spark)]
    for field in LOCAL_ONLY_FIELDS:
        local.pop(field, None)

    query = (ITEMS if kind == "ratings" else WORDS) + OF_DATASET
    rows = [server.psql(query.format(engine)).splitlines() for engine in ("local", "spark")]
    if local != spark or not rows[0] or (kind == "texts" and rows[0] != rows[1]):
        sys.exit(f"{path.name} {settings}: the results differ, or are empty: {local}, {spark}")
    moved = sum(swaps(a, b) for a, b in zip(*rows, strict=True)) if kind == "ratings" else 0

    print(f"{path.name} {settings}: {len(rows[0])} lists agree, {moved} neighbors swapped; {local}")
    if kind == "ratings":
        print("    pairs with repeats:", server.psql(PAIRS).strip())
    print(f"    local: {seconds[0]:.2f} s, {local_cpu:.2f} s of CPU with the upload")
    print(f"    Spark: {seconds[1]:.1f} s, {cpu:.0f} s of executors' CPU, {shuffled:.0f} MB shuffled")
    print(f"    the worker's peak: {peak:.0f} MB", flush=True)

    if peak > WORKER_LIMIT_MB:
        sys.exit(f"the worker passed {WORKER_LIMIT_MB} MB")
    for engine in ("local", "spark"):
        server.call("DELETE", engine)


def main() -> None:
    """Compare the engines on each file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratings", type=Path, nargs="*", default=[])
    parser.add_argument("--text", type=Path, nargs="*", default=[])
    parser.add_argument("--measure", choices=MEASURES, nargs="+", default=MEASURES)
    options = parser.parse_args()
    if not options.ratings and not options.text:
        parser.error("give --ratings or --text")

    with run("covisit", "serve", "--listen=127.0.0.1:0", ready="serving") as server:
        for path in options.text:
            compare(server, "texts", path, {})
        for path in options.ratings:
            for measure in options.measure:
                compare(server, "ratings", path, {"measure": measure})


if __name__ == "__main__":
    main()
