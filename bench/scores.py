"""Scores worked out in plain ways, to check the server's against."""

import math

import numpy as np

from data import Ratings
from harness import Json

KEEP = 100
PAGE = 10


def check_cosine_scores(ratings: Ratings, user: int, answer: Json) -> None:
    """Fail unless the answer is the user's best items, from each item's 100 nearest by cosine."""
    sizes = np.bincount(ratings.items)
    ids = np.arange(ratings.shape[1]).astype(str)  # The server breaks ties by the ID's text.
    own = ratings.items[ratings.users == user]

    scores = np.zeros(len(sizes))
    for item in own:
        raters = ratings.users[ratings.items == item]
        shared = np.bincount(ratings.items, np.isin(ratings.users, raters))
        shared[item] = 0
        weights = np.sqrt(shared**2 / (sizes[item] * sizes))
        kept = np.lexsort((ids, -weights))[:KEEP]
        scores[kept] += weights[kept]
    scores[own] = 0

    # Rounding may swap items that tie, so the scores must be the best ones, and each must be its own item's.
    got = [row["score"] for row in answer["results"]]
    np.testing.assert_allclose(got, np.sort(scores)[::-1][:PAGE], rtol=1e-12)
    np.testing.assert_allclose(got, [scores[int(row["item"])] for row in answer["results"]], rtol=1e-12)


def check_exact_scores(ratings: Ratings, user: int, answer: Json) -> None:
    """Fail unless the answer is the user's best items under `count`."""
    of_own_item = np.isin(ratings.items, ratings.items[ratings.users == user])
    items_shared_by_user = np.bincount(ratings.users, of_own_item)
    scores = np.bincount(ratings.items, items_shared_by_user[ratings.users])
    scores[ratings.items[of_own_item]] = 0

    want = sorted((-score, str(item)) for item, score in enumerate(scores.tolist()))[:PAGE]
    if [(-row["score"], row["item"]) for row in answer["results"]] != want:
        raise RuntimeError(f"covisit answers {answer}, and NumPy {want}")


def g_squared(both: int, a: int, b: int, total: int) -> float:
    """Return the log-likelihood ratio of two things that occur a and b times among a total. It is negative below chance."""
    cells = [
        (both, a * b),
        (a - both, a * (total - b)),
        (b - both, (total - a) * b),
        (total - a - b + both, (total - a) * (total - b)),
    ]
    size = 2 * sum(seen * math.log(seen * total / product) for seen, product in cells if seen)
    return math.copysign(size, both * total - a * b)
