"""Upload a public set's training data, call `train` with its defaults, and score the answers of /for-you. docs/for-you.md says
where the sets are published."""

import argparse
import http.client
import json
import math
import statistics
import urllib.parse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

import next_item_data as sets
import report
from harness import Json, Server, serve
from next_item_data import Beauty, Line, Protocol, Question
from scores import g_squared

CLIENTS = 2
LITTLE_MEMORY = "512MB"


@contextmanager
def trained(protocol: Protocol, flags: Sequence[str] = ()) -> Iterator[Server]:
    """Run a new server whose dataset `shop` has been trained on the protocol's data."""
    report.heading(f"{protocol.name}: {protocol.events.count(10) - 1:,} events, {len(protocol.questions):,} questions")
    with serve(flags=flags) as server:
        protocol.upload(server, "shop")

        job = server.call("POST", "shop/train?wait=true")
        if job["state"] != "done":
            raise RuntimeError(f"the training is {job['state']}: {job['error']}")

        result = job["result"]
        report.line(f"training, which gave the ranker {result['ranker']}", [result["milliseconds"] / 1000], "s", ("at most", 180))
        report.line("  the server's peak memory", [server.memory_mb()], "MB", ("at most", 2000))
        for note in result["notes"]:
            print(f"    {note}")

        yield server


def ask(server: Server, protocol: Protocol, **parameters: str) -> list[list[str]]:
    """Return the list for each question."""
    query = urllib.parse.urlencode({"limit": protocol.k, "include_seen": str(protocol.include_seen).lower(), **parameters})

    def ask_in_turn(questions: Sequence[Question]) -> list[list[str]]:
        lists = []
        with closing(http.client.HTTPConnection(server.address)) as connection:
            for question in questions:
                connection.request("POST", f"/v1/datasets/shop/for-you?{query}", json.dumps(question.body))
                lists.append([row["item"] for row in json.load(connection.getresponse())["results"]])
        return lists

    size = math.ceil(len(protocol.questions) / CLIENTS)
    parts = [protocol.questions[start : start + size] for start in range(0, len(protocol.questions), size)]
    with ThreadPoolExecutor(CLIENTS) as clients:
        return [listed for lists in clients.map(ask_in_turn, parts) for listed in lists]


def score(questions: Sequence[Question], lists: Sequence[Sequence[str]]) -> dict[str, float]:
    """Return the means over the questions. All but the recall go by the first right item."""
    ranks, recalls = [], []
    for question, listed in zip(questions, lists, strict=True):
        ranks.append(next((rank for rank, item in enumerate(listed, 1) if item in question.answers), math.inf))
        recalls.append(len(question.answers.intersection(listed)) / len(question.answers))

    return {
        "HR": statistics.fmean(rank < math.inf for rank in ranks),
        "MRR": statistics.fmean(1 / rank for rank in ranks),
        "NDCG": statistics.fmean(1 / math.log2(1 + rank) for rank in ranks),
        "Recall": statistics.fmean(recalls),
    }


def print_score(what: str, value: float, least: float | None = None) -> None:
    verdict = "" if least is None else f"at least {least:.4f}: {'met' if value >= least else 'MISSED'}"
    print(f"  {what:<58}{value:<40.4f}{verdict}".rstrip(), flush=True)


def run_against_targets(protocol: Protocol, **targets: float) -> None:
    with trained(protocol) as server:
        scores = score(protocol.questions, ask(server, protocol))

    for name, least in targets.items():
        print_score(f"{name}@{protocol.k}", scores[name], least)


def run_with_little_memory(protocol: Protocol) -> None:
    """Train where only the newest events fit. The training's notes say how many those are."""
    with trained(protocol, [f"--memory={LITTLE_MEMORY}"]) as server:
        hit_rate = score(protocol.questions, ask(server, protocol))["HR"]

    print_score(f"HR@{protocol.k} under --memory={LITTLE_MEMORY}", hit_rate)


def tf_idf_lists(beauty: Beauty, protocol: Protocol, among: Sequence[str], last_events: int) -> list[list[str]]:
    """Rank some items by the sum of their TF-IDF cosines with the newest of the user's items."""
    rows = {item: row for row, item in enumerate(beauty.attributes)}
    holders = Counter(name for names in beauty.attributes.values() for name in set(names))
    columns = {name: column for column, name in enumerate(holders)}

    vectors = np.zeros((len(rows), len(columns)), dtype=np.float32)
    for item, names in beauty.attributes.items():
        for name in names:
            vectors[rows[item], columns[name]] = math.log(len(rows) / holders[name])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    candidates = vectors[[rows[item] for item in among]]

    lists = []
    for question in protocol.questions:
        history = beauty.sequences[question.body["user"]][:-1]
        cosines = candidates @ vectors[[rows[item] for item in history[-last_events:]]].sum(axis=0)
        best = (among[row] for row in np.argsort(-cosines, kind="stable")[: protocol.k + len(history)])
        lists.append([item for item in best if item not in history][: protocol.k])
    return lists


def run_cold_items(beauty: Beauty) -> None:
    removed = beauty.a_tenth()
    protocol = beauty.protocol("beauty without a tenth of its items", removed)
    with trained(protocol) as server:
        answers = {"all items": ask(server, protocol), "the removed items": ask(server, protocol, filter="item.removed")}

    for (name, lists), among in zip(answers.items(), (list(beauty.attributes), sorted(removed)), strict=True):
        # TF-IDF is given the better of the whole history and its last item.
        plain = max(score(protocol.questions, tf_idf_lists(beauty, protocol, among, last))["HR"] for last in (1, 10**6))
        print_score(f"HR@10 among {name}; the target is TF-IDF's", score(protocol.questions, lists)["HR"], plain)


def most_bought_lists(lines: list[Line], protocol: Protocol) -> list[list[str]]:
    """List each customer's items by their number of invoices and then by the last, and top that up with everybody's."""
    invoices: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    last_bought = {}
    for line in lines:
        if line.quantity > 0:
            invoices[line.customer][line.item].add(line.invoice)
            last_bought[line.customer, line.item] = line.time
    popular = [item for item, _ in Counter(line.item for line in lines if line.quantity > 0).most_common(protocol.k)]

    def most_bought(customer: str) -> list[str]:
        own = sorted(invoices[customer], key=lambda item: (-len(invoices[customer][item]), -last_bought[customer, item]))
        return list(dict.fromkeys(own + popular))[: protocol.k]

    return [most_bought(question.body["user"]) for question in protocol.questions]


def all_rows(server: Server, path: str) -> Iterator[Json]:
    offset = 0
    while rows := server.call("GET", f"{path}?limit=1000&offset={offset}")["results"]:
        yield from rows
        offset += len(rows)


def check_bought_together(server: Server, lines: list[Line]) -> None:
    """Compare every row of every tenth item's list with a naive count, under the default min_support and max_basket."""
    by_invoice: dict[str, set[str]] = defaultdict(set)
    for line in lines:
        if line.quantity >= 0:
            by_invoice[line.invoice].add(line.item)
    orders = [order for order in by_invoice.values() if len(order) <= 500]
    holders = Counter(item for order in orders for item in order)

    compared = 0
    for anchor in sorted(holders)[::10]:
        together = Counter(item for order in orders if anchor in order for item in order if item != anchor)
        rows = list(all_rows(server, f"shop/items/{urllib.parse.quote(anchor)}/bought-together"))
        if {row["item"]: row["together"] for row in rows} != {item: count for item, count in together.items() if count >= 2}:
            raise RuntimeError(f"the counts for {anchor} differ")

        for row in rows:
            both, a, b = row["together"], holders[anchor], holders[row["item"]]
            naive = {"confidence": both / a, "lift": both * len(orders) / (a * b), "score": g_squared(both, a, b, len(orders))}
            if not all(math.isclose(row[name], value, rel_tol=1e-9, abs_tol=1e-6) for name, value in naive.items()):
                raise RuntimeError(f"{anchor} has the row {row}, and not {naive}")
        compared += len(rows)

    report.line("rows of bought-together that equal a naive count", [compared], "of as many")


def due_again_lists(server: Server, protocol: Protocol) -> list[list[str]]:
    paths = [f"shop/users/{question.body['user']}/again?limit={protocol.k}" for question in protocol.questions]
    return [[row["item"] for row in server.call("GET", path)["results"]] for path in paths]


def run_online_retail(lines: list[Line]) -> None:
    protocol = sets.online_retail(lines)
    earlier, _ = sets.split_at_last_month(lines)
    with trained(protocol) as server:
        recall = score(protocol.questions, ask(server, protocol))["Recall"]
        recall_of_again = score(protocol.questions, due_again_lists(server, protocol))["Recall"]
        check_bought_together(server, earlier)

    own = score(protocol.questions, most_bought_lists(earlier, protocol))["Recall"]
    print_score("Recall@20 of the customer's own most-bought items", own)
    print_score("Recall@20 of again", recall_of_again)
    print_score("Recall@20", recall, 1.1 * own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--diginetica", type=Path, help="a folder with train.txt.gz and test.txt.gz")
    parser.add_argument("--beauty", type=Path, help="a folder with sequences.txt.gz and attributes.txt.gz")
    parser.add_argument("--taobao", type=Path, help="a folder with view.txt.gz, cart.txt.gz, buy.txt.gz and test.txt.gz")
    parser.add_argument("--online-retail", type=Path, help="the invoices as one CSV file")
    given = parser.parse_args()
    if not any(vars(given).values()):
        parser.error("name at least one set")

    if given.diginetica:
        diginetica = sets.diginetica(given.diginetica)
        run_against_targets(diginetica, HR=0.555, MRR=0.2)
        run_with_little_memory(diginetica)
    if given.beauty:
        beauty = sets.beauty(given.beauty)
        run_against_targets(beauty.protocol("beauty"), HR=0.101, NDCG=0.0615)
        run_cold_items(beauty)
    if given.taobao:
        run_against_targets(sets.taobao(given.taobao), HR=0.35, NDCG=0.175)
    if given.online_retail:
        run_online_retail(sets.read_invoices(given.online_retail))


if __name__ == "__main__":
    main()
