"""Measure covisit, beside its peers where it has any, and print medians with their ranges. A wrong answer fails the run."""

import argparse
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import catalog
import corpus
import corpus_check
import cosine
import data
import events
import exact
import feedback
import for_you
import groups
import growth
import idle
import loading
import long_builds
import memory
import memory_builds
import memory_uploads
import mixed_load
import next_item_data
import ratings_check
import rules
import serving
import steady
import users
import words
import words_check


class Given:
    """What the command line gives. Data that it does not give is made up, once a part needs it."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.runs: int = arguments.runs
        self.minutes: int = arguments.minutes

    @cached_property
    def sparse(self) -> data.Ratings:
        return data.sparse_ratings(self.arguments.sparse)

    @cached_property
    def large(self) -> data.Ratings:
        return data.made_up_ratings("large", data.LARGE)

    @property
    def dense(self) -> data.Ratings:
        files = self.arguments.dense
        return data.read_ratings("dense", files) if files else data.made_up_ratings("dense", data.DENSE)

    @property
    def text(self) -> bytes:
        return read_text(self.arguments.text, made_up_tokens=200_000)


def read_text(file: Path | None, made_up_tokens: int) -> bytes:
    return file.read_bytes() if file else data.made_up_text(made_up_tokens)


def serve_for_you(given: Given) -> None:
    protocols = []
    if folder := given.arguments.diginetica:
        protocols.append(next_item_data.diginetica(folder))
    if folder := given.arguments.beauty:
        protocols.append(next_item_data.beauty(folder).protocol("beauty"))
    if folder := given.arguments.taobao:
        protocols.append(next_item_data.taobao(folder))

    for protocol in protocols or [for_you.made_up_protocol()]:
        for_you.run_serving(protocol, given.runs)


def check_ratings(given: Given) -> None:
    files = {str(file): file.read_bytes() for file in given.arguments.stars}
    for name, file in (files or {"made-up ratings": data.made_up_stars()}).items():
        ratings_check.run(name, file)


def check_corpus(given: Given) -> None:
    second_text = read_text(given.arguments.second_text, made_up_tokens=100_000)
    corpus_check.run([given.text, second_text], given.arguments.dictionary)


# The parts are in the order of their figures in docs/performance.md. Those of the last are in docs/reliability.md.
PARTS: dict[str, Callable[[Given], None]] = {
    "dense": lambda given: cosine.run(given.dense, given.runs, {"SciPy": 10, "NumPy, dense": None, "implicit": 5, "DuckDB": 30}),
    "sparse": lambda given: cosine.run(given.sparse, given.runs, {"SciPy": 3, "implicit": 3, "DuckDB": 30}),
    "upload": lambda given: loading.run_ratings(given.sparse, given.runs),
    "dishes": lambda given: loading.run_dishes(given.runs),
    "serving": lambda given: serving.run(given.sparse, given.runs),
    "words": lambda given: words.run(given.text, given.runs),
    "corpus": lambda given: corpus.run(read_text(given.arguments.corpus, made_up_tokens=10_000_000), given.runs),
    "groups": lambda given: groups.run(given.runs),
    "events": lambda _: events.run(),
    "for-you": serve_for_you,
    "trained-uploads": lambda given: for_you.run_uploads(given.runs),
    "training": lambda _: for_you.run_growth(),
    "growth": lambda given: growth.run(given.runs),
    "rules": lambda given: rules.run(given.runs),
    "large": lambda given: growth.run_large(given.large),
    "exact": lambda given: exact.run(given.large, given.runs),
    "steady": lambda given: steady.run(given.sparse, 20, given.minutes),
    "trickle": lambda given: steady.run(given.sparse, 0.2, given.minutes),
    "rewrites": lambda given: steady.run_rewrites(given.sparse),
    "catalog": lambda _: catalog.run(),
    "idle": lambda _: idle.run(),
    "erasure": lambda given: users.run_erasures(given.runs),
    "long-builds": lambda given: long_builds.run(given.sparse),
    "users": lambda _: users.run_lists_and_merges(),
    "feedback": lambda given: feedback.run(given.runs),
    "memory": lambda given: memory.run(given.text, given.sparse),
    "memory-uploads": lambda _: memory_uploads.run(),
    "memory-builds": lambda given: memory_builds.run(given.sparse),
    "check-ratings": check_ratings,
    "check-words": lambda given: words_check.run(given.text),
    "check-corpus": check_corpus,
    "mixed": lambda given: mixed_load.run(given.minutes),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="It needs Linux.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="of: %(choices)s")
    parser.add_argument("--runs", type=int, default=5, help="how often a measurement is repeated, where it is")
    parser.add_argument("--minutes", type=int, default=10, help="the length of each load of steady, trickle and mixed")

    files = parser.add_argument_group("data, which is made up where it is not given")
    files.add_argument("--sparse", type=Path, nargs="+", help="files of `user item item …` lines, such as Gowalla's")
    files.add_argument("--dense", type=Path, nargs="+", help="the same, for data in the shape of MovieLens 1M")
    files.add_argument(
        "--stars", type=Path, nargs="+", default=[], help="for check-ratings: MovieLens's or MovieTweetings's ratings"
    )
    files.add_argument("--text", type=Path, help="a text in UTF-8 and Latin script")
    files.add_argument("--corpus", type=Path, help="the same, of about 10 million tokens")
    files.add_argument("--second-text", type=Path, help="for check-corpus: another text, which may be Chinese")
    files.add_argument("--dictionary", nargs="+", default=[], help="for check-corpus: Chinese words that are never cut")
    for name in "diginetica", "beauty", "taobao":
        files.add_argument(f"--{name}", type=Path, help="for for-you: the set's folder, as for next_item.py")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    given = Given(arguments)
    for name in arguments.only:
        PARTS[name](given)


if __name__ == "__main__":
    main()
