"""Writes a DataFrame as JSON Lines, which unlike CSV says what is text.

pandas' own to_json will not do. It rounds floats, writes the ID 7 of a column with gaps as 7.0, and drops the index.
"""

import json
import math
import numbers
from collections.abc import Mapping, Set
from datetime import date
from decimal import Decimal
from typing import IO, Any

import numpy as np
import pandas as pd

from covisit._requests import EXACT_FLOAT_LIMIT
from covisit._warnings import DataWarning, warn

# Only so many rows are held as text at a time.
CHUNK_ROWS = 20_000


def write_json_lines(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """Writes a line for each row. The named levels of the index are columns too."""
    columns = _named_columns(frame)
    for name, column in columns.items():
        _warn_of_lost_digits(name, column)

    keys = [json.dumps(name).replace("%", "%%") for name in columns]
    line = "{" + ",".join(key + ":%s" for key in keys) + "}\n"

    for start in range(0, len(frame), CHUNK_ROWS):
        cells = [_encode_column(column.iloc[start : start + CHUNK_ROWS]) for column in columns.values()]
        file.write("".join(line % row for row in zip(*cells, strict=True)).encode())


def _named_columns(frame: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
    if isinstance(frame.columns, pd.MultiIndex):
        raise ValueError("The DataFrame's columns have several levels. Give each column one name.")

    columns: dict[str, pd.Series[Any]] = {}
    for label, column in frame.items():
        if str(label) in columns:
            raise ValueError(f"The DataFrame has two columns named {label!r}. Drop or rename one.")
        columns[str(label)] = column

    for level, label in enumerate(frame.index.names):
        if label is not None and str(label) not in columns:
            columns[str(label)] = pd.Series(frame.index.get_level_values(level))

    if columns and all(name.isdigit() for name in columns):
        raise ValueError('The DataFrame\'s columns have no names. Set them, as in frame.columns = ["user", "item", "rating"].')

    return columns


def _warn_of_lost_digits(name: str, column: "pd.Series[Any]") -> None:
    """Long IDs that pandas has read as floats are rounded, so that different users or items would become one."""
    if column.dtype.kind != "f":
        return

    values = column.dropna().to_numpy()
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return

    exact_limit = 2.0 ** (np.finfo(values.dtype).nmant + 1)
    if np.abs(values).max() >= exact_limit and (values == np.floor(values)).all():
        warn(
            f"The column {name!r} has whole numbers that are too long for its type, {column.dtype}. "
            "If they are IDs, they have lost digits: read them again as text, with dtype=str.",
            DataWarning,
        )


def _encode_column(column: "pd.Series[Any]") -> list[str]:
    is_number_or_time = column.dtype.kind in "biufM"
    if not is_number_or_time:
        return [_encode(cell) for cell in column.tolist()]

    # Each distinct value is encoded once. A missing one has the code -1, and so gets the last text.
    codes, distinct = pd.factorize(column)
    texts = np.array([*_encode_distinct(distinct), "null"], dtype=object)
    cells: list[str] = texts[codes].tolist()
    return cells


def _encode_distinct(values: "pd.Index[Any]") -> list[str]:
    if isinstance(values, pd.DatetimeIndex):
        # A time without a zone is sent without one, so that the upload's timezone= applies to it.
        zone = "" if values.tz is None else "Z"
        times = values if values.tz is None else values.tz_convert(None)
        return [f'"{time}{zone}"' for time in np.datetime_as_string(times.to_numpy(), unit="us").tolist()]

    if values.dtype.kind == "f":  # As Python's float, the float32 4.1 would be 4.099999904632568.
        return [_encode_float(value) for value in values.to_numpy()]

    return [_encode(value) for value in values.tolist()]


def _encode(cell: object) -> str:
    match cell:
        case str():
            return json.dumps(cell)
        case bool() | np.bool_():
            return "true" if cell else "false"
        case float() | np.floating():
            return _encode_float(cell)
        case np.datetime64():
            return _encode(pd.Timestamp(cell))
        case np.timedelta64():  # NumPy counts it among the integers.
            return _encode(pd.Timedelta(cell))
        case int() | numbers.Integral():
            return str(int(cell))
        case _ if cell is None or cell is pd.NA or cell is pd.NaT:
            return "null"
        case Decimal():
            return format(cell, "f") if cell.is_finite() else _encode_float(float(cell))
        case date():
            return json.dumps(cell.isoformat())
        case bytes():
            return json.dumps(cell.decode(errors="surrogateescape"))  # The server reports what is not UTF-8.
        case Mapping():
            return "{" + ",".join(f"{json.dumps(str(key))}:{_encode(value)}" for key, value in cell.items()) + "}"
        case Set():  # Sorted, so that the same frame always gives the same bytes.
            return "[" + ",".join(sorted(_encode(member) for member in cell)) + "]"
        case list() | tuple() | np.ndarray() | pd.api.extensions.ExtensionArray():
            return "[" + ",".join(_encode(member) for member in cell) + "]"
        case _:
            return json.dumps(str(cell))


def _encode_float(value: float | np.floating[Any]) -> str:
    if math.isnan(value):
        return "null"
    if math.isinf(value):  # JSON has no such number. The server judges the text as it would in a file.
        return json.dumps(str(value))

    # pandas turns a column of integers into floats as soon as one is missing, and the ID 7.0 is not the ID 7.
    if value.is_integer() and abs(float(value)) < EXACT_FLOAT_LIMIT:
        return str(int(value))
    return str(value)
