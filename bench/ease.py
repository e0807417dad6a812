"""Full EASE (Steck, 2019) in NumPy, as the peer for accuracy."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

PENALTIES = (50, 100, 200, 400, 800)


def lists_by_penalty(train: Mapping[str, set[str]], users: Sequence[str], k: int) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """Yield each penalty with the k best unseen items for each of the users."""
    items = sorted(set().union(*train.values()))
    column = {item: i for i, item in enumerate(items)}
    row = {user: u for u, user in enumerate(train)}

    rated = np.zeros((len(row), len(items)), np.float32)
    for user, own in train.items():
        rated[row[user], [column[item] for item in own]] = 1

    gram = rated.T @ rated
    asked = rated[[row[user] for user in users]]
    for penalty in PENALTIES:
        inverse = np.linalg.inv(gram + penalty * np.eye(len(items), dtype=np.float32))
        # The weights' diagonal would be 0, but it touches only the items that are left out as seen.
        scores = np.where(asked > 0, -np.inf, asked @ (inverse / -np.diag(inverse)))
        best = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        yield penalty, {user: [items[i] for i in own] for user, own in zip(users, best, strict=True)}
