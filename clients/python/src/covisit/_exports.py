"""Reads an exported table into a DataFrame. It comes as JSON Lines, in which an ID such as 007 or NA is plainly text."""

import csv
import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from covisit._frames import PROPERTY_DTYPES, TIME, Dtype, PropertyTypes, Subject, make_column

# Only so many rows are held as Python's objects at a time.
CHUNK_ROWS = 50_000

TEXTS = "user item id type session order list_id into title name text word neighbor related source left match right reason"
DISH_TEXTS = "dish_id dish_name restaurant_id restaurant_name"
NUMBERS = "rating score value price relative_frequency pmi log_dice t_score llr log_ratio relatedness confidence lift"
COUNTS = "rank count dishes sales together offset texts reference_count"

# openapi.yaml does not describe the tables' columns. Those that are not named here get the dtype that pandas chooses.
DTYPES: dict[str, Dtype] = {
    **dict.fromkeys(f"{TEXTS} {DISH_TEXTS}".split(), "str"),
    **dict.fromkeys(NUMBERS.split(), "float64"),
    **dict.fromkeys(COUNTS.split(), "int64"),
    "time": TIME,
    "hidden": "bool",
    "categories": "object",
    "words": "object",
}

# The tables that end with properties: whose those are, and the columns before them.
SUBJECTS: dict[str, Subject] = {
    "items": "item",
    "texts": "text",
    "concordance": "text",
    "shops": "restaurant",
    "top-restaurants": "restaurant",
}
OWN_COLUMNS = {
    "items": "item title categories hidden",
    "texts": "name text",
    "concordance": "text offset left match right",
    "shops": "restaurant_id restaurant_name",
    "top-restaurants": "rank restaurant_id name rating dishes sales",
}


def format_of(path: Path) -> Literal["csv", "jsonl", "parquet"]:
    """Returns the format that a file's name asks for."""
    for name in ("csv", "jsonl", "parquet"):
        if path.suffix.lower() == "." + name:
            return name

    raise ValueError(f"The name {path.name!r} does not end in .csv, .jsonl or .parquet. Change it, or give format=.")


def described_dtypes(table: str, properties: PropertyTypes, *, grouped: bool) -> dict[str, Dtype]:
    """Returns the dtypes of a table that ends with properties, which may be named like another table's column."""
    dtypes = {name: DTYPES[name] for name in OWN_COLUMNS[table].split()}
    taken = {*dtypes, "group"} if grouped else set(dtypes)

    for name, kind in properties.items():
        # The server puts this prefix before a property that is named like one of the table's own columns.
        label = f"properties.{name}" if name in taken else name
        dtypes[label] = PROPERTY_DTYPES.get(kind, "object")

    return dtypes


def read_json_lines(path: Path, dtypes: Mapping[str, Dtype]) -> pd.DataFrame:
    """Reads a table that has rows. Every line has every key."""
    chunks = []
    with path.open("rb") as file:
        for lines in iter(lambda: list(itertools.islice(file, CHUNK_ROWS)), []):
            rows = json.loads(b"[" + b",".join(lines) + b"]")
            chunks.append(pd.DataFrame({name: make_column([row[name] for row in rows], dtypes.get(name)) for name in rows[0]}))

    return pd.concat(chunks, ignore_index=True)


def read_csv_header(path: Path, dtypes: Mapping[str, Dtype]) -> pd.DataFrame:
    """Returns a table's columns without rows."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        names = next(csv.reader(file))

    return pd.DataFrame({name: make_column([], dtypes.get(name)) for name in names})
