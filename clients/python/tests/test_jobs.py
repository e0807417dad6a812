"""Waiting for jobs."""

import io
import json

import pandas as pd
import pytest
from harness import ADMIN_KEY, RATINGS, cells, press_ctrl_c
from relay import Relay, answer_with, drop_answer

import covisit
from covisit import _progress


@pytest.fixture
def stuck(shop: covisit.Dataset) -> covisit.Dataset:
    """A dataset whose builds stay queued, since they are for a Spark worker and there is none."""
    shop.update_settings({"engine": "spark", "ratings": {"neighbors": 10}})
    return shop


def newest_job(client: covisit.Client, dataset: covisit.Dataset) -> covisit.types.Job:
    return client.api.list_jobs(dataset=dataset.name)["results"][0]


def test_an_upload_and_a_change_of_settings_wait_for_their_results(relayed: covisit.Client, shop: covisit.Dataset) -> None:
    shop = relayed.dataset(shop.name)

    job = shop.upload_ratings(RATINGS)["job"]
    assert job is not None
    assert job["state"] == "done"

    settings = shop.update_settings({"ratings": {"measure": "cosine"}})
    assert settings["ratings"]["measure"] == "cosine"
    assert newest_job(relayed, shop)["state"] == "done"
    assert shop.similar("i101")["score"].max() <= 1


def test_a_job_gives_its_result_and_its_notes(client: covisit.Client, shop: covisit.Dataset) -> None:
    rows = [(user, (user + step) % 20) for user in range(60) for step in range(6)]
    shop.upload_ratings(pd.DataFrame(rows, columns=["user", "item"]))

    evaluation = client.wait(shop.evaluate(k=5, wait=False))["result"]
    tuning = shop.tune(measure="cosine", apply=False)["result"]
    with pytest.warns(covisit.NoteWarning, match="too little data"):
        training = shop.train(budget=10)["result"]

    assert evaluation and evaluation["k"] == 5
    assert tuning and tuning["applied"] is False
    assert training and training["events"] == 360


def test_a_failed_job_raises(shop: covisit.Dataset) -> None:
    shop.update_settings({"ratings": {"measure": "cosine", "neighbors": 100_000}})

    with pytest.raises(covisit.JobError, match=r"(?s)failed: .*memory.*The rows are stored") as failed:
        shop.upload_ratings(pd.DataFrame({"user": "ann", "item": range(30_000)}))

    assert failed.value.job["state"] == "failed"


def test_a_cancelled_job_raises(client: covisit.Client, stuck: covisit.Dataset) -> None:
    job = stuck.upload_ratings(RATINGS, wait=False)["job"]
    assert job is not None
    client.api.cancel_job(job["id"])

    with pytest.raises(covisit.JobError, match="was cancelled"):
        client.wait(job)


def test_a_wait_that_runs_out_can_be_taken_up_again(client: covisit.Client, stuck: covisit.Dataset) -> None:
    with pytest.raises(covisit.JobTimeoutError, match="still queued") as late:
        stuck.upload_ratings(RATINGS, timeout=0.05)
    with pytest.raises(covisit.JobTimeoutError):
        stuck.update_settings({"ratings": {"neighbors": 20}}, timeout=0)

    stuck.update_settings({"engine": "local"}, wait=False)

    assert client.wait(late.value.job["id"])["state"] == "done"
    assert cells(stuck.recommendations("u1", limit=1), "item") == [["i104"]]


def test_a_wait_follows_the_job_that_takes_over(relay: Relay, relayed: covisit.Client, shop: covisit.Dataset) -> None:
    job = shop.upload_ratings(RATINGS, wait=False)["job"]
    assert job is not None

    # Only a running build is replaced, which a test cannot time. So the relay plays that build's part.
    replaced = job | {"id": "0", "state": "cancelled", "result": {"replaced_by": job["id"]}}
    relay.faults = [answer_with(200, body=json.dumps(replaced).encode()), drop_answer]

    done = relayed.wait("0")

    assert (done["id"], done["state"]) == (job["id"], "done")


def test_ctrl_c_ends_the_wait_and_not_the_job(
    client: covisit.Client, stuck: covisit.Dataset, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("covisit._jobs.time.sleep", press_ctrl_c)

    with pytest.raises(KeyboardInterrupt) as interrupted:
        stuck.upload_ratings(RATINGS)

    job = newest_job(client, stuck)
    assert job["state"] == "queued"
    assert f"client.wait({job['id']!r})" in interrupted.value.__notes__[0]


class Terminal(io.StringIO):
    def isatty(self) -> bool:
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "shown"),
    [(Terminal, None, True), (io.StringIO, None, False), (Terminal, False, False), (io.StringIO, True, True)],
)
def test_bars_show_on_a_terminal(
    url: str,
    shop: covisit.Dataset,
    monkeypatch: pytest.MonkeyPatch,
    stream: type[io.StringIO],
    progress: bool | None,
    shown: bool,
) -> None:
    stderr = stream()
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(_progress, "DELAY", 0)

    with covisit.Client(url, ADMIN_KEY, progress=progress) as client:
        client.dataset(shop.name).upload_ratings(RATINGS)

    if shown:
        assert "uploading" in stderr.getvalue()
        assert f"build {shop.name}" in stderr.getvalue()
    else:
        assert stderr.getvalue() == ""
