"""Upload a published ratings file as it is, and compare sampled users' top 50 with a naive count."""

import random
from collections import Counter, defaultdict
from fractions import Fraction

import report
from harness import WAIT, serve
from published import rating_rows

TOP, USERS = 50, 20

Ratings = dict[str, dict[str, Fraction]]


def read(file: bytes) -> Ratings:
    ratings: Ratings = defaultdict(dict)
    for user, item, rating, *_ in rating_rows(file):
        ratings[user][item] = Fraction(rating)
    return ratings


def naive(ratings: Ratings, user: str) -> list[tuple[str, float]]:
    """Follow the definition: the sum over j of C[i][j] * rating(user, j), with C counted pair by pair."""
    scores: dict[str, Fraction] = defaultdict(Fraction)
    for j, rating in ratings[user].items():
        together = Counter(i for rated in ratings.values() if j in rated for i in rated)
        for i, count in together.items():
            scores[i] += count * rating
    ranked = sorted((-score, i.encode()) for i, score in scores.items() if score > 0 and i not in ratings[user])
    return [(i.decode(), float(-score)) for score, i in ranked[:TOP]]


def run(name: str, file: bytes) -> None:
    report.heading(f"Recommendations beside a naive count; {name}")
    ratings = read(file)

    wrong = 0
    with serve() as server:
        server.call("POST", f"check/ratings?{WAIT}", file)
        for user in random.Random(1).sample(sorted(ratings), USERS):
            answer = server.call("GET", f"check/users/{user}/recommendations?limit={TOP}&fallback=false")
            wrong += [(row["item"], row["score"]) for row in answer["results"]] != naive(ratings, user)

    report.require_none_wrong(f"users' top {TOP}, with the scores", USERS, wrong)
