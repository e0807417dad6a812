"""The package's exceptions. Each keeps its constructor's arguments in `args`, so that it can cross between processes."""

from covisit import types

SHOWN_ROWS = 5


class Error(Exception):
    """The base of every error that comes from the server or the network."""


class NetworkError(Error):
    """No whole answer came."""


class APIError(Error):
    """The server refused a request. Match on `code`, which is empty if the answer was not covisit's."""

    def __init__(self, problem: types.Problem, retry_after: float | None = None) -> None:
        super().__init__(problem, retry_after)
        self.status = problem["status"]
        self.code = problem["code"]
        self.detail = problem["detail"]
        self.request_id = problem["request_id"]
        self.errors = problem.get("errors", [])
        """The first 100 bad rows of an upload."""
        self.retry_after = retry_after
        """The seconds that the server asked to wait, if it did."""

    def __str__(self) -> str:
        label = f"{self.status} {self.code}".strip()
        return f"{label}: {self.detail}{describe_rows(self.errors)}"


class InvalidRequestError(APIError):
    """400, 413 or 422: a bad parameter, a request past a limit, or unusable content."""


class AccessError(APIError):
    """401 or 403: the key is missing, unknown or not allowed to do this."""


class NotFoundError(APIError):
    """404: there is no such dataset or record."""


class ConflictError(APIError):
    """409: the request does not fit what is stored."""


class UnavailableError(APIError):
    """429, 502, 503 or 504: the same request may succeed later."""


class JobError(Error):
    """A job has failed or was cancelled."""

    def __init__(self, job: types.Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        name = f"Job {self.job['id']} ({self.job['type']})"
        if self.job["state"] == "cancelled":
            return f"{name} was cancelled."
        return f"{name} failed: {self.job['error']}"


class JobTimeoutError(Error):
    """A job has not ended within the time that the caller allowed. It goes on."""

    def __init__(self, job: types.Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"Job {self.job['id']} ({self.job['type']}) is still {self.job['state']}. {self.job['error'] or ''}".strip()


ERROR_OF_STATUS: dict[int, type[APIError]] = {
    400: InvalidRequestError,
    401: AccessError,
    403: AccessError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidRequestError,
    422: InvalidRequestError,
    429: UnavailableError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
}


def describe_rows(errors: types.RowErrors) -> str:
    """Lists the first few bad rows, each after a line break."""
    lines = [f"\n  line {error['line']}: {error['message']}" for error in errors[:SHOWN_ROWS]]
    if len(errors) > SHOWN_ROWS:
        lines.append(f"\n  `errors` has {len(errors) - SHOWN_ROWS} more.")
    return "".join(lines)
