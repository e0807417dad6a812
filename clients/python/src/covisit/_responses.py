"""Reads the server's answers, and turns its refusals into exceptions."""

from typing import IO, cast

import httpx

from covisit import types
from covisit._errors import ERROR_OF_STATUS, APIError
from covisit._progress import Progress
from covisit._retries import parse_retry_after


def read_value(response: httpx.Response) -> object:
    """Returns an answer's JSON, or None if it has no content."""
    response.read()
    if response.status_code == httpx.codes.NO_CONTENT:
        return None

    try:
        return response.json()
    except ValueError:
        raise _foreign_answer(response) from None


def read_text(response: httpx.Response) -> str:
    response.read()
    return response.text


def read_into(response: httpx.Response, file: IO[bytes], progress: Progress) -> None:
    """Replaces a file's content with an export."""
    if "Content-Disposition" not in response.headers:  # It may be a proxy's page for logging in.
        raise _foreign_answer(response)

    file.seek(0)
    file.truncate()

    with progress.bytes_bar("downloading", None) as bar:
        for chunk in response.iter_bytes():
            file.write(chunk)
            bar.update(len(chunk))


def refusal(response: httpx.Response) -> APIError:
    """Returns the error for an answer that is no success."""
    if not response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return _foreign_answer(response)

    problem = read_value(response)
    if not isinstance(problem, dict) or not problem.keys() >= types.Problem.__required_keys__:
        return _foreign_answer(response)

    return _error(response, cast(types.Problem, problem))


def _foreign_answer(response: httpx.Response) -> APIError:
    """Returns the error for an answer that is not covisit's. It leaves the content out, which might repeat the key."""
    detail = "The answer came from a proxy, or from some other server than covisit. Check the URL."
    if response.is_redirect:
        detail = "The answer was a redirect, which is not followed since that can turn a write into a GET. Give the final URL."

    problem = types.Problem(
        type="about:blank", title=response.reason_phrase, status=response.status_code, code="", detail=detail, request_id=""
    )
    return _error(response, problem)


def _error(response: httpx.Response, problem: types.Problem) -> APIError:
    error_type = ERROR_OF_STATUS.get(response.status_code, APIError)
    return error_type(problem, parse_retry_after(response.headers.get("Retry-After", "")))
