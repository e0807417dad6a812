"""The speed of two binaries' uploads and reads, for against_release.py.

Each binary has a database of its own. Their runs come in pairs, and the order within a pair alternates, so that a drift
in the machine's speed favors neither.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import data
import events
import report
import serving
from harness import KEPT_NEIGHBORS, Server, serve, timed

UPLOADS = ["ratings", "text", "dishes", "events"]
READS = ["kept", "exact", "similar", "popular", "neighbors", "related", "trending"]
CASES = UPLOADS + READS

DISHES = 500_000
EVENTS = 400_000
# One copy of a book uploads in too few ticks of the CPU clock to tell a few percent apart.
TEXT_COPIES = 4
# The newer binary may be this much slower.
TOLERANCE = 0.05


@dataclass
class Plan:
    cases: Sequence[str]
    runs: int
    seconds: int


@dataclass
class Sample:
    """One run's requests a second, and the server's CPU time for each request, Postgres apart."""

    per_second: float
    cpu_seconds: float


@dataclass
class Upload:
    route: str
    body: bytes
    # A read that needs the upload's results, so that loading them into memory is timed too.
    first_read: str

    def send(self, server: Server, dataset: str) -> None:
        server.first_answer(dataset, self.route, self.body, self.first_read)


def make_uploads(ratings: data.Ratings, text: bytes) -> dict[str, Upload]:
    plays = events.template(EVENTS, items=100_000)
    # Forty viewers start in each second, and each one's plays share a window.
    log = "".join(f"u{viewer},v{item},{data.START + viewer // 40}\n" for viewer, item in plays)
    return {
        "ratings": Upload("ratings", ratings.csv(), "users/0/recommendations"),
        "text": Upload("texts", text * TEXT_COPIES, "words"),
        "dishes": Upload("restaurants", data.made_up_dishes(DISHES), "top-restaurants"),
        "events": Upload("events", log.encode(), "items/v0/related"),
    }


def make_reads(ratings: data.Ratings, text: bytes) -> dict[str, list[str]]:
    """Return the paths that each case draws from, in the datasets that prepare_reads makes."""
    users, items = ratings.shape
    words = Counter(re.findall(r"(?<= )[a-z]+(?= )", text.decode())).most_common(2000)
    return {
        "kept": [f"kept/users/{user}/recommendations" for user in range(users)],
        "exact": [f"served/users/{user}/recommendations" for user in range(users)],
        "similar": [f"kept/items/{item}/similar" for item in range(items)],
        "popular": ["kept/popular"],
        "neighbors": [f"served/words/{word}/neighbors" for word, _ in words],
        "related": [f"served/items/v{item}/related" for item in range(2000)],
        "trending": ["served/trending"],
    }


def prepare_reads(server: Server, uploads: dict[str, Upload]) -> None:
    server.call("PATCH", "kept/settings", KEPT_NEIGHBORS)
    uploads["ratings"].send(server, "kept")
    for case in "ratings", "text", "events":
        uploads[case].send(server, "served")
    server.settle()


def time_upload(upload: Upload, server: Server) -> Sample:
    cpu_before = server.cpu_seconds()
    seconds = timed(lambda: upload.send(server, "timed"))
    cpu_seconds = server.cpu_seconds() - cpu_before

    # Cleaning up now keeps this server's Postgres quiet during the other server's run.
    server.call("DELETE", "timed")
    server.settle()
    return Sample(1 / seconds, cpu_seconds)


def time_reads(paths: Sequence[str], seconds: int, server: Server) -> Sample:
    load = serving.load(server, paths, seconds)
    return Sample(load.per_second, load.cpu_ms / 1000)


def compare(case: str, measure: Callable[[Server], Sample], older: Server, newer: Server, runs: int) -> None:
    """Measure both servers in turn, after a run each to warm up, and print the newer's figures over the older's."""
    measure(older)
    measure(newer)

    old: list[Sample] = []
    new: list[Sample] = []
    turns = [(older, old), (newer, new)]
    for _ in range(runs):
        for server, samples in turns:
            samples.append(measure(server))
        turns.reverse()

    old_rates, old_cpu = [sample.per_second for sample in old], [sample.cpu_seconds for sample in old]
    new_rates, new_cpu = [sample.per_second for sample in new], [sample.cpu_seconds for sample in new]
    report.line(f"{case}, older", old_rates, "a second")
    report.line("  throughput, newer over older", report.ratios(new_rates, old_rates), target=("at least", 1 - TOLERANCE))
    report.line("  CPU a request, newer over older", report.ratios(new_cpu, old_cpu), target=("at most", 1 + TOLERANCE))


def run(older_binary: Path, newer_binary: Path, ratings: data.Ratings, text: bytes, plan: Plan) -> None:
    uploads = make_uploads(ratings, text)
    reads = make_reads(ratings, text)
    upload_cases = [case for case in plan.cases if case in uploads]
    read_cases = [case for case in plan.cases if case in reads]

    with serve(older_binary) as older, serve(newer_binary) as newer:
        if upload_cases:
            report.heading(f"Upload to first answer, {plan.runs} pairs of runs; {ratings}")
        for case in upload_cases:
            compare(case, functools.partial(time_upload, uploads[case]), older, newer, plan.runs)

        if read_cases:
            report.heading(f"Serving, {serving.CONNECTIONS} connections, {plan.runs} pairs of runs of {plan.seconds} s")
            prepare_reads(older, uploads)
            prepare_reads(newer, uploads)
        for case in read_cases:
            compare(case, functools.partial(time_reads, reads[case], plan.seconds), older, newer, plan.runs)
