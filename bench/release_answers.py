"""Whether two binaries give the same answers, but for added fields and columns, for against_release.py.

The older binary loads the data and answers every question in release_questions.py. The newer one must then give the same
answers twice: on the older one's database, without building anything, and on a new database that it loads itself.
"""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import report
from data import DAY
from harness import KINDS, WAIT, Json, Response, Server, full_path, serve
from release_differences import response_difference
from release_questions import (
    DEMO,
    DEMO_PLAYS,
    MOBY,
    MOVIES,
    Question,
    Request,
    about_demo_clock,
    about_fixed_data,
    variant,
    with_json,
)

# These fields tell the clock, or number a job. Their values are left out wherever two runs could not agree on them.
VARYING = {"built_at", "created_at", "finished_at", "seconds", "milliseconds", "job_id", "id"}
# These routes start a new job each time that they are asked.
STARTS_A_JOB = re.compile(r"/(evaluate|tune)\b")
DIFFERENCES_SHOWN = 20

Answers = dict[Question, Response]


@dataclass
class Files:
    ratings: bytes
    movies: bytes
    text: bytes


def ask(server: Server, question: Question) -> Response:
    """Return a request's response, or a query's rows as if they were an export."""
    if isinstance(question, str):
        rows = server.psql(f"COPY ({question}) TO STDOUT (FORMAT csv, HEADER, NULL 'NULL')")
        return Response(200, {"Content-Type": "text/csv"}, rows.encode())

    response = server.request(question.method, full_path(question.path), question.body, {"X-Request-Id": "against-release"})
    if (response.status >= 400) != question.refused:
        raise RuntimeError(f"{question}: {response.status} {response.body[:500]!r}")
    return response


def varying_fields(question: Question, same_database: bool) -> set[str]:
    """Return the fields whose values may differ. On one database those are few, since the times of its builds are stored."""
    if isinstance(question, str):
        return set()
    if question.reworded:
        return {"detail"}
    if "/export/" in question.path or (same_database and not STARTS_A_JOB.search(question.path)):
        return set()
    return VARYING


def ask_all(server: Server, questions: Iterable[Question]) -> Answers:
    return {question: ask(server, question) for question in questions}


def rating_variants(measures: Sequence[str]) -> dict[str, Json]:
    """Return the settings for ratings, other than the defaults, under which MovieLens is built."""
    variants: dict[str, Json] = {measure: {"measure": measure} for measure in measures}
    variants["options"] = {"neighbors": 50, "preference": "log", "min_rating": 3, "min_support": 2}
    return variants


def writes(files: Files, demo_plays: bytes, variants: dict[str, Json]) -> Iterator[Request]:
    """Yield the requests that load the data. Some then change it, so that later builds are compared as well as first ones."""
    for name, settings in variants.items():
        yield with_json("PATCH", f"{variant(name)}/settings", {"ratings": settings})

    for dataset in MOVIES, *map(variant, variants):
        yield Request(f"{dataset}/ratings?{WAIT}", "POST", files.ratings)
        yield Request(f"{dataset}/items?{WAIT}", "POST", files.movies)
        yield with_json("POST", f"{dataset}/items?{WAIT}", {"item": "356", "hidden": True})

    yield Request(f"{MOVIES}/ratings?{WAIT}&on_repeat=sum", "POST", b"user,item,rating\n1,1,0.5\nnew,318,5\n")
    yield Request(f"{MOVIES}/users/2?{WAIT}", "DELETE")
    yield Request(f"{MOVIES}/users/1/ratings/3?{WAIT}", "DELETE")

    # MovieLens's ratings have times, so they serve as events too. The horizon leaves out the first years.
    event_settings = {"window_seconds": DAY, "horizon_seconds": 4000 * DAY, "max_basket": 100, "repeat_seconds": 600}
    rows = (line.split(b",") for line in files.ratings.splitlines()[1:])
    plays = b"".join(b"%s,%s,%s\n" % (user, item, second) for user, item, _, second in rows)
    yield with_json("PATCH", f"{MOVIES}/settings?{WAIT}", {"events": event_settings})
    yield Request(f"{MOVIES}/events?{WAIT}", "POST", b"user,item,time\n" + plays)

    yield Request(f"{MOBY}/texts?name=moby-dick&{WAIT}", "POST", files.text)
    yield Request(f"{DEMO_PLAYS}/events?{WAIT}", "POST", demo_plays)


def build_history(server: Server) -> set[str]:
    """Describe every build job, and when each result was built. Any further build changes this."""
    history = {f"job {job['id']} for the {job['kind']} of {job['dataset']}" for job in server.jobs() if job["type"] == "build"}
    for dataset in server.datasets():
        history |= {f"the {kind} of {dataset['name']}, built at {dataset[kind]['built_at']}" for kind in KINDS if dataset[kind]}
    return history


def all_kept(older: Answers, newer: Answers, *, same_database: bool) -> bool:
    """Report how many of the newer answers keep all that the older ones have, and how the first few others differ."""
    differences = [
        f"  {question}: {found}"
        for question, answer in newer.items()
        if (found := response_difference(older[question], answer, varying_fields(question, same_database)))
    ]
    for found in differences[:DIFFERENCES_SHOWN]:
        print(found)

    identical = sum(answer.body == older[question].body for question, answer in newer.items())
    megabytes = sum(len(answer.body) for answer in newer.values()) / 1e6
    print(
        f"  of {len(newer):,} answers ({megabytes:.0f} MB), {len(differences):,} differ; {identical:,} have the same bytes",
        flush=True,
    )
    return not differences


def agree(older: Path, newer: Path, files: Files, measures: Sequence[str]) -> bool:
    variants = rating_variants(measures)
    fixed_questions = list(about_fixed_data(list(variants)))
    all_questions = [*fixed_questions, *about_demo_clock()]

    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch, "data")

        report.heading("The older binary loads the data, and answers")
        with serve(older, data_dir=data_dir, flags=["--demo"]) as server:
            demo_plays = server.request("GET", f"/v1/datasets/{DEMO}/export/events?format=jsonl").body
            loading = list(writes(files, demo_plays, variants))
            expected = ask_all(server, loading)
            server.await_builds()
            expected |= ask_all(server, all_questions)
            history = build_history(server)

        report.heading("The newer binary, on the older one's database")
        with serve(newer, data_dir=data_dir) as server:
            same_on_upgrade = all_kept(expected, ask_all(server, all_questions), same_database=True)
            rebuilt = build_history(server) - history
        print(f"  builds ran: {sorted(rebuilt)}" if rebuilt else "  no build ran")

    report.heading("The newer binary, on a database that it loads itself")
    with serve(newer, flags=["--demo"]) as server:
        answers = ask_all(server, loading)
        server.await_builds()
        answers |= ask_all(server, fixed_questions)
    same_from_scratch = all_kept(expected, answers, same_database=False)

    return same_on_upgrade and not rebuilt and same_from_scratch
