"""Decides whether a failed request is sent again, and after how long."""

import random
import ssl
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from covisit._errors import APIError, Error, NetworkError, UnavailableError

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 15.0

# If the server asks for a longer wait, the caller gets the error and decides.
LONGEST_RETRY_AFTER = 120.0


def pause_before_retry(error: Error, failures: int, *, repeatable: bool) -> float | None:
    """Returns the seconds to wait once a request has failed so many times, or None if it must not be sent again."""
    if not _is_temporary(error):
        return None
    if may_have_had_effect(error) and not repeatable:
        return None

    asked = error.retry_after if isinstance(error, APIError) and error.retry_after else 0.0
    if asked > LONGEST_RETRY_AFTER:
        return None

    # The random part keeps clients that failed together from coming back together.
    backoff = min(FIRST_PAUSE * 2.0 ** min(failures - 1, 10), LONGEST_PAUSE)
    return max(asked, backoff) * random.uniform(1, 1.25)


def may_have_had_effect(error: Error) -> bool:
    """Is false if the request never left, or if the server refused it."""
    if isinstance(error, APIError):
        return error.status >= httpx.codes.INTERNAL_SERVER_ERROR
    return not isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout)


def parse_retry_after(header: str) -> float | None:
    """Reads a number of seconds, as covisit sends, or a date, as a proxy may."""
    if header.isdecimal():
        return float(header)

    try:
        time = parsedate_to_datetime(header)
    except ValueError:
        return None

    left = time.replace(tzinfo=time.tzinfo or UTC) - datetime.now(UTC)
    return max(left.total_seconds(), 0.0)


def _is_temporary(error: Error) -> bool:
    """Says whether the same request could succeed later."""
    if not isinstance(error, NetworkError):
        return isinstance(error, UnavailableError)

    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    return cause is None
