"""Compare two covisit binaries, such as the last release and a new build. Fail if their answers differ."""

import argparse
import sys
from pathlib import Path

import data
import release_answers
import release_speed
from harness import MEASURES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("older", type=Path, help="the released binary")
    parser.add_argument("newer", type=Path, help="the binary to check")
    parser.add_argument("--only", choices=["answers", "speed"], help="run one of the two parts")
    parser.add_argument("--text", type=Path, required=True, help="Moby-Dick, in UTF-8")

    answers = parser.add_argument_group("answers")
    answers.add_argument("--movielens", type=Path, help="the folder of MovieLens's ratings.csv and movies.csv")
    answers.add_argument(
        "--measures",
        nargs="*",
        choices=MEASURES,
        default=MEASURES,
        help="those to build on MovieLens, beside the default",
    )

    speed = parser.add_argument_group("speed")
    speed.add_argument("--sparse", type=Path, nargs="+", help="files of `user item item …` lines; made up if not given")
    speed.add_argument("--cases", nargs="+", choices=release_speed.CASES, default=release_speed.CASES)
    speed.add_argument("--runs", type=int, default=12, help="pairs of runs of each case")
    speed.add_argument("--seconds", type=int, default=1, help="the length of one run of wrk")

    given = parser.parse_args()
    if given.only != "speed" and not given.movielens:
        parser.error("comparing answers takes --movielens")
    return given


def main() -> None:
    given = parse_arguments()
    text = given.text.read_bytes()

    if given.only != "speed":
        files = release_answers.Files(
            ratings=(given.movielens / "ratings.csv").read_bytes(),
            movies=(given.movielens / "movies.csv").read_bytes(),
            text=text,
        )
        if not release_answers.agree(given.older, given.newer, files, given.measures):
            sys.exit("the binaries do not agree")

    if given.only != "answers":
        plan = release_speed.Plan(given.cases, given.runs, given.seconds)
        release_speed.run(given.older, given.newer, data.sparse_ratings(given.sparse), text, plan)


if __name__ == "__main__":
    main()
