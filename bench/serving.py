"""Recommendations a second for random users, beside the same server's /healthz. wrk shares the cores."""

import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import report
from data import Ratings
from harness import KEPT_NEIGHBORS, Server, full_path, serve
from scores import check_cosine_scores, check_exact_scores

CONNECTIONS = 16
# How long a rate is measured, unless a benchmark says otherwise.
SECONDS = 4

# wrk runs this script. It asks for random lines of the file that its argument names, and prints the fields of a Load.
SCRIPT = """
local requests = {}
function init(args)
  for path in io.lines(args[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end
function request() return requests[math.random(#requests)] end
function done(all, latency)
  local e = all.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(all.requests, all.requests / all.duration * 1e6, latency:percentile(99) / 1e3, failed)
end
"""


@dataclass
class Load:
    """What one run of wrk measured."""

    requests: int
    per_second: float
    p99_ms: float
    # The server's CPU time for each answer, Postgres apart.
    cpu_ms: float


def load(server: Server, paths: Iterable[str], seconds: int = SECONDS) -> Load:
    """Request paths drawn at random from those given. Every request must succeed."""
    with tempfile.TemporaryDirectory() as scratch:
        script, paths_file = Path(scratch, "random.lua"), Path(scratch, "paths")
        script.write_text(SCRIPT)
        paths_file.write_text("\n".join(map(full_path, paths)))
        wrk = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", f"-s{script}", f"http://{server.address}"]

        cpu_before = server.cpu_seconds()
        printed = subprocess.run([*wrk, "--", str(paths_file)], check=True, stdout=subprocess.PIPE, text=True).stdout
        cpu_seconds = server.cpu_seconds() - cpu_before

    requests, per_second, p99_ms, failed = map(float, printed.splitlines()[-1].split())
    if failed or not requests:
        raise RuntimeError(f"{failed:.0f} requests failed, and {requests:.0f} were answered in {seconds} s:\n{printed}")
    return Load(int(requests), per_second, p99_ms, 1000 * cpu_seconds / requests)


def rates(loads: Iterable[Load]) -> list[float]:
    return [measured.per_second for measured in loads]


def report_rates(what: str, loads: Sequence[Load]) -> None:
    report.line(what, rates(loads), "a second")
    report.line("  p99", [measured.p99_ms for measured in loads], "ms")
    report.line("  the server's CPU", [measured.cpu_ms for measured in loads], "ms an answer")


def recommendations(server: Server, dataset: str, users: int, seconds: int = SECONDS) -> Load:
    return load(server, (f"{dataset}/users/{user}/recommendations" for user in range(users)), seconds)


def run(ratings: Ratings, runs: int) -> None:
    report.heading(f"Serving, {CONNECTIONS} connections; {ratings}")
    users = ratings.shape[0]
    body = ratings.csv()
    health: list[float] = []
    loads: dict[str, list[Load]] = {"kept": [], "exact": []}

    with serve() as server:
        server.call("PATCH", "kept/settings", KEPT_NEIGHBORS)
        for dataset in loads:
            server.call("POST", f"{dataset}/ratings?wait=true", body)

        check_cosine_scores(ratings, 0, server.call("GET", "kept/users/0/recommendations"))
        check_exact_scores(ratings, 0, server.call("GET", "exact/users/0/recommendations"))

        server.settle()
        for _ in range(runs):
            health.append(load(server, ["/healthz"]).per_second)
            for dataset, measured in loads.items():
                measured.append(recommendations(server, dataset, users))

    report.line("/healthz", health, "a second")
    targets = [("kept", "100 kept neighbors", 0.15, ("at most", 10)), ("exact", "exact count", 0.05, None)]
    for dataset, name, share, p99 in targets:
        report.line(name, rates(loads[dataset]), "a second")
        report.line("  share of /healthz", report.ratios(rates(loads[dataset]), health), target=("at least", share))
        report.line("  p99", [measured.p99_ms for measured in loads[dataset]], "ms", p99)
