"""Time short jobs, and a correction of the settings, while slow builds of made-up ratings occupy every ordinary worker."""

import argparse
import json
import time
from pathlib import Path

import data
import report
from harness import BINARY, Server, serve, timed

WAIT = "wait=true&timeout=600"
SLOW_DATASETS = ["slow1", "slow2"]
SLOW_SETTINGS = b'{"ratings": {"measure": "ridge", "ridge": {"candidates": 1000}}}'
CORRECTION = b'{"ratings": {"measure": "cosine"}}'
SMALL_FILE = b"ann,tea\nann,jam\nbob,tea\n"


def running_builds(server: Server) -> int:
    jobs = json.loads(server.request("GET", "/v1/jobs?limit=100").body)["results"]
    return sum(job["state"] == "running" and job["dataset"] in SLOW_DATASETS for job in jobs)


def beside_slow_builds(server: Server, what: str, method: str, path: str, body: bytes | None = None) -> None:
    """Print the seconds of a request that waits for its job."""
    if running_builds(server) < len(SLOW_DATASETS):
        raise RuntimeError("the slow builds are not running")

    report.line(what, [timed(lambda: server.call(method, f"{path}?{WAIT}", body))], "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    arguments = parser.parse_args()

    file = data.made_up_ratings("sparse", data.SPARSE).csv()
    with serve(arguments.binary) as server:
        server.call("POST", f"small/ratings?{WAIT}", SMALL_FILE)
        for dataset in SLOW_DATASETS:
            server.call("POST", f"{dataset}/ratings?{WAIT}", file)

        for dataset in SLOW_DATASETS:
            server.call("PATCH", f"{dataset}/settings", SLOW_SETTINGS)
        time.sleep(5)

        beside_slow_builds(server, "a new dataset's first build", "POST", "new/ratings", SMALL_FILE)
        beside_slow_builds(server, "an erasure in another dataset", "DELETE", "small/users/bob")
        beside_slow_builds(server, "a correction, until it is built", "PATCH", f"{SLOW_DATASETS[0]}/settings", CORRECTION)


if __name__ == "__main__":
    main()
