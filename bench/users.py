"""The CPU time, of the server and its Postgres together, of listing a user's events, and of merging and erasing users."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import report
from data import DAY, START, zipf_weights
from harness import WAIT, Json, Server, process_tree_seconds, serve

EVENTS_PER_USER = 20
ITEMS = 20_000
# How many users there are for listing and merging, and for erasing.
USERS, USERS_TO_ERASE_FROM = 150_000, 50_000
PAGES = 20
SHARED_MERGES = 1000
# All the events are within the horizon.
SETTINGS: Json = {"events": {"horizon_seconds": 2 * DAY}}
# The server is taken to be idle once it and Postgres use less than this share of a core.
IDLE_SHARE = 0.05


@dataclass
class Cost:
    """CPU milliseconds."""

    server: float
    postgres: float


def made_up_events(users: int) -> bytes:
    """Return a day of plays, in order of time. Items follow Zipf's law.

    Each user plays in four sessions at random times, so that even a few users have events in most of the stored batches.
    """
    rng = random.Random(1)
    weights = zipf_weights(ITEMS)

    plays = []
    for user in range(users):
        sessions = [START + rng.randrange(DAY) for _ in range(4)]
        items = rng.choices(range(ITEMS), cum_weights=weights, k=EVENTS_PER_USER)
        plays += [(sessions[n % 4] + 30 * n, user, item) for n, item in enumerate(items)]

    return "".join(f"u{user},v{item},{second}\n" for second, user, item in sorted(plays)).encode()


def idle_cpu_seconds(server: Server, postmaster: int) -> tuple[float, float]:
    """Wait until the server and Postgres are idle, and return the CPU time that each has used."""
    used = server.cpu_seconds(), process_tree_seconds(postmaster)
    while True:
        time.sleep(1)
        before, used = used, (server.cpu_seconds(), process_tree_seconds(postmaster))
        if sum(used) - sum(before) < IDLE_SHARE:
            return used


def cost(server: Server, work: Callable[[], object], repeats: int = 1) -> Cost:
    """Return the mean cost of some work, with all that it leaves the server and Postgres to do."""
    postmaster = server.postmaster()
    before = idle_cpu_seconds(server, postmaster)
    for _ in range(repeats):
        work()
    after = idle_cpu_seconds(server, postmaster)

    return Cost(*(1000 * (end - start) / repeats for start, end in zip(before, after, strict=True)))


def report_costs(what: str, costs: Sequence[Cost]) -> None:
    report.line(what, [each.server + each.postgres for each in costs], "CPU ms")
    report.line("  of that, Postgres", [each.postgres for each in costs], "CPU ms")


def list_events(server: Server, user: str, limit: int, expected: int) -> None:
    rows = server.call("GET", f"plays/users/{user}/events?limit={limit}")["results"]
    if len(rows) != expected:
        raise RuntimeError(f"{user} has {len(rows)} events, not {expected}")


def list_users(server: Server, limit: int) -> None:
    rows = server.call("GET", f"plays/users?limit={limit}")["results"]
    if len(rows) != limit:
        raise RuntimeError(f"a page has {len(rows)} users, not {limit}")


def merge(server: Server, visitors: range) -> None:
    """Merge some users, each into a new ID, and wait for the last."""
    for visitor in visitors:
        query = f"?{WAIT}" if visitor == visitors[-1] else ""
        server.call("POST", f"plays/users/u{visitor}/merge{query}", {"into": f"account{visitor}"})


def run_lists_and_merges() -> None:
    report.heading(f"A user's events, and merges; {USERS * EVENTS_PER_USER:,} events (made up), one run")
    events = made_up_events(USERS)
    last_user = events.rsplit(b"\n", 2)[1].split(b",")[0].decode()

    with serve() as server:
        server.call("PATCH", "plays/settings", SETTINGS)
        server.call("POST", f"plays/events?{WAIT}", events)
        server.psql("ANALYZE")
        server.settle()

        for what, work, repeats in (
            ("the last user's newest 3 events", partial(list_events, server, last_user, 3, 3), 10 * PAGES),
            ("all of a user's events", partial(list_events, server, "u0", 100, EVENTS_PER_USER), PAGES),
            ("an unknown user's", partial(list_events, server, "nobody", 100, 0), PAGES),
            ("a page of 1,000 users", partial(list_users, server, 1000), PAGES),
            ("merging a visitor who has no events", partial(merge, server, range(-1, 0)), 1),
            ("merging one who has some", partial(merge, server, range(1)), 1),
            (f"{SHARED_MERGES:,} merges in a row", partial(merge, server, range(1, 1 + SHARED_MERGES)), 1),
        ):
            report_costs(what, [cost(server, work, repeats)])

        for user in (0, 1, SHARED_MERGES):
            list_events(server, f"account{user}", 100, EVENTS_PER_USER)

        shared_jobs = int(server.psql("SELECT count(DISTINCT job_id) - 2 FROM covisit.merged_users"))
        report.line("  the jobs that those shared", [shared_jobs])


def erase(server: Server, users: list[str]) -> None:
    """Erase users, and wait until the results are without them. A lone user goes through the route for one."""
    if len(users) == 1:
        job = server.call("DELETE", f"plays/users/{users[0]}?{WAIT}")
    else:
        job = server.call("POST", f"plays/erasures?{WAIT}", {"users": users})

    if job["state"] != "done" or job["result"]["removed"]["events"] != EVENTS_PER_USER * len(users):
        raise RuntimeError(f"not all erased: {job}")


def run_erasures(runs: int) -> None:
    report.heading(f"Erasing users from {USERS_TO_ERASE_FROM * EVENTS_PER_USER:,} events (made up)")
    events = made_up_events(USERS_TO_ERASE_FROM)
    rng = random.Random(2)

    with serve() as server:
        server.call("PATCH", "plays/settings", SETTINGS)

        for count in 1, 1000, 10_000:
            costs = []
            for _ in range(runs):
                server.call("POST", f"plays/events?mode=replace&{WAIT}", events)
                server.settle()

                users = [f"u{user}" for user in rng.sample(range(USERS_TO_ERASE_FROM), count)]
                costs.append(cost(server, partial(erase, server, users)))

            report_costs(f"{count:,} at once", costs)
