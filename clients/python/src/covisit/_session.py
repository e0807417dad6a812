"""Sends requests to one server under one key, and sends them again where that is safe."""

import logging
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, TypeVar

import httpx

from covisit import _responses
from covisit._errors import Error, NetworkError
from covisit._progress import Progress
from covisit._requests import IDEMPOTENCY_HEADER, Request, Route, build_request, to_json
from covisit._retries import may_have_had_effect, pause_before_retry
from covisit._uploads import Body, Data, open_body
from covisit._version import __version__

Answer = TypeVar("Answer")
Values: TypeAlias = Mapping[str, object]

logger = logging.getLogger("covisit")

CONNECT_SECONDS = 10.0

# The server says nothing while it stores an upload, sorts an export or waits for a job. Those get this much more time.
LONG_WORK_SECONDS = 3600.0


class Session:
    """The generated methods of `API` call `call`, `text`, `upload` or `download`, by what their route takes and gives."""

    def __init__(self, url: str, key: str, *, timeout: float, retries: int, progress: Progress) -> None:
        self.url = _checked_url(url)
        self._timeout = timeout
        self._retries = retries
        self._progress = progress

        # As with the command line, HTTP_PROXY does not apply to this machine.
        direct = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
        self._http = httpx.Client(headers={"User-Agent": f"covisit-python/{__version__}", **_authorization(key)}, mounts=direct)

    def close(self) -> None:
        self._http.close()

    def call(self, route: Route, path: Values, *, body: object = None, options: Values | None = None) -> object:
        """Returns an operation's JSON."""
        return self.exchange(route, path, _responses.read_value, body=body, options=options)

    def text(self, route: Route, path: Values, *, options: Values | None = None) -> str:
        return self.exchange(route, path, _responses.read_text, options=options)

    def exchange(
        self,
        route: Route,
        path: Values,
        read: Callable[[httpx.Response], Answer],
        *,
        body: object = None,
        options: Values | None = None,
    ) -> Answer:
        """Sends a request with any JSON body, and returns what `read` makes of a successful answer."""
        options = options or {}
        request = build_request(route, path, options)
        server_waits = bool(options.get("wait")) and options.get("timeout") != 0

        content = None
        if body is not None:
            content = to_json(body).encode()
            request = replace(request, headers=request.headers | {"Content-Type": "application/json"})

        return self._with_retries(request, lambda: self._send(request, content, read, takes_long=server_waits))

    def upload(self, route: Route, path: Values, *, data: Data, options: Values | None = None) -> object:
        """Sends a file. Every attempt has the same bytes and the same idempotency key."""
        request = build_request(route, path, options or {})

        with open_body(data) as body:
            headers = request.headers | {"Content-Type": body.media_type, "Content-Length": str(body.size)}
            request = replace(request, headers=headers)

            try:
                return self._with_retries(request, lambda: self._send_file(request, body))
            except KeyboardInterrupt as interrupt:
                _note_unknown_outcome(interrupt, request)
                raise

    def download(self, route: Route, path: Values, *, to: str | os.PathLike[str], options: Values | None = None) -> None:
        """Saves an answer as a file, which appears only once it is whole."""
        request = build_request(route, path, options or {})

        target = Path(to).expanduser().resolve()
        if target.exists() and not target.is_file():
            raise ValueError(f"{to} is not a regular file. Give the name of a file to write.")

        partial = target.with_name(f".covisit-{uuid.uuid4().hex}.part")
        try:
            with partial.open("xb") as file:

                def read(response: httpx.Response) -> None:
                    _responses.read_into(response, file, self._progress)

                self._with_retries(request, lambda: self._send(request, None, read, takes_long=True))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def _with_retries(self, request: Request, attempt: Callable[[], Answer]) -> Answer:
        failures = 0
        outcome_unknown = False

        while True:
            try:
                return attempt()
            except Error as error:
                failures += 1
                outcome_unknown = outcome_unknown or may_have_had_effect(error)

                pause = pause_before_retry(error, failures, repeatable=request.repeatable)
                if pause is None or failures > self._retries:
                    if outcome_unknown:
                        _note_unknown_outcome(error, request)
                    raise

                logger.info("Trying again in %.1f s after: %s", pause, error)

            time.sleep(pause)

    def _send_file(self, request: Request, body: Body) -> object:
        with self._progress.bytes_bar("uploading", body.size) as bar:

            def chunks() -> Iterator[bytes]:
                for chunk in body.chunks():
                    yield chunk
                    bar.update(len(chunk))

            return self._send(request, chunks(), _responses.read_value, takes_long=True)

    def _send(
        self,
        request: Request,
        content: bytes | Iterator[bytes] | None,
        read: Callable[[httpx.Response], Answer],
        *,
        takes_long: bool,
    ) -> Answer:
        silence = self._timeout + (LONG_WORK_SECONDS if takes_long else 0)
        timeout = httpx.Timeout(self._timeout, read=silence, connect=min(self._timeout, CONNECT_SECONDS))
        url = self.url + request.target

        try:
            with self._http.stream(request.method, url, headers=request.headers, content=content, timeout=timeout) as response:
                if not response.is_success:
                    raise _responses.refusal(response)
                return read(response)
        except (httpx.InvalidURL, httpx.LocalProtocolError) as error:
            raise ValueError(f"The request cannot be sent: {error}") from error
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            remedy = "Start a server with `covisit serve`, or give its URL to Client or in COVISIT_URL."
            raise NetworkError(f"Cannot connect to {self.url} ({error}). {remedy}") from error
        except httpx.RequestError as error:
            raise NetworkError(f"No whole answer came from {self.url} ({type(error).__name__}: {error}).") from error


def _note_unknown_outcome(error: BaseException, request: Request) -> None:
    key = request.headers.get(IDEMPOTENCY_HEADER)
    if key is not None:
        error.add_note(f"The rows may have been stored. To store them only once, upload again with idempotency_key={key!r}.")
    elif not request.repeatable:
        error.add_note("The server may have carried the request out, so it was not sent again.")


def _checked_url(url: str) -> str:
    """Returns the server's URL without a final slash. No error repeats it, in case it is a key in the wrong place."""
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()

    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("The server's URL must be like http://localhost:8080.")
    if parsed.userinfo or parsed.query or parsed.fragment:
        raise ValueError("The server's URL may have a path, but no password or query. Give a key as key= or in COVISIT_KEY.")

    return str(parsed).rstrip("/")


def _authorization(key: str) -> dict[str, str]:
    key = key.strip()  # One that was read from a file often ends in a line break.
    if not key:
        return {}

    # httpx would refuse it too, but with the key in its message.
    if not re.fullmatch(r"[ -~]+", key):
        raise ValueError("The key has a character that no key has. Copy it again.")

    return {"Authorization": f"Bearer {key}"}
