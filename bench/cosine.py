"""Each item's best 100 by cosine, beside SciPy, implicit and DuckDB. All start from ratings in memory and use every core."""

import importlib.util
import itertools
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import duckdb
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import report
from data import Ratings
from harness import in_process

KEEP = 100

Floats: TypeAlias = NDArray[np.float64]
# The seconds, and each item's weights in descending order. Peers break ties as they like, so the items are not compared.
Run = tuple[float, Floats]


def matrix(ratings: Ratings) -> sparse.csr_matrix:
    """Return the users-by-items matrix of ones."""
    return sparse.csr_matrix((np.ones(len(ratings.users), np.float32), (ratings.users, ratings.items)))


def normalize_columns(a: sparse.csr_matrix) -> None:
    """Scale each column of ones to length 1, so that the products of columns are cosines."""
    a.data = (np.bincount(a.indices) ** -0.5).astype(a.dtype, copy=False)[a.indices]


def descending(items: int, rows: NDArray[np.int64], weights: Floats) -> Floats:
    """Turn a list of (row, weight) cells into a table with each row's weights in descending order, padded with zeros."""
    order = np.lexsort((-weights, rows))
    rows, weights = rows[order], weights[order]
    columns = np.arange(len(rows)) - np.searchsorted(rows, np.arange(items))[rows]

    table = np.zeros((items, KEEP + 1))
    table[rows, columns] = weights
    return table[:, :KEEP]


def covisit(ratings: Ratings) -> Run:
    """Hand the matrix to bench/inprocess in a file, whose layout is described there."""
    a = matrix(ratings)
    with tempfile.TemporaryDirectory() as scratch:
        baskets, neighbors = Path(scratch, "baskets"), Path(scratch, "neighbors")
        np.concatenate([a.shape, a.indptr, a.indices]).astype("<i4").tofile(baskets)
        (seconds,) = in_process("cosine", str(baskets), str(neighbors))
        others, weights = np.fromfile(neighbors, "<f8").reshape(-1, KEEP, 2).transpose(2, 0, 1)

    # Some rows are recomputed, to show that the weights belong to the items that they are listed with.
    sample = np.arange(0, a.shape[1], a.shape[1] // 200 + 1)
    sizes = np.bincount(a.indices)
    cosines = (a.T.tocsr()[sample] @ a).toarray() / np.sqrt(np.outer(sizes[sample], sizes))
    listed = np.take_along_axis(cosines, others[sample].astype(int), axis=1) * (weights[sample] > 0)
    np.testing.assert_allclose(weights[sample], listed, rtol=1e-12, err_msg="covisit's weights are not its neighbors'")
    return seconds, weights


def scipy(ratings: Ratings) -> Run:
    """Multiply blocks of rows in threads, in single precision, and partition each row rather than sort it."""
    a = matrix(ratings)
    items = ratings.shape[1]
    block = 256
    # An item is its own nearest neighbor, so one more is kept, and the item itself is dropped afterwards.
    neighbors = np.zeros((items, KEEP + 1), np.int32)
    weights = np.zeros((items, KEEP + 1), np.float32)

    started = time.perf_counter()
    normalize_columns(a)
    by_item = a.T.tocsr()

    def work(first: int) -> None:
        product = by_item[first : first + block] @ a
        bounds, columns, values = product.indptr.tolist(), product.indices, product.data
        for item, (start, end) in enumerate(itertools.pairwise(bounds), first):
            row = values[start:end]
            best = row.argpartition(-KEEP - 1)[-KEEP - 1 :] if len(row) > KEEP else np.arange(len(row))
            neighbors[item, : len(best)] = columns[start:end][best]
            weights[item, : len(best)] = row[best]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(work, range(0, items, block)))
    seconds = time.perf_counter() - started

    weights[neighbors == np.arange(items)[:, None]] = 0
    return seconds, -np.sort(-weights)[:, :KEEP]


def blas(ratings: Ratings) -> Run:
    """Hold both matrices whole, which only few items allow."""
    a = matrix(ratings)

    started = time.perf_counter()
    normalize_columns(a)
    whole = a.toarray()
    product = whole.T @ whole
    np.fill_diagonal(product, 0)
    weights = np.take_along_axis(product, product.argpartition(-KEEP)[:, -KEEP:], axis=1)
    return time.perf_counter() - started, -np.sort(-weights)


def implicit(ratings: Ratings) -> Run:
    from implicit.nearest_neighbours import all_pairs_knn

    a = matrix(ratings).astype(np.float64)

    started = time.perf_counter()
    normalize_columns(a)
    best = all_pairs_knn(a, KEEP + 1, show_progress=False)  # CosineRecommender.fit, without its conversions.
    seconds = time.perf_counter() - started

    others = (best.row != best.col) & (best.data > 0)
    return seconds, descending(ratings.shape[1], best.row[others], best.data[others])


def duck(ratings: Ratings) -> Run:
    """Count each pair once, and keep the best with an aggregate rather than a window."""
    with duckdb.connect() as db:
        db.register("given", {"u": ratings.users.astype(np.int32), "i": ratings.items.astype(np.int32)})
        db.execute("SET enable_progress_bar = false; CREATE TABLE r AS FROM given")

        started = time.perf_counter()
        db.execute(f"""
            CREATE TABLE best AS
            WITH sizes AS (SELECT i, count(*) AS n FROM r GROUP BY i),
            pairs AS (SELECT a.i AS x, b.i AS y, count(*) AS c FROM r a JOIN r b ON a.u = b.u WHERE a.i < b.i GROUP BY ALL),
            weighed AS MATERIALIZED (
                SELECT x, y, c / sqrt(a.n * b.n) AS w FROM pairs JOIN sizes a ON a.i = x JOIN sizes b ON b.i = y)
            SELECT x, arg_max(y, w, {KEEP}) AS neighbors, max(w, {KEEP}) AS weights
            FROM (FROM weighed UNION ALL SELECT y, x, w FROM weighed) GROUP BY x""")
        seconds = time.perf_counter() - started
        best = db.execute("SELECT x, unnest(weights) AS w FROM best").fetchnumpy()
    return seconds, descending(ratings.shape[1], best["x"], best["w"])


PEERS: dict[str, Callable[[Ratings], Run]] = {"SciPy": scipy, "NumPy, dense": blas, "implicit": implicit, "DuckDB": duck}


def run(ratings: Ratings, runs: int, targets: dict[str, float | None]) -> None:
    """Time covisit and each peer in targets. A target is how many times as long that peer should take, or None."""
    report.heading(f"Cosine, best {KEEP}; {ratings}")
    if not importlib.util.find_spec("implicit"):
        print("  implicit cannot be imported, so it is left out")
        targets = {name: target for name, target in targets.items() if name != "implicit"}

    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in targets}
    for _ in range(runs):
        seconds, want = covisit(ratings)
        ours.append(seconds)
        for name, times in theirs.items():
            seconds, got = PEERS[name](ratings)
            times.append(seconds)
            np.testing.assert_allclose(got, want, rtol=1e-4, err_msg=f"{name} and covisit disagree")

    report.line("covisit", ours, "s")
    for name, times in theirs.items():
        report.line(name, times, "s")
        target = targets[name]
        report.line("  over covisit's", report.ratios(times, ours), "times", ("at least", target) if target else None)
