"""A proxy on the loopback interface that serves covisit under a path, and can be told to misbehave."""

import functools
import hashlib
import http.client
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

PREFIX = "/under/a-path"


@dataclass
class Answer:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


# A fault gets a function that forwards the request. It returns what to answer, or None to hang up.
Fault = Callable[[Callable[[], Answer]], Answer | None]


def drop_answer(forward: Callable[[], Answer]) -> None:
    """Lets the server do the work, and hangs up."""
    forward()


def cut_answer(forward: Callable[[], Answer]) -> Answer:
    """Sends half of the answer."""
    answer = forward()
    answer.headers["Content-Length"] = str(len(answer.body))
    answer.body = answer.body[: len(answer.body) // 2]
    return answer


def answer_with(status: int, headers: dict[str, str] | None = None, body: bytes = b"") -> Fault:
    """Answers in the server's place."""
    return lambda _: Answer(status, headers or {}, body)


@dataclass
class Seen:
    """A request that the relay got."""

    target: str
    idempotency_key: str | None
    body_hash: str


class Relay:
    def __init__(self, upstream: str) -> None:
        self.upstream = upstream.removeprefix("http://")
        self.faults: list[Fault] = []
        """What becomes of the next requests. Those after them are forwarded."""
        self.seen: list[Seen] = []

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_port}{PREFIX}/"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.005}).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    """Serves one request, and closes the connection."""

    def __init__(self, relay: Relay, connection: socket.socket, address: tuple[str, int], server: ThreadingHTTPServer) -> None:
        self.relay = relay
        super().__init__(connection, address, server)

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.relay.seen.append(Seen(self.path, self.headers["Idempotency-Key"], hashlib.sha256(body).hexdigest()))

        answer = self.relay.faults.pop(0)(lambda: self.forward(body)) if self.relay.faults else self.forward(body)
        if answer is None:
            return

        self.send_response_only(answer.status)
        for name, value in ({"Content-Length": str(len(answer.body))} | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def forward(self, body: bytes) -> Answer:
        if not self.path.startswith(PREFIX + "/"):
            return Answer(404)

        connection = http.client.HTTPConnection(self.relay.upstream)
        try:
            headers = dict(self.headers.items()) | {"X-Forwarded-Prefix": PREFIX}
            connection.request(self.command, self.path.removeprefix(PREFIX), body, headers)
            response = connection.getresponse()
            kept = {name: value for name, value in response.headers.items() if name != "Transfer-Encoding"}
            return Answer(response.status, kept, response.read())
        finally:
            connection.close()
