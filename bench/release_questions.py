"""The requests and SQL queries whose answers against_release.py compares."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness import WAIT

# The datasets. Each measure other than the default also has one, which variant() names.
MOVIES = "movielens"
MOBY = "moby"
DEMO = "made-up-demo"
DEMO_PLAYS = "demo-plays"

FORMATS = ["csv", "jsonl", "parquet"]
HADOOP_TABLES = ["cooccurrence", "recommendations", "word-pairs", "top-restaurants"]
WORD_SORTS = ["relative_frequency", "pmi", "log_dice", "t_score", "llr", "count"]


@dataclass(frozen=True)
class Request:
    """A request under /v1/datasets, or under / if its path starts with a slash."""

    path: str
    method: str = "GET"
    body: bytes | None = None
    # A request that should be refused must be, and any other must succeed. Two equal errors then cannot pass for a check.
    refused: bool = False
    # The wording of an error's detail is no promise, and this one's has changed on purpose since the last release.
    reworded: bool = False

    def __str__(self) -> str:
        return f"{self.method} {self.path} {(self.body or b'')[:60].decode(errors='replace')!r}".removesuffix(" ''")


# A question is a request, or the text of a SQL query.
Question = Request | str


@dataclass
class Names:
    """IDs to ask about in one dataset. The last user and the last item are unknown there."""

    users: list[str]
    items: list[str]
    categories: list[str]


MOVIE_NAMES = Names(["1", "53", "414", "610", "nobody"], ["1", "318", "2571", "193609", "1076", "nothing"], ["Comedy", "Western"])
DEMO_NAMES = Names(["u1", "u2", "u700", "u1500", "nobody"], ["f1", "f40", "f288", "nothing"], ["Mystery", "Nature"])


def variant(name: str) -> str:
    return f"{MOVIES}-{name}"


def with_json(method: str, path: str, value: object, refused: bool = False) -> Request:
    return Request(path, method, json.dumps(value).encode(), refused)


def list_options(names: Names) -> list[str]:
    """Return query strings that every list of items takes."""
    first, second = names.categories
    exclude = "&".join(f"exclude={item}" for item in names.items)
    return [
        "",
        "limit=1000",
        "limit=7&offset=5",
        "offset=100000",
        exclude,
        f"category={first}",
        f"category={first}&category={second}&{exclude}&limit=200&offset=3",
        "category=unknown",
    ]


def about_ratings(dataset: str, names: Names) -> Iterator[Question]:
    options = list_options(names)
    recommendation_options = [
        *options,
        "explain=true",
        "explain=true&include_seen=true&offset=4&limit=30",
        "fallback=false&limit=1000",
        f"explain=true&category={names.categories[1]}&limit=300",
    ]
    # An absent rating and one below 0 are left out, since their results have been corrected since the last release.
    carts = [
        [],
        [{"item": names.items[0], "rating": 1}],
        [{"item": item, "rating": n + 0.5} for n, item in enumerate(names.items)],
    ]

    for query in recommendation_options:
        for user in names.users:
            yield Request(f"{dataset}/users/{user}/recommendations?{query}")
        for cart in carts:
            yield with_json("POST", f"{dataset}/recommendations?{query}", {"items": cart})
        yield with_json("POST", f"{dataset}/recommendations/batch?{query}", {"users": names.users})

    for query in [*options, "fallback=false"]:
        for item in names.items:
            yield Request(f"{dataset}/items/{item}/similar?{query}")

    for query in options:
        yield Request(f"{dataset}/popular?{query}")
        for user in names.users:
            yield Request(f"{dataset}/users/{user}/ratings?{query}")

    yield Request(f"{dataset}/users/-/recommendations?user={names.users[0]}")
    yield Request(f"{dataset}/items/{names.items[0]}")
    yield Request(f"{dataset}/export/recommendations?limit=20")
    yield Request(f"{dataset}/export/recommendations?limit=5&include_seen=true&format=jsonl")

    for user in names.users[0], names.users[-1]:
        yield f"SELECT * FROM covisit.recommendations('{dataset}', '{user}')"
        yield f"SELECT * FROM covisit.recommendations('{dataset}', '{user}', 50, include_seen => true, fallback => false)"
    yield view("popular_items", dataset)
    yield view("item_neighbors", dataset, f"item IN {tuple(names.items)}")


def about_events(dataset: str, names: Names) -> Iterator[Question]:
    options = list_options(names)
    sorts = [f"sort={sort}&limit=50" for sort in ("relatedness", "together", "confidence", "lift")]

    for query in options:
        yield Request(f"{dataset}/trending?{query}")
    for query in [*options, *sorts]:
        for item in names.items:
            yield Request(f"{dataset}/items/{item}/related?{query}")
    for query in [*options, "hops=1", "hops=3&limit=50", "fallback=false&limit=1000"]:
        for user in names.users:
            yield Request(f"{dataset}/users/{user}/up-next?{query}")

    yield Request(f"{dataset}/bad-messages")
    yield Request(f"{dataset}/export/related?limit=3")
    yield from exports(dataset, "events", "related")
    yield view("events", dataset)
    yield view("related_items", dataset)


def about_words(dataset: str, words: Sequence[str]) -> Iterator[Question]:
    for query in "", "limit=1000&offset=20", "prefix=wh", "prefix=zzz":
        yield Request(f"{dataset}/words?{query}")

    for query in ["", "offset=30&min_count=3", *(f"sort={sort}&limit=300" for sort in WORD_SORTS)]:
        yield Request(f"{dataset}/word-pairs?{query}")
        for word in words:
            yield Request(f"{dataset}/words/{word}/neighbors?{query}")

    for word in words:
        for neighbor in words:
            yield Request(f"{dataset}/words/{word}/neighbors/{neighbor}")

    yield Request(f"{dataset}/texts")
    yield from exports(dataset, "texts", "word-pairs")
    yield view("texts", dataset)
    yield view("words", dataset)
    yield view("word_pairs", dataset, f"word IN {tuple(words)}")


def about_restaurants(dataset: str) -> Iterator[Question]:
    for rank_by in "mean", "sales_weighted", "bayesian":
        for query in "", "limit=1000", "offset=7&limit=5", "min_dishes=7":
            yield Request(f"{dataset}/top-restaurants?rank_by={rank_by}&{query}")
    yield Request(f"{dataset}/top-restaurants?rank_by=bayesian&prior=50")

    for restaurant in "r0", "r1", "r60":
        yield Request(f"{dataset}/restaurants/{restaurant}")

    yield Request(f"{dataset}/export/top-restaurants?limit=3&bom=true")
    yield from exports(dataset, "dishes", "top-restaurants")
    yield view("dishes", dataset)
    yield view("top_restaurants", dataset)


def exports(dataset: str, *tables: str) -> Iterator[Request]:
    for table in tables:
        for file_format in [*FORMATS, "hadoop"] if table in HADOOP_TABLES else FORMATS:
            yield Request(f"{dataset}/export/{table}?format={file_format}")
        yield Request(f"{dataset}/export/{table}", "HEAD")


def view(name: str, dataset: str, condition: str = "true") -> str:
    return f"SELECT * FROM covisit.{name} v WHERE dataset = '{dataset}' AND {condition} ORDER BY v::text COLLATE \"C\""


def evaluations() -> Iterator[Request]:
    yield Request(f"{MOVIES}/evaluate?{WAIT}", "POST")
    yield Request(f"{variant('options')}/evaluate?{WAIT}&split=mixed&k=10&holdout=0.3&seed=7", "POST")
    yield Request(f"{DEMO}/evaluate?{WAIT}", "POST")
    # The budget is long enough for the search to end by itself, so the candidates do not depend on the clock.
    # This dataset has a min_rating. Without one, a tuning now keeps dislikes out, which the last release did not.
    yield Request(f"{variant('options')}/tune?{WAIT}&apply=false&budget=3000&measure=cosine&measure=rp3", "POST")


def mistakes() -> Iterator[Request]:
    for path in (
        "/v1/nowhere",
        "/v1/jobs/999999999",
        "unknown",
        "unknown/popular",
        "unknown/trending",
        "Bad!Name/popular",
        f"{MOVIES}/popular?limit=0",
        f"{MOVIES}/popular?limit=1001",
        f"{MOVIES}/popular?offset=x",
        f"{MOVIES}/items/nothing",
        f"{MOVIES}/users/1/up-next?hops=4",
        f"{MOVIES}/items/1/related?sort=size",
        f"{MOVIES}/export/ratings?format=hadoop",
        f"{MOBY}/words/zzzz/neighbors",
        f"{DEMO}/top-restaurants?rank_by=size",
    ):
        yield Request(path, refused=True)

    for path in (
        f"{MOVIES}/popular?colour=red",
        f"{MOVIES}/popular?dataset={DEMO}",
        f"{MOVIES}/export/unknown",
        f"{DEMO}/restaurants/unknown",
    ):
        yield Request(path, refused=True, reworded=True)

    yield Request(f"{MOVIES}/popular", "PUT", refused=True)
    yield Request(f"{MOVIES}/recommendations", "POST", b"{", refused=True)
    yield Request(f"{MOVIES}/ratings", "POST", b"user,item,rating\nu,i,many\n", refused=True, reworded=True)
    yield Request(f"{MOVIES}/ratings", "POST", b"", refused=True)
    yield Request(f"{MOBY}/evaluate?wait=true", "POST", refused=True)
    yield with_json("POST", f"{MOVIES}/recommendations", {"things": []}, refused=True)
    yield with_json("POST", f"{MOVIES}/recommendations/batch", {"users": list(map(str, range(1001)))}, refused=True)
    yield with_json("PATCH", f"{MOVIES}/settings", {"ratings": {"measure": "unknown"}}, refused=True)
    yield with_json("PATCH", f"{MOVIES}/settings", {"texts": {"window": 0}}, refused=True)


def about_missing_kinds() -> Iterator[Request]:
    """Ask datasets for kinds of data that they do not hold."""
    for path in "popular", "users/1/recommendations", "items/1/similar", "trending", "top-restaurants", "export/ratings":
        yield Request(f"{MOBY}/{path}")
    for path in "words", "word-pairs", "texts":
        yield Request(f"{MOVIES}/{path}")


def about_demo_clock() -> Iterator[Question]:
    """Ask about the demo's plays, which end at the moment of loading and so differ from one database to the next."""
    yield from about_events(DEMO, DEMO_NAMES)
    yield Request(DEMO)
    yield Request("/v1/datasets")


def about_fixed_data(variants: Sequence[str]) -> Iterator[Question]:
    """Ask everything whose answer depends only on the files that were loaded. No question changes any data."""
    variant_datasets = [variant(name) for name in variants]
    for dataset in MOVIES, MOBY, DEMO_PLAYS, *variant_datasets:
        yield Request(dataset)
        yield Request(f"{dataset}/settings")
    yield Request(f"{DEMO}/settings")
    yield Request("/v1/keys")

    for dataset in MOVIES, *variant_datasets:
        yield from about_ratings(dataset, MOVIE_NAMES)
    yield from about_ratings(DEMO, DEMO_NAMES)

    # MovieLens's whole matrix has tens of millions of cells, so only its kept neighbors are exported.
    for dataset in variant_datasets:
        yield Request(f"{dataset}/export/cooccurrence?format=parquet")
    yield from exports(DEMO, "cooccurrence", "recommendations")
    for dataset in MOVIES, DEMO:
        # The demo's catalog has gained properties since the last release.
        yield from exports(dataset, "ratings", *(["items"] if dataset == "movielens" else []))
        yield view("ratings", dataset)
        yield f"SELECT item, title, categories, hidden FROM covisit.items WHERE dataset = '{dataset}' ORDER BY item"

    yield from about_events(MOVIES, MOVIE_NAMES)
    yield from about_events(DEMO_PLAYS, DEMO_NAMES)
    yield from about_words(MOBY, ["whale", "white", "Ahab", "the"])
    yield from about_words(DEMO, ["harbor", "sea", "quiet"])
    yield from about_restaurants(DEMO)
    yield from about_missing_kinds()
    yield from evaluations()
    yield from mistakes()
