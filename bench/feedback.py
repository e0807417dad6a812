"""Reports over ten million made-up impressions, and what recording impressions costs a scenario's list."""

import csv
import io
import time
from dataclasses import dataclass
from functools import partial

import numpy as np

import report
import rules
from data import DAY, Ints
from harness import WAIT, Json, Server, serve, timed
from serving import CONNECTIONS, load, rates, report_rates

ITEMS, USERS, IMPRESSIONS = 100_000, 200_000, 10_000_000
DAYS = 90
ROWS = 10
# The variant's rows are clicked a tenth more often than the control's.
CLICK_RATES = {"home": 0.020, "home-new": 0.022}
PURCHASE_RATE, PRICE = 0.1, 25


@dataclass
class UserList:
    user: str
    list_id: str
    items: list[str]

    @property
    def scenario(self) -> str:
        return self.list_id.partition(".")[0]


@dataclass
class Counted:
    """What the report of the scenario home must say."""

    users: set[str]
    impressions: int = 0
    clicks: int = 0
    purchases: int = 0


def start_experiment(server: Server) -> list[UserList]:
    """Return each user's list under it."""
    server.call("POST", "shop/items", rules.catalog(ITEMS))
    server.call("PATCH", "shop/settings", b'{"ratings": {"measure": "cosine"}}')
    server.call("POST", f"shop/ratings?{WAIT}", rules.ratings(ITEMS, USERS))

    for name in CLICK_RATES:
        rules.save(server, name, {"sources": ["recommendations", "popular"]})
    server.call("PUT", "shop/experiments/spring", b'{"scenario": "home", "variants": {"a": "home", "b": "home-new"}}')

    lists: dict[str, UserList] = {}
    exported = server.request("GET", "/v1/datasets/shop/export/scenario?name=home&list_ids=true").body.decode()
    for row in csv.DictReader(io.StringIO(exported)):
        lists.setdefault(row["user"], UserList(row["user"], row["list_id"], [])).items.append(row["item"])
    return list(lists.values())


def day_of_visits(lists: list[UserList], visitors: Ints, start: int, random: np.random.Generator, home: Counted) -> bytes:
    """Return a file of the events of one day, and add those of the scenario home to its count."""
    times = start + np.sort(random.integers(0, 86_000, len(visitors)))
    draws = random.random((len(visitors), ROWS))
    lines = ["user,item,type,time,value,list_id"]

    for visitor, at, chances in zip(visitors.tolist(), times.tolist(), draws.tolist(), strict=True):
        shown = lists[visitor]
        rate = CLICK_RATES[shown.scenario]
        clicked = [item for item, chance in zip(shown.items, chances, strict=True) if chance < rate]
        bought = [item for item, chance in zip(shown.items, chances, strict=True) if chance < rate * PURCHASE_RATE]

        lines += [f"{shown.user},{item},impression,{at},,{shown.list_id}" for item in shown.items]
        lines += [f"{shown.user},{item},click,{at + 5},,{shown.list_id}" for item in clicked]
        lines += [f"{shown.user},{item},purchase,{at + 60},{PRICE}," for item in bought]

        if shown.scenario == "home":
            home.users.add(shown.user)
            home.impressions += ROWS
            home.clicks += len(clicked)
            home.purchases += len(bought)

    return "\n".join(lines).encode()


def upload_visits(server: Server, lists: list[UserList]) -> Counted:
    """Upload a day at a time. A user's chance to visit is lognormal, so a few come hundreds of times."""
    random = np.random.default_rng(3)
    activity = random.lognormal(0, 1.2, len(lists))
    first_day = (int(time.time()) // DAY - DAYS) * DAY
    home, seconds = Counted(set()), 0.0

    for day in range(DAYS):
        visitors = random.choice(len(lists), -(-IMPRESSIONS // ROWS // DAYS), p=activity / activity.sum())
        file = day_of_visits(lists, visitors, first_day + day * DAY, random, home)
        seconds += timed(partial(server.call, "POST", "shop/events?on_error=fail", file))

    report.line("uploading them, a day at a time", [seconds], "s")
    for table in "impression_batches", "exposures", "user_feedback", "scenario_totals":
        report.line(f"  in {table}", [int(server.psql(f"SELECT pg_total_relation_size('covisit.{table}')")) / 1e6], "MB")
    return home


def measure_reports(server: Server, home: Counted) -> None:
    reported = server.call("GET", "shop/scenarios/home/report")
    counted: Json = {
        "users": len(home.users),
        "impressions": home.impressions,
        "clicks": home.clicks,
        "purchases": home.purchases,
        "revenue": home.purchases * PRICE,
    }
    if any(reported[name] != figure for name, figure in counted.items()):
        raise RuntimeError(f"the report has { {name: reported[name] for name in counted} }, and the count {counted}")

    print("  " + server.call("GET", "shop/experiments/spring/report")["verdict"])
    for path in (
        "scenarios/home/report",
        f"scenarios/home/report?from={reported['days'][-30]['day']}",
        "experiments/spring/report",
    ):
        report.line(path, [1000 * timed(partial(server.call, "GET", "shop/" + path)) for _ in range(9)], "ms")


def count_impressions(server: Server) -> int:
    return sum(int(server.call("GET", f"shop/scenarios/{name}/report")["impressions"]) for name in CLICK_RATES)


def measure_serving(server: Server, runs: int) -> None:
    rules.save(server, "tired", {"sources": ["recommendations", "popular"], "fatigue": {"shown": 5, "days": 14}})
    plain = rules.paths("scenarios/home/items?user=u{n}")
    load(server, plain)

    for label, template in (
        ("fatigue", "scenarios/tired/items?user=u{n}"),
        ("record=true", "scenarios/home/items?user=u{n}&record=true"),
    ):
        before = count_impressions(server)
        pairs = [(load(server, plain), load(server, rules.paths(template))) for _ in range(runs)]
        plain_loads, loads = zip(*pairs, strict=True)

        answered = sum(measured.requests for measured in loads)
        recorded = (count_impressions(server) - before) / ROWS
        # wrk does not count the requests that are under way when it stops.
        if "record" in label and not 0 <= recorded - answered <= CONNECTIONS * runs:
            raise RuntimeError(f"{answered} lists were answered, and {recorded:.0f} recorded")

        report_rates(f"a list with {label}, {CONNECTIONS} connections", loads)
        report.line("  share of the plain list's rate", report.ratios(rates(loads), rates(plain_loads)))


def measure_changes(server: Server) -> None:
    changes: list[tuple[str, str, str, Json]] = [
        ("merging a user, with wait=true", "POST", "shop/users/u9001/merge?wait=true", {"into": "u9002"}),
        ("erasing a user, until the answer", "POST", "shop/erasures", {"users": ["u9003"]}),
        ("changing attribution_seconds", "PATCH", "shop/settings", {"events": {"attribution_seconds": 3600}}),
    ]

    for label, method, path, body in changes:
        report.line(label, [timed(partial(server.call, method, path, body))], "s")


def run(runs: int) -> None:
    report.heading(f"Feedback; {IMPRESSIONS:,} impressions of {USERS:,} users in {DAYS} days (made up)")
    with serve() as server:
        home = upload_visits(server, start_experiment(server))
        measure_reports(server, home)

        server.settle()
        measure_serving(server, runs)
        measure_changes(server)
