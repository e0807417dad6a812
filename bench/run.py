"""Run covisit beside its peers, check that their answers agree, and print medians with their ranges."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import corpus
import cosine
import data
import events
import groups
import growth
import loading
import serving
import words


def main() -> None:
    @functools.cache
    def sparse() -> data.Ratings:
        return data.read_ratings("sparse", given.sparse) if given.sparse else data.made_up_ratings("sparse", data.SPARSE)

    def dense() -> data.Ratings:
        return data.read_ratings("dense", given.dense) if given.dense else data.made_up_ratings("dense", data.DENSE)

    parts: dict[str, Callable[[], None]] = {
        "dense": lambda: cosine.run(dense(), given.runs, {"SciPy": 10, "NumPy, dense": None, "implicit": 5, "DuckDB": 30}),
        "sparse": lambda: cosine.run(sparse(), given.runs, {"SciPy": 3, "implicit": 3, "DuckDB": 30}),
        "upload": lambda: loading.run_ratings(sparse(), given.runs),
        "serving": lambda: serving.run(sparse(), given.runs),
        "words": lambda: words.run(given.text.read_bytes() if given.text else data.made_up_text(200_000), given.runs),
        "corpus": lambda: corpus.run(given.corpus.read_bytes() if given.corpus else data.made_up_text(10_000_000), given.runs),
        "dishes": lambda: loading.run_dishes(given.runs),
        "groups": lambda: groups.run(given.runs),
        "events": events.run,
        "growth": lambda: growth.run(given.runs),
        "large": growth.run_large,
    }
    parser = argparse.ArgumentParser(description=__doc__, epilog="Data that is not given is made up.")
    parser.add_argument("--sparse", type=Path, nargs="+", help="files of `user item item …` lines, such as Gowalla's")
    parser.add_argument("--dense", type=Path, nargs="+", help="the same, for data in the shape of MovieLens 1M")
    parser.add_argument("--text", type=Path, help="a text in UTF-8 and Latin script")
    parser.add_argument("--corpus", type=Path, help="the same, of about 10 million tokens")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for name in given.only:
        parts[name]()


if __name__ == "__main__":
    main()
