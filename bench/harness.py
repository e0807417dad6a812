"""What every benchmark needs: a real server on a scratch database, a client, and a way to sum up runs."""

import http.client
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parent.parent / "bin" / "covisit"

Json = dict[str, Any]

# The query that has a request wait for its job, however long that takes.
WAIT = "wait=true&timeout=3600"
# The settings under which each item keeps its best neighbors, as opposed to the default of exact counts.
KEPT_NEIGHBORS: Json = {"ratings": {"measure": "cosine", "neighbors": 100}}
KINDS = ["ratings", "items", "texts", "restaurants", "events"]
# The measures other than the default.
MEASURES = ["cosine", "jaccard", "lift", "llr", "rp3", "ridge", "spectral", "blend"]


def full_path(path: str) -> str:
    return path if path.startswith("/") else "/v1/datasets/" + path


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    body: bytes


@dataclass
class Server:
    """A running `covisit serve`, or a Spark worker, and its Postgres."""

    pid: int
    address: str
    database_url: str

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> Response:
        """Return the response to a request, whatever its status."""
        connection = http.client.HTTPConnection(self.address, timeout=timeout)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Response(response.status, dict(response.getheaders()), response.read())
        finally:
            connection.close()

    def call(self, method: str, path: str, body: bytes | Json | None = None) -> Json:
        """Return the answer to a request, which must succeed. A path without a leading slash is under /v1/datasets/."""
        encoded = json.dumps(body).encode() if isinstance(body, dict) else body
        response = self.request(method, full_path(path), encoded)
        if response.status not in (200, 204):
            raise RuntimeError(f"{method} {path}: {response.status} {response.body.decode()}")

        answer: Json = json.loads(response.body or "{}")
        return answer

    def first_answer(self, dataset: str, route: str, body: bytes, question: str) -> Json:
        """Upload a file, wait for its build, and return a list that needs the results. That must have rows."""
        self.call("POST", f"{dataset}/{route}?{WAIT}", body)

        answer = self.call("GET", f"{dataset}/{question}")
        if not answer["results"]:
            raise RuntimeError(f"{dataset}/{question} is empty")
        return answer

    def jobs(self) -> list[Json]:
        """Return the newest jobs first."""
        jobs: list[Json] = self.call("GET", "/v1/jobs?limit=100")["results"]
        return jobs

    def datasets(self) -> list[Json]:
        found: list[Json] = []
        while page := self.call("GET", f"/v1/datasets?offset={len(found)}")["results"]:
            found += page
        return found

    def await_builds(self, seconds: float = 600) -> None:
        """Wait until every dataset's results include all of its data. A trained model is not waited for."""
        deadline = time.monotonic() + seconds
        while stale := [each["name"] for each in self.datasets() for kind in KINDS if each[kind] and not each[kind]["fresh"]]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the results of these datasets have not caught up: {stale}")
            time.sleep(0.2)

    def psql(self, *commands: str) -> str:
        """Run commands on the server's database."""
        arguments = ["psql", self.database_url, "-qAtX", "-v", "ON_ERROR_STOP=1", *(f"--command={c}" for c in commands)]
        return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout

    def settle(self) -> None:
        """Do now what Postgres might otherwise do during the next timing."""
        self.psql("VACUUM", "CHECKPOINT")

    def postgres_mb(self) -> float:
        """Return the memory of Postgres's processes, with what they share counted once. Linux only."""
        pids = self.psql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()").split()
        return sum(_proc_mb(f"/proc/{pid}/smaps_rollup", "Pss") for pid in pids)

    def postmaster(self) -> int:
        """Return the process that all of Postgres's others descend from. Linux only."""
        checkpointer = self.psql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
        return int(_stat_fields(int(checkpointer))[1])

    def memory_mb(self, field: str = "VmHWM") -> float:
        """Return the peak resident memory, or with VmRSS the current, Postgres apart. Linux only."""
        return _proc_mb(f"/proc/{self.pid}/status", field)

    def metric(self, name: str) -> float:
        """Return the value of a metric that has no labels."""
        return float(self.request("GET", "/metrics").body.decode().split(f"\n{name} ")[1].split()[0])

    def reserved_mb(self) -> float:
        """Return what is reserved of the server's memory budget."""
        return self.metric("covisit_memory_reserved_bytes") / 1e6

    def cpu_seconds(self) -> float:
        """Return the CPU time that the server has used, Postgres apart. Linux only."""
        return cpu_seconds(self.pid)


def _proc_mb(file: str, field: str) -> float:
    """Return, in MB, a field that a file under /proc gives in KiB."""
    after_name = Path(file).read_text().split(field + ":")[1]
    return int(after_name.split()[0]) * 1024 / 1e6


def _stat_fields(pid: int) -> list[str]:
    """Return the fields of /proc/PID/stat that follow the program's name, which is in parentheses and may hold spaces."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(pid: int) -> float:
    """Return the user and system time that a process has used. Linux only."""
    fields = _stat_fields(pid)
    user_ticks, system_ticks = int(fields[11]), int(fields[12])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


def process_tree_seconds(root: int) -> float:
    """Return the CPU time of a process and all that it has started, those that have ended included. Linux only."""
    try:
        fields = _stat_fields(root)
        children = [int(pid) for file in Path(f"/proc/{root}/task").glob("*/children") for pid in file.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0  # It has just ended, and counts for its parent.

    own_and_ended = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own_and_ended + sum(map(process_tree_seconds, children))


@contextmanager
def serve(
    binary: Path = BINARY, *, data_dir: Path | None = None, flags: Sequence[str] = (), data_limit: int | None = None
) -> Iterator[Server]:
    """Run `covisit serve` with its embedded Postgres: in data_dir, or else in a folder that is removed afterwards.

    data_limit is the most bytes that its data may take, from which it finds its memory budget. Linux only.
    """
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = data_dir or Path(scratch, "data")
        wrapper = ["prlimit", f"--data={data_limit}"] if data_limit else []
        command = [*wrapper, str(binary.resolve()), "serve", "--listen=127.0.0.1:0", f"--data-dir={data_dir}", *flags]
        with launch(command, _environment(), ready="serving") as (pid, urls):
            yield Server(pid, urls["serving"].removeprefix("http://"), urls["embedded Postgres is up"])


@contextmanager
def join(first: Server) -> Iterator[Server]:
    """Run a second server on the first one's database."""
    command = [str(BINARY), "serve", "--listen=127.0.0.1:0", f"--database-url={first.database_url}"]
    with launch(command, _environment(), ready="serving") as (pid, urls):
        yield Server(pid, urls["serving"].removeprefix("http://"), first.database_url)


@contextmanager
def launch(command: Sequence[str], environment: Mapping[str, str], ready: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Run one of covisit's programs, and wait until it logs the message `ready`.

    Yield its process ID, and the URL that came with each message that it has logged so far.
    """
    environment = {**environment, "COVISIT_LOG_FORMAT": "json"}
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log, env=environment) as process:
        try:
            while f'"{ready}"' not in (written := Path(log.name).read_text()):
                if process.poll() is not None:
                    raise RuntimeError(Path(log.name).read_text())
                time.sleep(0.05)

            whole_lines = written.split("\n")[:-1]
            yield process.pid, {entry["msg"]: entry.get("url", "") for entry in map(json.loads, whole_lines)}
        finally:
            process.terminate()


def _environment() -> dict[str, str]:
    """Keep a benchmark away from any real database that the shell names."""
    return {name: value for name, value in os.environ.items() if name != "DATABASE_URL" and not name.startswith("COVISIT_")}


@contextmanager
def saved(body: bytes) -> Iterator[str]:
    """Yield the name of a temporary file that holds the body."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        yield file.name


def in_process(*arguments: str) -> list[float]:
    """Return the figures that bench/inprocess prints."""
    printed = subprocess.run([BINARY.with_name("inprocess"), *arguments], check=True, stdout=subprocess.PIPE).stdout
    return [float(figure) for figure in printed.split()]


def timed(work: Callable[[], object]) -> float:
    """Return the seconds that work takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spread(values: Sequence[float]) -> str:
    """Describe runs by their median and range."""
    median, least, most = (f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in (statistics.median(values), min(values), max(values)))
    return f"{median} ({least} to {most})" if len(values) > 1 else median
