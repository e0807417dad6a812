"""What is sent again after a failure, and what is not. The relay also puts the server under a path."""

import socket
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pandas as pd
import pytest
from harness import ADMIN_KEY, RATINGS, cells, press_ctrl_c
from relay import Answer, Relay, answer_with, cut_answer, drop_answer

import covisit

# Events without IDs are stored as often as they arrive, so they show a repeat.
EVENTS = pd.DataFrame({"user": ["ann", "bob"], "item": "tea"})


def test_an_upload_whose_answer_is_lost_is_stored_once(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset) -> None:
    relay.faults = [drop_answer, cut_answer]

    report = relayed.dataset(shop.name).upload_events(EVENTS)

    assert report["stored"] == 2
    assert len(shop.export("events")) == 2
    assert relay.seen[0] == relay.seen[1] == relay.seen[2]

    relayed.dataset(shop.name).upload_events(EVENTS, wait=False)
    assert len(shop.export("events")) == 4, "another call is another upload"


def test_a_file_is_sent_again_as_it_was(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset, tmp_path: Path) -> None:
    log = tmp_path / "events.csv"
    log.write_text("user,item\n" + "ann,tea\n" * 50_000)

    def drop_and_append(forward: Callable[[], Answer]) -> None:
        forward()
        with log.open("a") as file:
            file.write("bob,pen\n")

    relay.faults = [drop_and_append]
    relayed.dataset(shop.name).upload_events(log, wait=False)

    first, second = relay.seen
    assert first == second
    assert shop.export("events")["user"].value_counts().to_dict() == {"ann": 50_000}


def test_an_upload_that_gives_up_names_its_key(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset) -> None:
    relay.faults = [drop_answer] * 4

    with pytest.raises(covisit.NetworkError) as failed:
        relayed.dataset(shop.name).upload_events(EVENTS)

    key = relay.seen[0].idempotency_key
    assert len(relay.seen) == 4
    assert f"idempotency_key={key!r}" in failed.value.__notes__[0]

    shop.upload_events(EVENTS, idempotency_key=key)
    assert len(shop.export("events")) == 2
    with pytest.raises(covisit.ConflictError, match="idempotency_key_reused"):
        shop.upload_events(EVENTS.head(1), idempotency_key=key)


def test_ctrl_c_between_attempts_names_the_key(
    relay: Relay, relayed: covisit.Client, shop: covisit.Dataset, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("covisit._session.time.sleep", press_ctrl_c)
    relay.faults = [drop_answer]

    with pytest.raises(KeyboardInterrupt) as interrupted:
        relayed.dataset(shop.name).upload_events(EVENTS)

    assert f"idempotency_key={relay.seen[0].idempotency_key!r}" in interrupted.value.__notes__[0]


def test_pauses_grow_and_honor_retry_after(relay: Relay, relayed: covisit.Client, pauses: list[float]) -> None:
    relay.faults = [answer_with(502), answer_with(503, {"Retry-After": "soon"}), answer_with(429, {"Retry-After": "7"})]
    assert relayed.api.get_health() == {"status": "ok"}

    in_a_minute = format_datetime(datetime.now(UTC) + timedelta(minutes=1), usegmt=True)
    relay.faults = [answer_with(503, {"Retry-After": in_a_minute})]
    relayed.api.get_health()

    assert 0 < pauses[0] < pauses[1] < 1
    assert 7 <= pauses[2] < 9
    assert 20 < pauses[3] <= 75


@pytest.mark.parametrize(("status", "retry_after"), [(400, None), (500, None), (503, 3600)])
def test_what_waiting_will_not_mend_raises_at_once(
    relay: Relay, relayed: covisit.Client, status: int, retry_after: int | None
) -> None:
    relay.faults = [answer_with(status, {"Retry-After": str(retry_after or "")})]

    with pytest.raises(covisit.APIError) as refused:
        relayed.api.list_datasets()

    assert (refused.value.status, refused.value.retry_after, len(relay.seen)) == (status, retry_after, 1)


def test_a_key_is_not_made_twice(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset) -> None:
    relay.faults = [answer_with(429), drop_answer]  # A request that was turned away can be repeated.

    with pytest.raises(covisit.NetworkError, match="may have carried the request out"):
        relayed.api.create_key({"role": "read", "name": shop.name})

    assert [key["name"] for key in relayed.api.list_keys()["results"]].count(shop.name) == 1


def test_a_list_is_asked_for_again_unless_it_is_recorded(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset) -> None:
    shop.upload_ratings(RATINGS)
    shop.save_scenario("home", sources=["recommendations"], limit=1)

    relay.faults = [drop_answer]
    assert cells(relayed.dataset(shop.name).scenario_items("home", "u1"), "item") == [["i104"]]

    relay.faults = [drop_answer]
    with pytest.raises(covisit.NetworkError):
        relayed.dataset(shop.name).scenario_items("home", "u1", record=True)

    relay.faults = [answer_with(503)]
    with pytest.raises(covisit.UnavailableError):
        relayed.api.list_scenario_items(shop.name, "home", user="u1", record=True)

    assert len(relay.seen) == 4
    assert cells(shop.impressions("u1"), "item") == [["i104"]]


def test_a_broken_export_starts_again_and_leaves_no_part_of_a_file(
    relay: Relay, relayed: covisit.Client, shop: covisit.Dataset, tmp_path: Path
) -> None:
    shop.upload_ratings(RATINGS, wait=False)
    path = tmp_path / "ratings.csv"

    relay.faults = [cut_answer]
    relayed.dataset(shop.name).export_file("ratings", path)
    whole = path.read_text()
    assert len(whole.splitlines()) == 22

    relay.faults = [cut_answer] * 4
    with pytest.raises(covisit.NetworkError):
        relayed.dataset(shop.name).export_file("ratings", path)

    assert path.read_text() == whole
    assert list(tmp_path.iterdir()) == [path]


def test_any_request_is_repeated_while_nothing_listens(pauses: list[float]) -> None:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"

        with covisit.Client(url, ADMIN_KEY, retries=2) as client, pytest.raises(covisit.NetworkError) as failed:
            client.api.create_key({"role": "read"})

    assert "covisit serve" in str(failed.value)
    assert not hasattr(failed.value, "__notes__")
    assert len(pauses) == 2


def test_a_silent_server_times_out() -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"

        with covisit.Client(url, timeout=0.05, retries=0) as client, pytest.raises(covisit.NetworkError, match=r"(?i)time"):
            client.api.get_health()
