"""How a newer binary's answer differs from an older one's, for against_release.py.

An object may gain fields, and a table may gain columns after its last. Anything else that differs is a difference.
"""

import csv
import io
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import duckdb

from harness import Response, saved

# A text's cell holds a whole book.
csv.field_size_limit(1 << 30)

# A body's length varies with its added fields, and decides whether it is sent in chunks.
VARYING_HEADERS = {"Date", "Content-Length", "Transfer-Encoding"}


@dataclass(frozen=True)
class Number:
    """A number of JSON as it is written, so that neither 1.0 nor true is equal to 1."""

    text: str


@dataclass
class Table:
    """A file's rows, the first of which names the columns."""

    rows: Sequence[Sequence[object]]


Value: TypeAlias = Mapping[str, "Value"] | list["Value"] | Table | Number | str | bytes | bool | None


def decode(response: Response) -> Value:
    """Return a body's structure. One of any other type, such as Hadoop's lines, stays bytes."""
    media_type = response.headers.get("Content-Type", "")
    if not response.body:
        return response.body
    if "jsonl" in media_type:
        return [decode_json(line) for line in response.body.splitlines()]
    if "json" in media_type:
        return decode_json(response.body)
    if "csv" in media_type:
        return Table(list(csv.reader(io.StringIO(response.body.decode(), newline=""))))
    if "parquet" in media_type:
        return decode_parquet(response.body)
    return response.body


def decode_json(text: bytes) -> Value:
    value: Value = json.loads(text, parse_int=Number, parse_float=Number)
    return value


def decode_parquet(body: bytes) -> Table:
    """Name each column with its type, and give its cells as text."""
    with saved(body) as file, duckdb.connect() as db:
        columns = db.execute("SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet(?))", [file]).fetchall()
        rows = db.execute("SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?)", [file]).fetchall()
    return Table([columns, *rows])


def difference(old: Value, new: Value, varying: Collection[str], where: str = "") -> str | None:
    """Describe the first place where new does not keep what old has. The varying fields need only be there."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name, value in old.items():
            if name not in new:
                return f"{where}.{name} is missing"
            if name not in varying and (found := difference(value, new[name], varying, f"{where}.{name}")):
                return found
        return None

    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return f"{where} has {len(new)} elements, and had {len(old)}"
        found_by_element = (difference(a, b, varying, f"{where}[{i}]") for i, (a, b) in enumerate(zip(old, new, strict=True)))
        return next(filter(None, found_by_element), None)

    if isinstance(old, Table) and isinstance(new, Table):
        return table_difference(old, new, where)

    return None if old == new else f"{where} is {new!r:.300}, and was {old!r:.300}"


def table_difference(old: Table, new: Table, where: str) -> str | None:
    if len(old.rows) != len(new.rows):
        return f"{where} has {len(new.rows)} rows, and had {len(old.rows)}"

    for number, (old_row, new_row) in enumerate(zip(old.rows, new.rows, strict=True)):
        if new_row[: len(old_row)] != old_row or len(new_row) != len(new.rows[0]):
            return f"{where}, row {number}, is {new_row!r:.300}, and was {old_row!r:.300}"
    return None


def response_difference(old: Response, new: Response, varying: Collection[str]) -> str | None:
    """Describe the first difference in the status, the headers or the body."""
    if old.status != new.status:
        return f"the status is {new.status}, and was {old.status}"

    old_headers, new_headers = ({k: v for k, v in each.headers.items() if k not in VARYING_HEADERS} for each in (old, new))
    if old_headers != new_headers:
        return f"the headers are {new_headers}, and were {old_headers}"

    return None if old.body == new.body else difference(decode(old), decode(new), varying, "the body")
