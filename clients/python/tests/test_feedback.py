"""Scenarios' reports and experiments as DataFrames."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from harness import RATINGS, cells, dtypes

import covisit


@pytest.fixture
def site(shop: covisit.Dataset) -> covisit.Dataset:
    """A dataset with two scenarios."""
    shop.upload_ratings(RATINGS)
    shop.save_scenario("home", sources=["popular"], limit=2, include_seen=True)
    shop.save_scenario("home-new", sources=["popular"], limit=1, include_seen=True)
    return shop


def click(user: str, shown: pd.DataFrame) -> dict[str, object]:
    return {"user": user, "item": shown["item"][0], "type": "click", "list_id": shown.attrs["list_id"]}


def test_a_scenarios_report(site: covisit.Dataset) -> None:
    before = site.scenario_report("home")

    shown = site.scenario_items("home", "u1", record=True)
    purchase = {"user": "u1", "item": shown["item"][0], "type": "purchase", "value": 4.5}
    site.upload_events(pd.DataFrame([click("u1", shown), purchase]))

    today = datetime.now(UTC).date()
    report = site.scenario_report("home", from_=today - timedelta(days=1), until=pd.Timestamp(today + timedelta(days=2)))

    assert shown.attrs["variant"] is None
    assert (report.attrs["ctr"], report.attrs["purchases"], report.attrs["revenue"]) == (0.5, 1, 4.5)
    assert report[["impressions", "clicks", "revenue"]].sum().tolist() == [2, 1, 4.5]
    assert report["day"].dt.date.between(today - timedelta(days=1), today).all()
    assert site.scenario_report("home", until=today - timedelta(days=1)).empty

    assert before.empty
    assert dtypes(before) == dtypes(report)


@pytest.mark.filterwarnings("ignore::covisit.DataWarning")  # One sound split in a thousand looks broken.
def test_an_experiments_report(site: covisit.Dataset) -> None:
    site.start_experiment("short", scenario="home", variants={"a": "home", "b": "home-new"})
    before = site.experiment_report("short")

    # Everybody clicks once, on a list of two rows or of one.
    lists = {f"user{number}": site.scenario_items("home", f"user{number}", record=True) for number in range(30)}
    site.upload_events(pd.DataFrame([click(user, shown) for user, shown in lists.items()]))
    stopped = site.stop_experiment("short")
    report = site.experiment_report("short")

    in_a = [shown.attrs["variant"] for shown in lists.values()].count("a")
    assert cells(report, "variant", "users", "ctr", "lift_ctr_estimate") == [["a", in_a, 0.5, None], ["b", 30 - in_a, 1, 1]]
    assert report.attrs["stopped_at"] == stopped["stopped_at"] is not None
    assert report.attrs["verdict"]
    assert dtypes(before) == dtypes(report)


def test_a_broken_split_is_a_warning(site: covisit.Dataset) -> None:
    site.start_experiment("broken", scenario="home", variants={"a": "home", "b": "home-new"})

    # The page of one variant never reports what it shows.
    lists = {f"user{number}": site.scenario_items("home", f"user{number}") for number in range(100)}
    seen = [click(user, shown) | {"type": "impression"} for user, shown in lists.items() if shown.attrs["variant"] == "a"]
    site.upload_events(pd.DataFrame(seen))

    with pytest.warns(covisit.DataWarning):
        assert site.experiment_report("broken").attrs["sample_ratio_mismatch"]


def test_a_token_gets_its_users_list_though_not_the_settings(url: str, client: covisit.Client, site: covisit.Dataset) -> None:
    site.upload_items(pd.DataFrame({"item": ["i104"], "price": [4.5]}))
    site.save_scenario("page", sources=["recommendations"], fields=["price"], limit=1, public=True)
    token = client.api.create_token(site.name, {"user": "u1"})

    with covisit.Client(url, token["token"]) as browser:
        assert cells(browser.dataset(site.name).scenario_items("page"), "item", "price") == [["i104", 4.5]]
        with pytest.raises(covisit.AccessError):
            browser.dataset(site.name).settings()

        assert browser.dataset(site.name).upload_events(pd.DataFrame({"item": ["i104"]}), wait=False)["stored"] == 1

    assert client.api.create_token(site.name)["user"] != "u1"
