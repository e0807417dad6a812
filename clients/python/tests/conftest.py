"""Runs one real server, on its embedded Postgres, for all the tests."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import ADMIN_KEY, CHECKOUT, PATIENCE
from relay import Relay

import covisit


@pytest.fixture(scope="session", autouse=True)
def _no_real_server() -> Iterator[None]:
    """Removes the variables that could point a test at somebody's server or database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("COVISIT_") or name == "DATABASE_URL":
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def url(tmp_path_factory: pytest.TempPathFactory, _no_real_server: None) -> Iterator[str]:
    folder = tmp_path_factory.mktemp("server")
    binary, log = folder / "covisit", folder / "log"

    # These are the flags of the Go tests' build, so that only the linking is left to do.
    subprocess.run(["go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, "./cmd/covisit"], cwd=CHECKOUT, check=True)

    # Under root, pytest's own folders are closed to the account that Postgres runs as.
    data = tempfile.mkdtemp(prefix="covisit-python-")
    command = [str(binary), "serve", "--listen=127.0.0.1:0", "--log-format=json", "--memory=512MiB", f"--data-dir={data}"]
    with log.open("wb") as stderr:
        server = subprocess.Popen(command, stderr=stderr, env=os.environ | {"COVISIT_ADMIN_KEY": ADMIN_KEY})

    try:
        yield _await_url(server, log)
    finally:
        server.terminate()
        server.wait(PATIENCE)
        shutil.rmtree(data)


def _await_url(server: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for line in log.read_text().splitlines(keepends=True):
            if '"msg":"serving"' in line and line.endswith("\n"):
                return str(json.loads(line)["url"])
        time.sleep(0.02)

    pytest.fail(f"The server did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def client(url: str) -> Iterator[covisit.Client]:
    with covisit.Client(url, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def shop(client: covisit.Client) -> covisit.Dataset:
    """A dataset that does not exist yet."""
    return client.dataset(f"shop-{uuid.uuid4().hex}")


@pytest.fixture
def relay(url: str) -> Iterator[Relay]:
    with Relay(url) as relay:
        yield relay


@pytest.fixture
def relayed(relay: Relay, pauses: list[float]) -> Iterator[covisit.Client]:
    """A client that goes through the relay."""
    with covisit.Client(relay.url, ADMIN_KEY, retries=3) as client:
        yield client


@pytest.fixture
def pauses(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    """Collects the pauses before retries, which then take no time."""
    collected: list[float] = []
    monkeypatch.setattr("covisit._session.time", SimpleNamespace(sleep=collected.append))
    return collected
