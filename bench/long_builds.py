"""Time short jobs, and a correction of the settings, while slow builds occupy every ordinary worker."""

import time

import report
from data import Ratings
from harness import WAIT, Server, serve, timed

SLOW_DATASETS = ["slow1", "slow2"]
SLOW_SETTINGS = b'{"ratings": {"measure": "ridge", "ridge": {"candidates": 1000}}}'
CORRECTION = b'{"ratings": {"measure": "cosine"}}'
SMALL_FILE = b"ann,tea\nann,jam\nbob,tea\n"


def running_builds(server: Server) -> int:
    return sum(job["state"] == "running" and job["dataset"] in SLOW_DATASETS for job in server.jobs())


def beside_slow_builds(server: Server, what: str, method: str, path: str, body: bytes | None = None) -> None:
    """Print the seconds of a request that waits for its job."""
    if running_builds(server) < len(SLOW_DATASETS):
        raise RuntimeError("the slow builds are not running")

    report.line(what, [timed(lambda: server.call(method, f"{path}?{WAIT}", body))], "s")


def run(ratings: Ratings) -> None:
    report.heading(f"Short jobs beside slow builds; {ratings}")
    file = ratings.csv()

    with serve() as server:
        server.call("POST", f"small/ratings?{WAIT}", SMALL_FILE)
        for dataset in SLOW_DATASETS:
            server.call("POST", f"{dataset}/ratings?{WAIT}", file)

        for dataset in SLOW_DATASETS:
            server.call("PATCH", f"{dataset}/settings", SLOW_SETTINGS)
        time.sleep(5)

        beside_slow_builds(server, "a new dataset's first build", "POST", "new/ratings", SMALL_FILE)
        beside_slow_builds(server, "an erasure in another dataset", "DELETE", "small/users/bob")
        beside_slow_builds(server, "a correction, until it is built", "PATCH", f"{SLOW_DATASETS[0]}/settings", CORRECTION)
