"""Measure the CPU time, of the server and its Postgres together, that erasing users from made-up events takes. Linux only."""

import argparse
import itertools
import json
import random
import time
from pathlib import Path

from harness import BINARY, Server, process_tree_seconds, serve, spread

START = 1_600_000_000
EVENTS_PER_USER = 20
ITEMS = 20_000
SECONDS = 86400
# The server is taken to be idle once it and Postgres use less than this share of a core.
IDLE_SHARE = 0.05


def made_up_events(users: int) -> bytes:
    """Return a day of plays, in order of time. Items follow Zipf's law.

    Each user plays in four sessions at random times, so that even a few users have events in most of the stored batches.
    """
    rng = random.Random(1)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, ITEMS + 1)))

    plays = []
    for user in range(users):
        sessions = [START + rng.randrange(SECONDS) for _ in range(4)]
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


def erase(server: Server, users: list[str]) -> None:
    """Erase users, and wait until the results are without them. A lone user goes through the route for one."""
    if len(users) == 1:
        job = server.call("DELETE", f"plays/users/{users[0]}?wait=true&timeout=600")
    else:
        job = server.call("POST", "plays/erasures?wait=true&timeout=600", json.dumps({"users": users}).encode())

    if job["state"] != "done" or job["result"]["removed"]["events"] != EVENTS_PER_USER * len(users):
        raise RuntimeError(f"not all erased: {job}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--users", type=int, nargs="+", default=[1, 1000, 10_000], help="how many to erase at once")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    population = options.events // EVENTS_PER_USER
    events = made_up_events(population)
    rng = random.Random(2)

    with serve(options.binary) as server:
        postmaster = server.postmaster()
        server.call("PATCH", "plays/settings", json.dumps({"events": {"horizon_seconds": 2 * SECONDS}}).encode())

        print("| Users erased | CPU seconds | Of the server | Of Postgres |\n|---|---|---|---|")
        for count in options.users:
            runs = []
            for _ in range(options.runs):
                server.call("POST", "plays/events?mode=replace&wait=true&timeout=600", events)
                server.settle()
                users = [f"u{user}" for user in rng.sample(range(population), count)]

                before = idle_cpu_seconds(server, postmaster)
                erase(server, users)
                after = idle_cpu_seconds(server, postmaster)
                runs.append((sum(after) - sum(before), after[0] - before[0], after[1] - before[1]))

            print(f"| {count:,} | " + " | ".join(spread(column) for column in zip(*runs, strict=True)) + " |", flush=True)


if __name__ == "__main__":
    main()
