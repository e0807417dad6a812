"""Measure what many idle datasets with a few made-up events each cost: after they are uploaded, and after a restart."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
from data import START
from harness import Server, process_tree_seconds, serve

DATASETS, EVENTS = 2000, 20
# How long each state is watched.
SECONDS = 30
CLIENTS = 4


def plays() -> bytes:
    """Return baskets of five items, which overlap enough for some pairs to be listed."""
    return "".join(f"u{n // 5},v{n // 10 + n % 5},{START + n}\n" for n in range(EVENTS)).encode()


def read_all(server: Server, names: list[str]) -> None:
    """Read a list of each dataset, which has the server hold its counts for an hour."""

    def read(name: str) -> None:
        if not server.call("GET", f"{name}/trending")["results"]:
            raise RuntimeError(f"{name} has no trending items")

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(read, names))


def watch(server: Server, state: str) -> None:
    """Report the memory and the use of CPU over a time without requests."""
    postmaster = server.postmaster()
    server.settle()

    server_before, postgres_before = server.cpu_seconds(), process_tree_seconds(postmaster)
    time.sleep(SECONDS)
    server_used, postgres_used = server.cpu_seconds() - server_before, process_tree_seconds(postmaster) - postgres_before

    report.line(f"{state}: the server's resident memory", [server.memory_mb("VmRSS")], "MB", ("at most", 100))
    report.line("  of that, pages of the program's file", [server.memory_mb("RssFile")], "MB")
    report.line("  the server's CPU", [100 * server_used / SECONDS], "% of a core", ("at most", 3))
    report.line("  Postgres's CPU", [100 * postgres_used / SECONDS], "% of a core")


def run() -> None:
    report.heading(f"{DATASETS:,} idle datasets of {EVENTS} events (made up)")
    names = [f"idle{number}" for number in range(DATASETS)]
    body = plays()

    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch, "data")

        with serve(data_dir=data_dir) as server:
            with ThreadPoolExecutor(CLIENTS) as clients:
                list(clients.map(lambda name: server.call("POST", f"{name}/events", body), names))
            server.await_builds()
            watch(server, "after the uploads")

        with serve(data_dir=data_dir) as server:
            watch(server, "after a restart")

            read_all(server, names)
            watch(server, "after a read of each")
