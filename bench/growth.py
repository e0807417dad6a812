"""How time and memory grow with ten times the data, and what 20 million ratings take. Every run has a new server."""

import dataclasses
from collections.abc import Callable

import numpy as np

import data
import events
import report
import serving
from harness import KEPT_NEIGHBORS, WAIT, serve, timed
from scores import check_cosine_scores, check_exact_scores


@dataclasses.dataclass
class Input:
    body: bytes
    # The pairs that there are to count, with repeats; for restaurants, the dishes.
    work: int


# Each of the next four functions makes one kind's input, at a multiple of its base size.
def ratings(times: int) -> Input:
    shape = data.SPARSE
    made = data.made_up_ratings(
        "sparse", dataclasses.replace(shape, users=shape.users * times // 2, ratings=shape.ratings * times // 2)
    )
    return Input(made.csv(), made.pairs_to_count())


def text(times: int) -> Input:
    tokens = 1_000_000 * times
    # A line of ten words has 9 pairs at distance 1 and 8 at distance 2, and each is counted both ways.
    return Input(data.made_up_text(tokens), tokens // 10 * 2 * (9 + 8))


def dishes(times: int) -> Input:
    return Input(data.made_up_dishes(200_000 * times), 200_000 * times)


def plays(times: int) -> Input:
    made = events.template(200_000 * times, 100_000)
    baskets: dict[int, set[int]] = {}
    for viewer, item in made:
        baskets.setdefault(viewer, set()).add(item)
    body = "".join(f"u{viewer},v{item},{data.START + viewer // (times * 2)}\n" for viewer, item in made).encode()
    return Input(body, sum(len(basket) * (len(basket) - 1) for basket in baskets.values()))


JOBS: dict[str, tuple[Callable[[int], Input], str]] = {
    "ratings": (ratings, "users/0/recommendations"),
    "texts": (text, "words/t/neighbors"),
    "restaurants": (dishes, "top-restaurants"),
    "events": (plays, "items/v0/related"),
}


def cost(kind: str, body: bytes, question: str) -> tuple[float, float]:
    """Return the seconds to the first answer, and the megabytes beyond those of an idle server."""
    with serve() as server:
        idle = server.memory_mb("VmRSS")
        seconds = timed(lambda: server.first_answer("grown", kind, body, question))
        return seconds, server.memory_mb() - idle


def run(runs: int) -> None:
    report.heading("Ten times the data (made up)")
    for kind, (make, question) in JOBS.items():
        small, large = make(1), make(10)
        costs = [(*cost(kind, small.body, question), *cost(kind, large.body, question)) for _ in range(runs)]
        small_seconds, small_mb, large_seconds, large_mb = zip(*costs, strict=True)

        # Neither time nor memory should grow faster than the work does.
        bound = "at most", round(large.work / small.work, 1)
        report.line(f"{kind}, {len(large.body) / 1e6:.0f} MB", large_seconds, "s")
        report.line("  growth of time", report.ratios(large_seconds, small_seconds), "times", bound)
        report.line("  growth of memory", report.ratios(large_mb, small_mb), "times", bound)


def run_large(made: data.Ratings) -> None:
    report.heading(f"One run on {made}")
    body = made.csv()
    users = made.shape[0]
    with serve() as server:
        report.line("import and build", [timed(lambda: server.first_answer("grown", "ratings", body, "popular"))], "s")
        check_exact_scores(made, 0, server.call("GET", "grown/users/0/recommendations"))
        report.line("exact count", [serving.recommendations(server, "grown", users, 10).per_second], "a second")

        seconds = timed(lambda: server.call("PATCH", f"grown/settings?{WAIT}", KEPT_NEIGHBORS))
        report.line("build under cosine", [seconds], "s")
        # The check passes over all ratings for each of the user's items, so it takes the user with the fewest.
        lightest = int(np.bincount(made.users).argmin())
        check_cosine_scores(made, lightest, server.call("GET", f"grown/users/{lightest}/recommendations"))
        report.line("100 kept neighbors", [serving.recommendations(server, "grown", users, 10).per_second], "a second")

        report.line("peak memory of the server", [server.memory_mb()], "MB")
        report.line("  with what Postgres holds at the end", [server.memory_mb() + server.postgres_mb()], "MB", ("at most", 2000))
