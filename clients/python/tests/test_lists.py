"""Lists and exports as DataFrames."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import RATINGS, cells, dtypes

import covisit

RELEASED = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def full(client: covisit.Client) -> covisit.Dataset:
    """A trained dataset with made-up data of every kind."""
    dataset = client.dataset("full")
    catalog = {
        "item": ["i104", "i105", "i106"],
        "title": ["Green tea", "Black tea", None],
        "brand": ["own", "own", "other"],
        "price": [4, 6.5, None],
        "score": [1, 2, 3],
        "released": RELEASED,
    }
    start = datetime.now(UTC) - timedelta(hours=2)
    orders = [
        {"user": user, "item": item, "order": f"{user}{hour}", "time": start + timedelta(hours=hour), "value": 2.5}
        for user, items in {"u1": ["i104", "i105"], "u2": ["i104", "i105"], "u3": ["i104"]}.items()
        for item in items
        for hour in (0, 1)
    ]

    dataset.upload_items(pd.DataFrame(catalog))
    dataset.upload_ratings(RATINGS)
    dataset.upload_events(pd.DataFrame(orders), type="purchase")
    dataset.upload_events(pd.DataFrame({"user": ["u1"], "item": ["i106"]}), type="impression")
    dataset.upload_texts(b"green tea and black tea", name="menu")
    dataset.upload_dishes(pd.DataFrame({"dish_id": ["01"], "restaurant_id": ["007"], "rating": [4], "sales": [20]}))
    client.wait(client.api.merge_user("full", "visitor", {"into": "u1"}))
    dataset.save_scenario("home", sources=["recommendations", "popular"], fields=["price"])
    dataset.train()
    return dataset


@pytest.fixture(scope="module")
def empty(client: covisit.Client) -> covisit.Dataset:
    """A dataset with the same properties and scenario, and no data."""
    dataset = client.dataset("empty")
    dataset.update_settings(
        {"items": {"properties": {"brand": "text", "price": "number", "score": "number", "released": "time"}}}
    )
    dataset.save_scenario("home", sources=["popular"])
    return dataset


def test_recommendations_with_properties(client: covisit.Client, full: covisit.Dataset) -> None:
    frame = full.recommendations("u1", limit=3, fields=["price", "score", "released"])

    assert list(frame) == ["item", "title", "score", "source", "price", "item.score", "released"]
    assert cells(frame, *frame.columns) == [
        ["i104", "Green tea", 33.5, "model", 4, 1, RELEASED],
        ["i106", None, 18, "model", None, 3, RELEASED],
        ["i105", "Black tea", 15.5, "model", 6.5, 2, RELEASED],
    ]

    answer = client.api.recommend_for_user("full", "u1")
    assert frame.attrs == {"version": answer["version"], "built_at": answer["built_at"], "notes": []}


def test_rules_take_pythons_own_values(full: covisit.Dataset) -> None:
    def items(frame: pd.DataFrame) -> list[str]:
        return frame["item"].tolist()

    first_two = full.recommendations("u1", limit=2)
    assert items(full.recommendations("u1", exclude=first_two["item"])) == ["i105", "i107"]
    assert items(full.recommendations("u1", exclude="i104", limit=1, offset=None)) == ["i106"]
    assert items(full.recommendations("u1", max_per={"brand": 1})) == ["i104", "i106", "i107"]
    assert items(full.recommendations("u1", filter="item.price > context.least", context={"least": np.int64(5)})) == ["i105"]
    since = {"since": np.datetime64("2020-01-01", "ns")}
    assert not full.recommendations("u1", filter="context.since == '2020-01-01T00:00:00+00:00'", context=since).empty
    assert "price" in full.recommendations("u1", fields=iter(["price"]), filter="false")

    explained = full.recommendations("u1", boost="item.brand == 'other' ? 2 : 1", explain=True, limit=1)
    assert cells(explained, "item", "boost") == [["i106", 2]]
    assert explained["because"][0][0]["item"] == "i101"


@pytest.mark.parametrize("user", [None, float("nan"), "", 1.5, True, 2.0**60])
def test_what_is_no_id_is_refused(full: covisit.Dataset, user: float) -> None:
    with pytest.raises(ValueError, match="The user must be text"):
        full.recommendations(user)


def test_a_whole_frame_is_not_taken_for_its_column_names(full: covisit.Dataset) -> None:
    with pytest.raises(TypeError, match="one column"):
        full.popular(exclude=full.popular())  # type: ignore[arg-type]


LISTS: dict[str, Callable[[covisit.Dataset], pd.DataFrame]] = {
    "recommendations": lambda d: d.recommendations("u1", fields="*", explain=True, boost="2"),
    "recommendations_for_users": lambda d: d.recommendations_for_users(["u1", "u2"]),
    "for_you": lambda d: d.for_you("u1"),
    "again": lambda d: d.again("u1"),
    "up_next": lambda d: d.up_next("u3"),
    "ratings": lambda d: d.ratings("u1"),
    "events": lambda d: d.events("u1", fields="released, price"),
    "impressions": lambda d: d.impressions("u1"),
    "similar": lambda d: d.similar("i104"),
    "related": lambda d: d.related("i104"),
    "bought_together": lambda d: d.bought_together("i104"),
    "alike": lambda d: d.alike("i104"),
    "popular": lambda d: d.popular(),
    "trending": lambda d: d.trending(),
    "rising": lambda d: d.trending(sort="rising"),
    "newest": lambda d: d.newest(),
    "items": lambda d: d.items(),
    "words": lambda d: d.words(),
    "word_pairs": lambda d: d.word_pairs(),
    "top_restaurants": lambda d: d.top_restaurants(),
}


@pytest.mark.parametrize("name", LISTS)
def test_an_empty_list_has_the_columns_of_a_full_one(full: covisit.Dataset, empty: covisit.Dataset, name: str) -> None:
    some, none = LISTS[name](full), LISTS[name](empty)

    assert not some.empty
    assert none.empty
    assert dtypes(none) == dtypes(some)


def test_dtypes_follow_the_apis_types(full: covisit.Dataset) -> None:
    text = str(pd.Series(["a"]).dtype)  # It depends on the version of pandas.

    assert dtypes(full.again("u1")) == [
        ("item", text),
        ("title", text),
        ("score", "float64"),
        ("orders", "int64"),
        ("last_bought", "datetime64[us, UTC]"),
        ("interval_seconds", "float64"),
    ]
    assert full.trending(sort="rising")["earlier_plays"].dtype == "Int64"
    assert cells(full.top_restaurants(), "rank", "restaurant_id", "rating") == [[1, "007", 4]]
    assert cells(full.neighbors("green"), "word", "count") == [["and", 1], ["tea", 1]]


def test_a_lists_notes_are_warnings_and_attrs(full: covisit.Dataset) -> None:
    with pytest.warns(covisit.NoteWarning, match="Nobody had rated this item") as warned:
        frame = full.similar("unknown")

    assert frame.attrs["notes"] == [str(warned[0].message)]


def test_more_users_than_one_request_takes(full: covisit.Dataset) -> None:
    users = [*(f"new{number}" for number in range(1000)), "u1"]

    frame = full.recommendations_for_users(iter(users), limit=1, exclude=iter(["i104"]))

    assert frame["user"].tolist() == users
    assert cells(frame.tail(1), "user", "item", "score") == [["u1", "i106", 18]]
    assert full.recommendations_for_users([]).columns.equals(frame.columns)


def test_a_scenario_lists_and_ranks(full: covisit.Dataset) -> None:
    assert cells(full.scenario_items("home", "u1").head(1), "item", "source", "price") == [["i104", "recommendations", 4]]
    assert "i104" not in full.scenario_items("home", "u1", items="i104")["item"].tolist()
    assert full.scenario_items("home", "u1", candidates=[7, "i105", "i106"])["item"].tolist() == ["i106", "i105", "7"]
    assert full.scenario_items("home", "u1", candidates=[]).empty


DATA = ["ratings", "items", "dishes", "events", "impressions", "merges", "texts"]
RESULTS = ["cooccurrence", "recommendations", "scenario", "word-pairs", "top-restaurants", "related"]


@pytest.mark.parametrize("table", DATA + RESULTS)
def test_an_empty_export_has_the_columns_of_a_full_one(full: covisit.Dataset, empty: covisit.Dataset, table: str) -> None:
    name = "home" if table == "scenario" else None

    some, none = full.export(table, name=name), empty.export(table, name=name)

    assert not some.empty
    assert none.empty
    assert dtypes(none) == dtypes(some)


def test_an_exported_file_has_the_format_of_its_name(full: covisit.Dataset, shop: covisit.Dataset, tmp_path: Path) -> None:
    full.export_file("ratings", tmp_path / "ratings.parquet")
    full.export_file("recommendations", tmp_path / "best.txt", format="csv", limit=1)

    assert shop.upload_ratings(tmp_path / "ratings.parquet", wait=False)["format"] == "parquet"
    pd.testing.assert_frame_equal(shop.export("ratings"), full.export("ratings"))
    assert (tmp_path / "best.txt").read_text().splitlines()[:2] == ["user,item,score,rank", "u1,i104,33.5,1"]

    with pytest.raises(ValueError, match="give format="):
        full.export_file("ratings", tmp_path / "ratings.xlsx")
    with pytest.raises(ValueError, match="not a regular file"):
        full.export_file("ratings", tmp_path, format="csv")


def test_texts_and_restaurants_have_their_own_properties(client: covisit.Client) -> None:
    dataset = client.dataset("described")
    dataset.upload_texts(pd.DataFrame({"name": ["a", "b"], "text": ["green tea", "black tea"], "year": [1850, 1900]}))
    dataset.upload_dishes(pd.DataFrame({"dish_id": ["d"], "restaurant_id": ["007"], "rating": [4], "sales": [10]}))
    dataset.upload_shops(pd.DataFrame({"restaurant_id": ["007"], "city": ["Lyon"], "rating": [4.5]}))

    lines = dataset.concordance(q="tea", filter="text.year > 1850", fields="year")
    assert cells(lines, *lines.columns) == [["b", 6, "black ", "tea", "", 1900]]
    assert lines.attrs["total"] == 1
    assert cells(dataset.ngrams(n=2, limit=1), "words", "count") == [[["black", "tea"], 1]]
    assert cells(dataset.keywords(filter="text.year == 1850", limit=1), "word", "reference_count") == [["green", 0]]
    assert dataset.texts()["year"].dtype == dataset.export("texts")["year"].dtype == "float64"

    top = dataset.top_restaurants(group_by="city", fields="rating")
    assert cells(top, "group", "rating", "restaurant.rating") == [["Lyon", 4, 4.5]]
    assert "group" not in dataset.top_restaurants()
    assert cells(dataset.restaurants(), "restaurant_id", "city") == [["007", "Lyon"]]
    assert dataset.dishes(filtered="any").empty


def test_an_exported_property_may_be_named_like_a_column(shop: covisit.Dataset) -> None:
    shop.upload_dishes(b"dish_id,restaurant_id,rating,sales\nsoup,inn,4,20\n")
    shop.upload_shops(b"restaurant_id,city,group,sales\ninn,Lyon,7,2024-03-01\n")

    top = shop.export("top-restaurants", group_by="city", fields=["group", "sales"])

    assert cells(top, "group", "properties.group", "sales") == [["Lyon", 7, 20]]
    assert top["properties.sales"].tolist() == [pd.Timestamp("2024-03-01", tz="UTC")]


def test_an_empty_export_has_the_fields_that_an_iterator_names(shop: covisit.Dataset) -> None:
    shop.upload_shops(b"restaurant_id,city\ninn,Lyon\n")

    assert "city" in shop.export("top-restaurants", fields=iter(["city"]))
