"""Makes DataFrames of the API's lists. Columns and dtypes come from the generated types, so an empty list has them too."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, NotRequired, TypeAlias, Union, get_args, get_origin, get_type_hints, is_typeddict

import pandas as pd

from covisit import types

Row: TypeAlias = Mapping[str, Any]
Dtype: TypeAlias = Literal["str", "float64", "int64", "Int64", "bool", "boolean", "datetime64[us, UTC]", "object"]
PropertyTypes: TypeAlias = Mapping[str, types.PropertyType]
Subject: TypeAlias = Literal["item", "text", "restaurant"]

# Whose properties the rows of a list have, where that is not an item.
SUBJECTS: dict[type, Subject] = {
    types.Texts: "text",
    types.Concordance: "text",
    types.TopRestaurants: "restaurant",
    types.FoundRestaurants: "restaurant",
}

TIME: Dtype = "datetime64[us, UTC]"

PROPERTY_DTYPES: dict[types.PropertyType, Dtype] = {
    "number": "float64",
    "text": "str",
    "boolean": "boolean",
    "time": TIME,
    "list": "object",
}


def make_frame(rows: Sequence[Row], row_type: type, without: Collection[str] = ()) -> pd.DataFrame:
    """Returns a column for each field of the rows' type. A nested object gives one for each of its own, as in lift_ctr_low."""
    columns = {}
    for path, dtype in _fields(row_type).items():
        if path[0] not in without and path[0] != "properties":
            columns["_".join(path)] = make_column([_value_at(row, path) for row in rows], dtype)

    return pd.DataFrame(columns)


def add_properties(
    frame: pd.DataFrame, rows: Sequence[Row], asked: Sequence[str], subject: Subject, property_types: Callable[[], PropertyTypes]
) -> None:
    """Adds a column for each property that was asked for, or that a row has. The types are fetched only if there is one."""
    properties = [row.get("properties") or {} for row in rows]
    found = sorted({name for each in properties for name in each})
    if not asked and not found:
        return

    known = property_types()
    names = [name for field in asked for name in (sorted(known) if field == "*" else [field])]

    for name in dict.fromkeys([*names, *found]):
        # A property may be named like one of the list's own columns, such as score or type.
        label = f"{subject}.{name}" if name in frame.columns else name
        dtype = PROPERTY_DTYPES.get(known[name]) if name in known else None
        frame[label] = make_column([each.get(name) for each in properties], dtype)


def set_attrs(frame: pd.DataFrame, answer: Row, answer_type: type, rows_key: str) -> None:
    """Keeps all of an answer but its rows in the frame's attrs. A field that it lacks is None, and `notes` is always a list."""
    absent = dict.fromkeys(answer_type.__annotations__)
    frame.attrs = {name: value for name, value in {**absent, **answer}.items() if name != rows_key}
    frame.attrs["notes"] = answer.get("notes") or []


def make_column(values: list[Any], dtype: Dtype | None) -> "pd.Series[Any]":
    """Returns JSON's values as a column. Without a dtype, pandas chooses one; it never takes text for anything else."""
    if dtype == TIME:
        values = [None if value is None else datetime.fromisoformat(value) for value in values]
    return pd.Series(values, dtype=dtype)


@functools.cache
def row_type_of(answer_type: type, rows_key: str) -> type:
    """Returns the type of the rows that an answer has under a key."""
    row_type: type = get_args(get_type_hints(answer_type)[rows_key])[0]
    return row_type


@functools.cache
def _fields(row_type: type, may_be_absent: bool = False) -> dict[tuple[str, ...], Dtype]:
    """Returns the dtype of each field of a TypedDict, by the path of keys that leads to it."""
    fields: dict[tuple[str, ...], Dtype] = {}

    for name, annotation in get_type_hints(row_type, include_extras=True).items():
        kind, optional = _unwrap(annotation)
        optional = optional or may_be_absent

        if is_typeddict(kind):
            fields |= {(name, *path): dtype for path, dtype in _fields(kind, optional).items()}
        else:
            fields[name,] = _dtype(kind, optional)

    return fields


def _unwrap(annotation: object) -> tuple[Any, bool]:
    """Returns a field's type without NotRequired and None, and whether it had either."""
    optional = get_origin(annotation) is NotRequired
    if optional:
        annotation = get_args(annotation)[0]

    if get_origin(annotation) in (Union, UnionType):
        alternatives = [each for each in get_args(annotation) if each is not NoneType]
        return (alternatives[0] if len(alternatives) == 1 else object), True

    return annotation, optional


def _dtype(kind: object, optional: bool) -> Dtype:
    if kind == types.Time:
        return TIME
    if kind is str or get_origin(kind) is Literal:
        return "str"
    if kind is float:
        return "float64"
    if kind is int:
        return "Int64" if optional else "int64"
    if kind is bool:
        return "boolean" if optional else "bool"
    return "object"


def _value_at(row: Row, path: tuple[str, ...]) -> object:
    for key in path[:-1]:
        row = row.get(key) or {}
    return row.get(path[-1])
