"""Time exports of real data, and watch the server's memory. Linux only; needs NumPy.

Usage: export_load.py GOWALLA_FOLDER MOVIELENS_RATINGS_CSV MOBY_DICK_TXT
"""

import sys
import time
import urllib.request
from pathlib import Path

from data import read_ratings
from harness import Server, serve

EXPORTS = [
    "gowalla/export/ratings?format=csv",
    "gowalla/export/ratings?format=parquet",
    "movielens/export/ratings?format=jsonl",
    "movielens/export/recommendations?format=hadoop",
    "moby/export/word-pairs?format=csv",
    "gowalla/export/cooccurrence?format=hadoop",
    "gowalla/export/cooccurrence?format=parquet",
]


def measure(server: Server, path: str) -> str:
    """Download one export, and describe what it took."""
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # Resets the peak.
    memory = server.memory_mb("VmRSS")
    cpu = server.cpu_seconds()
    started = time.perf_counter()

    size = lines = 0
    with urllib.request.urlopen(f"http://{server.address}/v1/datasets/{path}") as response:
        while piece := response.read(1 << 20):
            size += len(piece)
            lines += piece.count(b"\n")

    counted = "" if "parquet" in path else f"{lines:,} lines, "
    return (
        f"{path}: {counted}{size / 1e6:.1f} MB in {time.perf_counter() - started:.2f} s, "
        f"{server.cpu_seconds() - cpu:.2f} s of CPU; memory {memory:.0f} MB before, {server.memory_mb():.0f} MB at its peak"
    )


def main() -> None:
    gowalla, movielens, moby_dick = map(Path, sys.argv[1:])
    check_ins = read_ratings("Gowalla", [gowalla / f"{part}.txt" for part in ("train", "valid", "test")])

    with serve() as server:
        server.call("POST", "gowalla/ratings?wait=true", check_ins.csv())
        server.call("POST", "movielens/ratings?wait=true", movielens.read_bytes())
        server.call("POST", "moby/texts?wait=true", moby_dick.read_bytes())
        for path in EXPORTS:
            print(measure(server, path), flush=True)


if __name__ == "__main__":
    main()
