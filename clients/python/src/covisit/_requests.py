"""Turns a method's arguments into a request's path, query, headers and JSON body."""

import json
import numbers
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from typing import Literal
from urllib.parse import quote, urlencode

import numpy as np
import pandas as pd

IDEMPOTENCY_HEADER = "Idempotency-Key"

# No proxy or URL library rewrites such a segment of a path.
PLAIN_SEGMENT = re.compile(r"[A-Za-z0-9_-]+")

# From here on a float cannot hold every whole number.
EXACT_FLOAT_LIMIT = 2**53


@dataclass(frozen=True)
class Route:
    """An operation of the API."""

    method: str
    path: str
    repeat: Literal["safe", "keyed", "unsafe"]
    """Whether a request may be sent twice: always, under an idempotency key, or never."""
    overridable: Sequence[str] = ()
    """The path's parameters that the query can carry instead."""


@dataclass(frozen=True)
class Request:
    """All of a request but its body."""

    method: str
    target: str
    """The path and the query, escaped."""
    headers: dict[str, str]
    repeatable: bool


def build_request(route: Route, path: Mapping[str, object], options: Mapping[str, object]) -> Request:
    given = {name.removesuffix("_"): value for name, value in options.items() if value is not None}

    headers = {}
    if route.repeat == "keyed":
        headers[IDEMPOTENCY_HEADER] = str(given.pop("idempotency_key", "") or uuid.uuid4())

    query = [(name, text) for name, value in given.items() for text in _parameter_texts(name, value)]

    segments = {}
    for name, value in path.items():
        text = as_id(value, name)
        if name in route.overridable and not PLAIN_SEGMENT.fullmatch(text):
            query.append((name, text))
            text = "-"
        if text in (".", ".."):
            raise ValueError(f"The {name} cannot be {text!r}.")
        segments[name] = quote(text, safe="")

    target = route.path.format_map(segments)
    if query:
        target += "?" + urlencode(query)

    # A list is only a read, unless it is to be recorded as impressions.
    repeatable = route.repeat != "unsafe" and not given.get("record")
    return Request(route.method, target, headers, repeatable)


def as_id(value: object, name: str) -> str:
    """Returns an ID as text. A whole number gives the digits that an upload of it would store."""
    if isinstance(value, str) and value:
        return str(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < EXACT_FLOAT_LIMIT:
        return str(int(value))

    raise ValueError(f"The {name} must be text that is not empty, or a whole number, but is {value!r}.")


def as_ids(values: object, name: str) -> list[str]:
    """Returns one ID or several as a list."""
    return [as_id(value, name) for value in one_or_many(values)]


def one_or_many(value: object) -> list[object]:
    """Returns a collection's members. Anything else, a text included, is one member."""
    if isinstance(value, pd.DataFrame):  # Its members would be the names of its columns.
        raise TypeError('Give one column of the DataFrame, as in frame["item"].')
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def to_json(body: object) -> str:
    return json.dumps(body, default=_to_plain, allow_nan=False, separators=(",", ":"))


def _to_plain(value: object) -> object:
    """Converts what the json module does not know."""
    if isinstance(value, date | np.datetime64):
        return _time_text(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return one_or_many(value)

    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def _parameter_texts(name: str, value: object) -> list[str]:
    """Returns a text for each time that a parameter appears in the query."""
    if isinstance(value, str):
        return [value]

    match name, value:
        case "context", _:
            return [to_json(value)]
        case "columns", Mapping() as columns:
            return [",".join(f"{field}:{column}" for field, column in columns.items())]
        case "max_per", Mapping() as caps:
            return [f"{field}:{most}" for field, most in caps.items()]
        case "fields" | "columns", _:
            names = [str(member) for member in one_or_many(value)]
            return [",".join(names)] if names else []
        case "exclude" | "item" | "user", _:
            return as_ids(value, name)
        case _:
            return [_scalar_text(member) for member in one_or_many(value)]


def _scalar_text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, date):
        return _time_text(value)
    return str(value)


def _time_text(value: date | np.datetime64) -> str:
    """Writes a time in RFC 3339. One without a zone is in UTC, as in an upload, and a date is its midnight."""
    time = pd.Timestamp(value)
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    return time.isoformat()
