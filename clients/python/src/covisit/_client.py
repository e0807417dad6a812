"""The way into the package."""

import os
from typing import Self

from covisit import types
from covisit._api import API
from covisit._dataset import Dataset
from covisit._jobs import Waiter
from covisit._progress import Progress
from covisit._session import Session

DEFAULT_URL = "http://localhost:8080"


class Client:
    """A covisit server. Threads may share a client; each process needs its own."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 5,
        progress: bool | None = None,
    ) -> None:
        """Nothing is sent yet.

        url: The server, with any path that a proxy puts it under. The default is COVISIT_URL, or http://localhost:8080.
        key: A key or a token. The default is COVISIT_KEY.
        timeout: The seconds for which the server may be silent. Uploads and exports get an hour more.
        retries: How many times a failed request is sent again, where that is safe.
        progress: Whether long work shows a bar. By default it does on a terminal and in a notebook.
        """
        if url is None:
            url = os.environ.get("COVISIT_URL") or DEFAULT_URL
        if key is None:
            key = os.environ.get("COVISIT_KEY", "")

        bars = Progress(progress)
        self._session = Session(url, key, timeout=timeout, retries=retries, progress=bars)

        self.api = API(self._session)
        """Every operation of the HTTP API, with plain dicts for answers."""

        self._waiter = Waiter(self.api, bars)

    def dataset(self, name: str) -> Dataset:
        """Returns the dataset of that name, which its first upload creates."""
        return Dataset(name, self._session, self._waiter)

    def wait(self, job: types.Job | str, *, timeout: float | None = None) -> types.Job:
        """Waits until a job, or the job with an ID, is done.

        Raises JobError if it fails or is cancelled, and JobTimeoutError after `timeout` seconds.
        """
        job_id = job["id"] if isinstance(job, dict) else job
        return self._waiter.wait(self.api.get_job(job_id), timeout)

    def close(self) -> None:
        """Closes the connections that are kept open between requests."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<covisit.Client {self._session.url}>"
