"""The data that benchmarks run on: read from files, or made up with a fixed seed."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from published import read_lists

Ints: TypeAlias = NDArray[np.int64]

# The second at which made-up events begin.
START = 1_600_000_000
MINUTE, DAY = 60, 86400


@dataclass
class Ratings:
    """Distinct pairs in order of user. Users and items are numbered from 0."""

    name: str
    users: Ints
    items: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.users.max()) + 1, int(self.items.max()) + 1

    def pairs_to_count(self) -> int:
        """Return the number of ordered pairs of items within each user's, summed over the users."""
        return int((np.bincount(self.users) ** 2).sum())

    def csv(self) -> bytes:
        """Return lines of `user,item`."""
        ends = [f"{item}\n" for item in range(self.shape[1])]
        baskets = np.split(self.items, np.cumsum(np.bincount(self.users))[:-1])
        return "".join(f"{u}," + f"{u},".join(ends[i] for i in items.tolist()) for u, items in enumerate(baskets)).encode()

    def __str__(self) -> str:
        return f"{self.name}: {self.shape[0]:,} users, {self.shape[1]:,} items, {len(self.users):,} ratings"


@dataclass
class Shape:
    """Users' sizes are `least` plus a log-normal; an item of rank r is drawn in proportion to (r + offset) ** -skew."""

    users: int
    items: int
    ratings: int
    least: int
    offset: float
    skew: float


DENSE = Shape(6040, 3706, 1_000_000, least=20, offset=300, skew=2)  # MovieLens 1M
SPARSE = Shape(30_000, 41_000, 1_000_000, least=10, offset=30, skew=0.55)  # Gowalla
LARGE = Shape(140_000, 27_000, 20_000_000, least=20, offset=400, skew=2.3)  # MovieLens 20M


def zipf_weights(items: int) -> list[float]:
    """Return the cumulative weights, for random.choices, under which an item's chance falls as 1 / rank."""
    return list(itertools.accumulate(1 / rank for rank in range(1, items + 1)))


def sparse_ratings(files: list[Path] | None) -> Ratings:
    return read_ratings("sparse", files) if files else made_up_ratings("sparse", SPARSE)


def made_up_ratings(name: str, shape: Shape) -> Ratings:
    """Draw each user's number of items, and then that many distinct items by popularity."""
    random = np.random.default_rng(1)
    extra = random.lognormal(0, 1.1, shape.users).clip(max=35)
    sizes = (shape.least + extra * (shape.ratings / shape.users - shape.least) / extra.mean()).round().astype(np.int64)

    popularity = np.cumsum((np.arange(shape.items, dtype=float) + shape.offset) ** -shape.skew)
    labels = random.permutation(shape.items)  # An item's number must not give its popularity away.

    baskets = []
    for size in sizes.clip(max=shape.items * 2 // 3):
        basket = np.empty(0, np.int64)
        while len(basket) < size:
            ranks = popularity.searchsorted(random.random(size - len(basket)) * popularity[-1])
            basket = np.union1d(basket, labels[ranks])
        baskets.append(basket)
    return _numbered(f"{name} (made up)", baskets)


def read_ratings(name: str, files: list[Path]) -> Ratings:
    """Read lines of `user item item …` with numeric IDs."""
    return _numbered(name, [np.unique(np.array(items, np.int64)) for items in read_lists(files).values() if items])


def _numbered(name: str, baskets: list[Ints]) -> Ratings:
    """Number the users in order, and renumber the items to close any gaps."""
    users = np.repeat(np.arange(len(baskets)), [len(basket) for basket in baskets])
    items = np.concatenate(baskets)
    new_numbers = np.cumsum(np.bincount(items) > 0) - 1
    return Ratings(name, users, new_numbers[items])


def made_up_stars() -> bytes:
    """Return about 100,000 ratings of a half to five stars, in MovieLens's layout."""
    made = made_up_ratings("stars", Shape(600, 9000, 100_000, least=20, offset=100, skew=1.2))
    stars = np.random.default_rng(1).integers(1, 11, len(made.users)) / 2
    rows = (f"{user},{item},{rating},{START}\n" for user, item, rating in zip(made.users, made.items, stars, strict=True))
    return ("userId,movieId,rating,timestamp\n" + "".join(rows)).encode()


def made_up_text(tokens: int) -> bytes:
    """Return lines of ten words of letters, whose frequencies follow Zipf's law."""
    ranks = np.random.default_rng(1).zipf(1.25, tokens) % 1_000_000
    letters = str.maketrans("0123456789", "etaoinshrd")
    return "".join(" ".join(map(str, line)) + ".\n" for line in ranks.reshape(-1, 10).tolist()).translate(letters).encode()


def made_up_dishes(dishes: int) -> bytes:
    """Return a Hive-style table with no header, in no order. Restaurants have 50 dishes on average, and some far more."""
    random = np.random.default_rng(1)
    restaurants = (random.random(dishes) ** 2 * dishes / 50).astype(np.int64)
    quality = random.uniform(3.5, 4.8, dishes // 50)[restaurants]
    ratings = (quality + random.normal(0, 0.3, dishes)).clip(1, 5).round(1) * (random.random(dishes) > 0.15)
    prices = random.integers(10, 400, dishes) / 2
    sales = random.lognormal(3.5, 1.5, dishes).astype(np.int64)

    rows = enumerate(zip(restaurants.tolist(), prices.tolist(), ratings.tolist(), sales.tolist(), strict=True))
    return "".join(f"{n}\t招牌炒饭 {n % 997}\t{r}\t小馆 {r}\t{p}\t{stars}\t{sold}\n" for n, (r, p, stars, sold) in rows).encode()
