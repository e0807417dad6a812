"""Finding the server, keys, and errors."""

import pickle
import re
import traceback
from collections.abc import Callable

import pytest
from harness import ADMIN_KEY, CHECKOUT, RATINGS
from relay import Relay, answer_with

import covisit


def shown(error: BaseException) -> str:
    """Returns all that a traceback or a log would show of an error and its causes."""
    return repr(error) + "".join(traceback.format_exception(error))


def test_the_url_and_key_come_from_the_environment(url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    with covisit.Client() as client:
        assert repr(client) == "<covisit.Client http://localhost:8080>"

    monkeypatch.setenv("COVISIT_URL", url + "/")
    monkeypatch.setenv("COVISIT_KEY", ADMIN_KEY + "\n")

    with covisit.Client() as client:
        assert "covisit_" in client.api.get_metrics()
    with covisit.Client(key="") as client, pytest.raises(covisit.AccessError, match="key_required"):
        client.api.get_metrics()


def test_a_proxy_in_the_environment_is_not_used_for_this_machine(url: str, relay: Relay, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("http_proxy", relay.url)
    monkeypatch.setenv("no_proxy", "")

    with covisit.Client(url) as client:
        assert client.api.get_health() == {"status": "ok"}

    assert relay.seen == []


def test_an_error_has_the_servers_problem_and_can_be_pickled(shop: covisit.Dataset) -> None:
    with pytest.raises(covisit.NotFoundError) as missing:
        shop.describe()

    error = pickle.loads(pickle.dumps(missing.value))
    assert (type(error), error.status, error.code, error.errors) == (covisit.NotFoundError, 404, "dataset_not_found", [])
    assert "No dataset" in error.detail
    assert error.request_id
    assert str(error) == f"404 dataset_not_found: {error.detail}"


def test_the_server_names_a_misspelled_option(shop: covisit.Dataset) -> None:
    with pytest.raises(covisit.InvalidRequestError, match=r"unknown_parameter.*limt"):
        shop.popular(limt=3)  # type: ignore[call-arg]


def test_a_refusal_that_comes_before_the_end_of_a_large_upload_is_read(url: str, pauses: list[float]) -> None:
    with covisit.Client(url, "an-unknown-key") as client, pytest.raises(covisit.AccessError, match="key_unknown"):
        client.dataset("shop").upload_ratings(b"ann,tea\n" * 3_000_000)


def test_a_write_key_can_upload_and_wait(url: str, client: covisit.Client, shop: covisit.Dataset) -> None:
    key = client.api.create_key({"role": "write", "datasets": [shop.name]})

    with covisit.Client(url, key["key"]) as writer:
        assert writer.dataset(shop.name).upload_ratings(RATINGS)["stored"] == 21
        with pytest.raises(covisit.AccessError, match="role_forbidden"):
            writer.api.delete_dataset(shop.name)

    client.api.delete_dataset(shop.name)
    assert shop.name not in [dataset["name"] for dataset in client.api.list_datasets()["results"]]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        pytest.param(ADMIN_KEY, "http://localhost", id="swapped"),
        pytest.param(f"http://me:{ADMIN_KEY}@localhost", "", id="as a password"),
        pytest.param(f"http://localhost/?key={ADMIN_KEY}", "", id="in the query"),
        pytest.param(f"http://localhost:{ADMIN_KEY}", "", id="as a port"),
        pytest.param("http://localhost", f"{ADMIN_KEY}\nmore", id="with a line break"),
        pytest.param("http://localhost", f"“{ADMIN_KEY}”", id="in quotation marks"),
    ],
)
def test_a_misplaced_key_is_refused_and_not_shown(url: str, key: str) -> None:
    with pytest.raises(ValueError, match=r"URL|key") as refused:
        covisit.Client(url, key)

    assert ADMIN_KEY not in shown(refused.value)


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (200, {"Content-Type": "text/html"}, "some other server"),
        (404, {"Content-Type": "application/problem+json"}, "some other server"),
        (301, {"Location": "/elsewhere"}, "redirect"),
    ],
)
def test_another_servers_answer_is_an_error_that_does_not_show_the_key(
    relay: Relay, relayed: covisit.Client, status: int, headers: dict[str, str], message: str
) -> None:
    shop = relayed.dataset("shop")
    requests: list[Callable[[], object]] = [shop.popular, lambda: shop.export("ratings")]

    for request in requests:
        relay.faults = [answer_with(status, headers, f"You sent {ADMIN_KEY}".encode())]
        with pytest.raises(covisit.APIError, match=message) as refused:
            request()

        assert refused.value.code == ""
        assert ADMIN_KEY not in shown(refused.value) + repr([relayed, vars(relayed), shop, vars(shop)])


@pytest.mark.parametrize("name", ["..", "a/ratings", "a?b"])
def test_a_name_cannot_change_the_route(client: covisit.Client, name: str) -> None:
    with pytest.raises((ValueError, covisit.InvalidRequestError), match="dataset"):
        client.dataset(name).describe()


def test_every_operation_has_a_method() -> None:
    operations = re.findall(r"operationId: (\w+)", (CHECKOUT / "openapi.yaml").read_text())
    methods = [name.replace("_", "") for name in vars(covisit.API) if not name.startswith("_")]

    assert sorted(methods) == sorted(name.lower() for name in operations)
