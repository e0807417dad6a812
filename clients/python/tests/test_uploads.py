"""What is stored of a DataFrame or a file."""

import gzip
import io
import os
import threading
import tracemalloc
import uuid
import zipfile
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from harness import RATINGS, cells

import covisit
from covisit import _exports, _json_lines

ODD_IDS = [
    "007",
    "7.0",
    "NA",
    "null",
    "NaN",
    "true",
    " a ",
    "a/b",
    ".",
    "..",
    "50%",
    "%2F",
    "a+b?c#d&e",
    "茶 🍵",
    '"\\\n',
    "=1+1",
]


def test_ids_stay_text_through_uploads_paths_lists_and_exports(shop: covisit.Dataset) -> None:
    shop.upload_ratings(pd.DataFrame({"user": ODD_IDS, "item": ODD_IDS}))

    assert cells(shop.export("ratings"), "user", "item") == [[each, each] for each in sorted(ODD_IDS, key=str.encode)]
    for each in ODD_IDS:
        assert shop.ratings(each)["item"].tolist() == [each]
    assert shop.popular(limit=100, exclude=ODD_IDS[1:])["item"].tolist() == ["007"]


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "Int64", "category", "object"])
def test_whole_numbers_with_gaps_are_ids_without_decimals(shop: covisit.Dataset, dtype: str) -> None:
    users = pd.Series([7.0, None, 17850.0]).astype(pd.api.types.pandas_dtype(dtype))

    shop.upload_events(pd.DataFrame({"user": users, "item": [1, 2, 3], "order": "o1"}), wait=False)

    assert sorted(cells(shop.export("events"), "item", "user")) == [["1", "7"], ["2", "order:o1"], ["3", "17850"]]
    assert shop.events(users[2])["item"].tolist() == ["3"]


def test_long_integers_keep_their_digits_and_long_floats_are_pointed_out(shop: covisit.Dataset) -> None:
    frame = pd.DataFrame({"user": pd.array([2**63 - 1, 2**53 + 1], dtype="Int64"), "item": "tea"})

    shop.upload_ratings(frame, wait=False)
    assert shop.export("ratings")["user"].tolist() == ["9007199254740993", "9223372036854775807"]

    with pytest.warns(covisit.DataWarning, match="'user' has whole numbers that are too long"):
        shop.upload_ratings(frame.astype({"user": "float64"}), dry_run=True)


def test_a_column_of_mixed_objects(shop: covisit.Dataset) -> None:
    code = uuid.UUID(int=1)
    items = [71053, "85123A", np.int64(5), 6.0, 6.5, Decimal("8"), b"raw", code]

    shop.upload_ratings(pd.DataFrame({"user": "ann", "item": items}), wait=False)

    assert set(shop.export("ratings")["item"]) == {"71053", "85123A", "5", "6", "6.5", "8", "raw", str(code)}


def test_numbers_are_not_rounded(shop: covisit.Dataset) -> None:
    exact = [0.1 + 0.2, 1.2345678901234567e-12, -4.0]
    frame = pd.DataFrame({"item": ["a", "b", "c"], "exact": exact, "short": np.array([4.1, 0.5, 3], dtype="float32")})

    shop.upload_items(frame)

    assert cells(shop.export("items"), "exact", "short") == [[exact[0], 4.1], [exact[1], 0.5], [-4, 3]]


NOON = datetime(2024, 3, 1, 12, 0, 0, 123456)
PLUS_TWO = timezone(timedelta(hours=2))


@pytest.mark.parametrize(
    ("times", "zone", "stored"),
    [
        pytest.param(pd.Series([NOON, None]), None, NOON, id="naive"),
        pytest.param(pd.Series([NOON, None]), "Asia/Shanghai", NOON.replace(hour=4), id="naive with timezone="),
        pytest.param(pd.Series([NOON, None]).dt.tz_localize("Europe/Berlin"), "Asia/Shanghai", NOON.replace(hour=11), id="aware"),
        pytest.param(pd.Series([NOON.replace(tzinfo=PLUS_TWO), pd.NaT], dtype=object), None, NOON.replace(hour=10), id="objects"),
        pytest.param(pd.Series([NOON, None]).dt.as_unit("s"), None, NOON.replace(microsecond=0), id="seconds"),
        pytest.param(pd.Series([date(2024, 3, 1), None]), None, datetime(2024, 3, 1), id="dates"),
    ],
)
def test_times(shop: covisit.Dataset, times: "pd.Series[Any]", zone: str | None, stored: datetime) -> None:
    shop.upload_ratings(pd.DataFrame({"user": "ann", "item": ["a", "b"], "time": times}), timezone=zone, wait=False)

    assert cells(shop.export("ratings"), "time") == [[stored.replace(tzinfo=UTC)], [None]]


def test_a_catalog_keeps_its_types_lists_and_gaps_and_uploads_again(client: covisit.Client, shop: covisit.Dataset) -> None:
    catalog = pd.DataFrame(
        {
            "title": ["Green tea", None, "NA"],
            "categories": [["drinks", "a|b"], np.nan, np.array(["x"])],
            "zip": ["12345", "67890", pd.NA],
            "in stock %s": pd.array([True, None, False], dtype="boolean"),
            "sizes": [{"s", "m"}, (), (40.0, 41)],
            "released": [datetime(2024, 3, 1), pd.NaT, datetime(1999, 12, 31)],
            "count": [1.5, np.nan, 2],
        },
        index=pd.Index(["a", "b", "c"], name="item"),
    )

    report = shop.upload_items(catalog)
    stored = shop.export("items")

    assert report["properties"] == {
        "zip": "text",
        "in stock %s": "boolean",
        "sizes": "list",
        "released": "time",
        "count": "number",
    }
    assert cells(stored, "item", "title", "categories", "zip", "in stock %s", "sizes", "released", "count") == [
        ["a", "Green tea", ["drinks", "a|b"], "12345", True, ["m", "s"], datetime(2024, 3, 1, tzinfo=UTC), 1.5],
        ["b", None, [], "67890", None, None, None, None],
        ["c", "NA", ["x"], None, False, ["40", "41"], datetime(1999, 12, 31, tzinfo=UTC), 2],
    ]
    pd.testing.assert_frame_equal(shop.items(), stored)

    copy = client.dataset(shop.name + "-copy")
    copy.upload_items(stored)
    pd.testing.assert_frame_equal(copy.export("items"), stored)


def test_only_the_named_levels_of_an_index_are_columns(shop: covisit.Dataset) -> None:
    orders = pd.DataFrame({"shopper": ["ann", "ann", "bob"], "deal": ["tea", "tea", "pen"], "n": [1, 2, 5]}, index=[9, 9, 4])

    shop.upload_ratings(orders.groupby(["shopper", "deal"]).sum(), columns={"user": "shopper", "item": "deal", "rating": "n"})
    report = shop.upload_items(orders.rename(columns={"deal": "item"}))

    assert cells(shop.export("ratings"), "user", "item", "rating") == [["ann", "tea", 3], ["bob", "pen", 5]]
    assert set(report["properties"]) == {"shopper", "n"}


def test_a_frame_of_several_chunks(shop: covisit.Dataset, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_json_lines, "CHUNK_ROWS", 3)
    monkeypatch.setattr(_exports, "CHUNK_ROWS", 4)
    times = pd.Series([None] * 5 + [NOON.replace(tzinfo=UTC)] * 5, dtype="datetime64[us, UTC]")
    frame = pd.DataFrame({"user": list("abcdefghij"), "item": "tea", "rating": np.arange(10) / 2, "time": times})

    shop.upload_ratings(frame, wait=False)

    pd.testing.assert_frame_equal(shop.export("ratings"), frame)


def test_bad_rows_raise_or_warn_with_their_positions(shop: covisit.Dataset) -> None:
    frame = pd.DataFrame({"user": ["ann", None, "cy", "ann\0x"], "item": "tea", "rating": [5, 4, np.inf, 1]})

    with pytest.raises(covisit.InvalidRequestError, match="422 bad_rows") as refused:
        shop.upload_ratings(frame)
    assert [(row["line"], row["column"]) for row in refused.value.errors] == [(2, "user"), (3, "rating"), (4, "user")]

    with pytest.warns(covisit.DataWarning, match="3 of 4 rows are bad, and were skipped.\n  line 2: ") as warned:
        report = shop.upload_ratings(frame, on_error="skip")
    assert report["stored"] == 1
    assert {warning.filename for warning in warned} == {__file__}


def test_notes_are_warnings(shop: covisit.Dataset) -> None:
    with pytest.warns(covisit.NoteWarning, match="hiden"):
        shop.upload_items(pd.DataFrame({"item": ["tea"], "hiden": [True]}))


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (pd.DataFrame([["a", "b", "c"]], columns=["user", "item", "item"]), ValueError, "two columns named 'item'"),
        (pd.DataFrame([["a", "b"]]), ValueError, "columns have no names"),
        (pd.DataFrame({("a", "b"): [1]}), ValueError, "several levels"),
        (pd.DataFrame({"user": [], "item": []}), covisit.InvalidRequestError, "no_rows"),
        (pd.Series([1]), TypeError, "A Series cannot be uploaded"),
        (io.StringIO("a,b"), TypeError, 'opened with "rb"'),
        ("no-such-file.csv", FileNotFoundError, "no-such-file.csv"),
        (RATINGS.parent, IsADirectoryError, "examples"),
    ],
)
def test_what_cannot_be_uploaded(shop: covisit.Dataset, data: pd.DataFrame, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        shop.upload_ratings(data)


def test_paths_bytes_open_files_and_pipes(shop: covisit.Dataset, tmp_path: Path) -> None:
    content = RATINGS.read_bytes()
    packed, pipe = tmp_path / "ratings.csv.gz", tmp_path / "pipe"
    packed.write_bytes(gzip.compress(content))
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()

    with gzip.open(packed) as unpacked:
        reports = [shop.upload_ratings(data, dry_run=True) for data in (RATINGS, str(packed), content, unpacked, pipe)]

    assert [report["stored"] for report in reports] == [21] * 5


def test_a_text_is_named_after_its_file_unless_it_is_records(
    client: covisit.Client, shop: covisit.Dataset, tmp_path: Path
) -> None:
    (tmp_path / "one.txt").write_text('{"name": "not", "text": "a record"}')
    (tmp_path / "some.jsonl").write_text('{"name": "two", "text": "green tea"}')
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("x.txt", "white tea")
        archive.writestr("y.txt", "red tea")

    shop.upload_texts(tmp_path / "more.zip", wait=False)
    shop.upload_texts(tmp_path / "one.txt", wait=False)
    shop.upload_texts(tmp_path / "some.jsonl", wait=False)
    shop.upload_texts(pd.DataFrame({"name": ["three"], "text": ["black tea"]}), wait=False)

    assert [text["name"] for text in client.api.list_texts(shop.name)["results"]] == ["one.txt", "three", "two", "x.txt", "y.txt"]


def test_a_large_file_is_not_read_into_memory(shop: covisit.Dataset, tmp_path: Path) -> None:
    path = tmp_path / "large.csv"
    path.write_bytes(b"user,item,padding\n" + (b"ann,tea," + b"x" * 4000 + b"\n") * 6000)

    tracemalloc.start()
    try:
        report = shop.upload_ratings(path, wait=False)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert report["rows"] == 6000
    assert peak < path.stat().st_size / 8
