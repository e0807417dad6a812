"""Measure what many idle datasets with a few made-up events each cost: after they are uploaded, and after a restart."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
from harness import BINARY, Server, process_tree_seconds, serve

START = 1_600_000_000
CLIENTS = 4


def plays(events: int) -> bytes:
    """Return baskets of five items, which overlap enough for some pairs to be listed."""
    return "".join(f"u{n // 5},v{n // 10 + n % 5},{START + n}\n" for n in range(events)).encode()


def await_builds(server: Server) -> None:
    while server.psql("SELECT count(*) FROM covisit.models WHERE input_version <> built_version").strip() != "0":
        time.sleep(1)


def read_all(server: Server, names: list[str]) -> None:
    """Read a list of each dataset, which has the server hold its counts for an hour."""

    def read(name: str) -> None:
        if not server.call("GET", f"{name}/trending")["results"]:
            raise RuntimeError(f"{name} has no trending items")

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(read, names))


def watch(server: Server, state: str, seconds: float) -> None:
    """Report the memory and the use of CPU over a time without requests."""
    postmaster = server.postmaster()
    server.settle()

    server_before, postgres_before = server.cpu_seconds(), process_tree_seconds(postmaster)
    time.sleep(seconds)
    server_used, postgres_used = server.cpu_seconds() - server_before, process_tree_seconds(postmaster) - postgres_before

    report.line(f"{state}: the server's resident memory", [server.memory_mb("VmRSS")], "MB", ("at most", 100))
    report.line("  the server's CPU", [100 * server_used / seconds], "% of a core", ("at most", 3))
    report.line("  Postgres's CPU", [100 * postgres_used / seconds], "% of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, nargs="?", default=BINARY)
    parser.add_argument("--datasets", type=int, default=2000)
    parser.add_argument("--events", type=int, default=20, help="in each dataset")
    parser.add_argument("--seconds", type=float, default=30, help="how long each state is watched")
    parser.add_argument("--redis-url", help="publish to this Redis, which should be a scratch one")
    options = parser.parse_args()

    names = [f"idle{number}" for number in range(options.datasets)]
    body = plays(options.events)
    flags = [f"--redis-url={options.redis_url}"] if options.redis_url else []

    report.heading(f"{options.datasets:,} idle datasets of {options.events:,} events (made up)")
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch, "data")

        with serve(options.binary, data_dir=data_dir, flags=flags) as server:
            with ThreadPoolExecutor(CLIENTS) as clients:
                list(clients.map(lambda name: server.call("POST", f"{name}/events", body), names))
            await_builds(server)
            watch(server, "after the uploads", options.seconds)

        with serve(options.binary, data_dir=data_dir, flags=flags) as server:
            watch(server, "after a restart", options.seconds)

            read_all(server, names)
            watch(server, "after a read of each", options.seconds)


if __name__ == "__main__":
    main()
