"""Measure the CPU time, of the server and its Postgres together, of listing a user's events and of merging users. Linux only."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from erasure import EVENTS_PER_USER, SECONDS, idle_cpu_seconds, made_up_events
from harness import BINARY, Server, serve

PAGES = 20
SHARED_MERGES = 1000


def report(server: Server, case: str, work: Callable[[], object], repeats: int = 1) -> None:
    """Print the mean CPU time of some work, with all that it leaves the server and Postgres to do."""
    postmaster = server.postmaster()
    before = idle_cpu_seconds(server, postmaster)
    for _ in range(repeats):
        work()
    after = idle_cpu_seconds(server, postmaster)

    own, postgres = (1000 * (end - start) / repeats for start, end in zip(before, after, strict=True))
    print(f"| {case} | {own + postgres:,.0f} | {own:,.0f} | {postgres:,.0f} |", flush=True)


def list_events(server: Server, user: str, limit: int, expected: int) -> None:
    rows = server.call("GET", f"plays/users/{user}/events?limit={limit}")["results"]
    if len(rows) != expected:
        raise RuntimeError(f"{user} has {len(rows)} events, not {expected}")


def merge(server: Server, visitors: range) -> None:
    """Merge some users, each into a new ID, and wait for the last."""
    for visitor in visitors:
        query = "?wait=true&timeout=600" if visitor == visitors[-1] else ""
        server.call("POST", f"plays/users/u{visitor}/merge{query}", json.dumps({"into": f"account{visitor}"}).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--events", type=int, default=3_000_000)
    options = parser.parse_args()

    events = made_up_events(options.events // EVENTS_PER_USER)
    last_user = events.rsplit(b"\n", 2)[1].split(b",")[0].decode()

    with serve(options.binary) as server:
        server.call("PATCH", "plays/settings", json.dumps({"events": {"horizon_seconds": 2 * SECONDS}}).encode())
        server.call("POST", "plays/events?wait=true&timeout=600", events)
        server.psql("ANALYZE")
        server.settle()

        print("| Case | CPU milliseconds | Of the server | Of Postgres |\n|---|---|---|---|")
        report(server, "The last user's newest 3 events", lambda: list_events(server, last_user, 3, 3), 10 * PAGES)
        report(server, "All of a user's events", lambda: list_events(server, "u0", 100, EVENTS_PER_USER), PAGES)
        report(server, "An unknown user's", lambda: list_events(server, "nobody", 100, 0), PAGES)

        report(server, "Merging a visitor who has no events", lambda: merge(server, range(-1, 0)))
        report(server, "Merging one who has some", lambda: merge(server, range(1)))
        report(server, f"{SHARED_MERGES:,} merges in a row", lambda: merge(server, range(1, 1 + SHARED_MERGES)))
        for user in (0, 1, SHARED_MERGES):
            list_events(server, f"account{user}", 100, EVENTS_PER_USER)

        shared_jobs = server.psql("SELECT count(DISTINCT job_id) - 2 FROM covisit.merged_users").strip()
        print(f"\nJobs that the merges in a row shared: {shared_jobs}")


if __name__ == "__main__":
    main()
