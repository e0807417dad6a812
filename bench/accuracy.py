"""Upload only training data, call tune, and score the HTTP answers on ratings that the server never saw."""

import argparse
import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import WAIT, Server, serve
from published import rating_rows, read_lists

K = 20
BATCH = 1000

Items = dict[str, set[str]]


def read_sets(paths: Sequence[Path]) -> Items:
    return {user: set(items) for user, items in read_lists(paths).items()}


def split(path: Path, seed: int) -> tuple[list[list[str]], Items]:
    """Return a random four fifths of a file's `user,item,rating,time` rows, and the others' items."""
    rows = rating_rows(path.read_bytes())
    random.Random(seed).shuffle(rows)
    cut = len(rows) * 4 // 5
    return rows[:cut], by_user(rows[cut:])


def by_user(rows: Sequence[Sequence[str]]) -> Items:
    items: Items = defaultdict(set)
    for user, item, *_ in rows:
        items[user].add(item)
    return items


def score(lists: Mapping[str, Sequence[str]], test: Items) -> tuple[float, float]:
    """Return the mean Recall and NDCG at K."""
    gains = [1 / math.log2(rank + 2) for rank in range(K)]
    recall = ndcg = 0.0
    for user, wanted in test.items():
        hits = [gain for gain, item in zip(gains, lists[user], strict=False) if item in wanted]
        recall += len(hits) / len(wanted)
        ndcg += sum(hits) / sum(gains[: len(wanted)])
    return recall / len(test), ndcg / len(test)


def served(server: Server, users: Sequence[str]) -> dict[str, list[str]]:
    """Return each user's best K items, as the server lists them."""
    lists = {}
    for start in range(0, len(users), BATCH):
        body = {"users": users[start : start + BATCH]}
        for answer in server.call("POST", f"accuracy/recommendations/batch?limit={K}", body)["results"]:
            lists[answer["user"]] = [row["item"] for row in answer["results"]]
    return lists


def report(name: str, accuracy: tuple[float, float]) -> None:
    print(f"{name:24} Recall@{K} {accuracy[0]:.4f}  NDCG@{K} {accuracy[1]:.4f}", flush=True)


def run(train: Sequence[Sequence[str]], test: Items, measures: Sequence[str], verbose: bool) -> float:
    """Report each measure under its defaults, and then what tune chooses. Return the NDCG of that."""
    with serve() as server:
        server.call("POST", "accuracy/ratings?wait=true", "".join(",".join(row) + "\n" for row in train).encode())

        for measure in measures:
            server.call("PATCH", f"accuracy/settings?{WAIT}", {"ratings": {"measure": measure}})
            report(measure, score(served(server, list(test)), test))
        server.call("PATCH", "accuracy/settings?wait=true", b'{"ratings": null}')

        # Every test rating is a hit here, as in the published figures, so the tuning must take none for a dislike.
        server.call("PATCH", "accuracy/settings?wait=true", b'{"ratings": {"min_rating": 0}}')

        started = time.perf_counter()
        job = server.call("POST", f"accuracy/tune?{WAIT}")
        seconds = time.perf_counter() - started
        if job["state"] != "done":
            raise RuntimeError(job["error"])

        tuning = job["result"]
        print(f"tune: {len(tuning['candidates'])} candidates in {seconds:.0f} s, peak memory {server.memory_mb():.0f} MB")
        if verbose:
            for candidate in tuning["candidates"]:
                print(json.dumps(candidate))
        print(json.dumps(tuning["best"]["settings"]), *tuning.get("notes", []))

        accuracy = score(served(server, list(test)), test)
        report("tuned", accuracy)
        return accuracy[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", type=Path, nargs="+", help="one file of ratings to split or, with --test, files of `user item item …` lines"
    )
    parser.add_argument("--test", type=Path, help="the lines to score on")
    parser.add_argument("--seed", type=int, default=1, help="of the split")
    parser.add_argument("--measures", nargs="*", default=[], help="also score these under their defaults")
    parser.add_argument("--verbose", action="store_true", help="print every candidate")
    arguments = parser.parse_args()

    if arguments.test:
        train = [[user, item] for user, items in read_sets(arguments.files).items() for item in sorted(items)]
        run(train, read_sets([arguments.test]), arguments.measures, arguments.verbose)
        return

    import ease  # Only this case needs NumPy.

    train, test = split(arguments.files[0], arguments.seed)
    known = by_user(train)
    test = {user: items for user, items in test.items() if user in known}
    ours = run(train, test, arguments.measures, arguments.verbose)

    # The peer's penalty is picked on the test ratings themselves, which favors it.
    tried = {penalty: score(lists, test) for penalty, lists in ease.lists_by_penalty(known, list(test), K)}
    penalty = max(tried, key=lambda penalty: tried[penalty][1])
    report(f"full EASE, lambda {penalty}", tried[penalty])
    print(f"tuned has {ours / tried[penalty][1]:.1%} of EASE's NDCG")


if __name__ == "__main__":
    main()
