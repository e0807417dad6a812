"""The public sets for next-item prediction, each as what is uploaded and what is then asked. Most have no times, so those are
made up."""

import csv
import io
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from data import DAY, MINUTE, START
from harness import WAIT, Json, Server
from published import read_lists


@dataclass
class Question:
    """The body of a request to /for-you, and the items that would be right."""

    body: Json
    answers: set[str]


@dataclass
class Protocol:
    name: str
    events: bytes
    questions: list[Question]
    k: int
    include_seen: bool = False
    catalog: bytes = b""
    settings: Json = field(default_factory=dict)

    def upload(self, server: Server, dataset: str) -> None:
        server.call("PATCH", f"{dataset}/settings", self.settings)
        if self.catalog:
            server.call("POST", f"{dataset}/items", self.catalog)
        server.call("POST", f"{dataset}/events?{WAIT}&on_error=fail", self.events)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue().encode()


def read_part(folder: Path, name: str) -> dict[str, list[str]]:
    return read_lists([folder / f"{name}.txt.gz"])


def diginetica(folder: Path) -> Protocol:
    """Sessions are spread evenly over 150 days, with clicks a minute apart. Every proper prefix of a test session is asked."""
    sessions = read_part(folder, "train")
    rows = (
        (session, item, START + number * 150 * DAY // len(sessions) + step * MINUTE)
        for number, (session, items) in enumerate(sessions.items())
        for step, item in enumerate(items)
    )
    questions = [
        Question({"events": [{"item": item} for item in items[:end]]}, {items[end]})
        for items in read_part(folder, "test").values()
        for end in range(1, len(items))
    ]
    return Protocol("diginetica", as_csv(["user", "item", "time"], rows), questions, k=20, include_seen=True)


@dataclass
class Beauty:
    """Each user's purchases in order, and each item's attributes."""

    sequences: dict[str, list[str]]
    attributes: dict[str, list[str]]

    def protocol(self, name: str, removed: frozenset[str] = frozenset()) -> Protocol:
        """All but each user's last two are uploaded, a day apart and ending on one day. The second-last comes with the question.

        The removed items get no events. Only the users who end with one of them are then asked.
        """
        rows = (
            (user, item, START - (len(items) - 2 - step) * DAY, "purchase")
            for user, items in self.sequences.items()
            for step, item in enumerate(items[:-2])
            if item not in removed
        )
        questions = [
            Question({"user": user, "events": [{"item": items[-2], "type": "purchase", "time": START}]}, {items[-1]})
            for user, items in self.sequences.items()
            if not removed or items[-1] in removed
        ]

        # A private property is no content, so the model cannot tell the removed items by it.
        catalog = ((item, "|".join(names), str(item in removed).lower()) for item, names in self.attributes.items())
        return Protocol(
            name,
            as_csv(["user", "item", "time", "type"], rows),
            questions,
            k=10,
            catalog=as_csv(["item", "categories", "removed"], catalog),
            settings={"items": {"properties": {"removed": "boolean"}, "private": ["removed"]}},
        )

    def a_tenth(self) -> frozenset[str]:
        return frozenset(random.Random(1).sample(sorted(self.attributes), len(self.attributes) // 10))


def beauty(folder: Path) -> Beauty:
    return Beauty(read_part(folder, "sequences"), read_part(folder, "attributes"))


def taobao(folder: Path) -> Protocol:
    """A user's views, then carts, then purchases, each shuffled, are a minute apart. Purchases are the goal."""
    shuffler = random.Random(1)
    steps: Counter[str] = Counter()
    rows = []
    for event_type in "view", "cart", "buy":
        for user, items in read_part(folder, event_type).items():
            for item in shuffler.sample(items, len(items)):
                rows.append((user, item, START + steps[user] * MINUTE, event_type))
                steps[user] += 1

    questions = [Question({"user": user}, set(items)) for user, items in read_part(folder, "test").items()]
    return Protocol(
        "taobao", as_csv(["user", "item", "time", "type"], rows), questions, k=10, settings={"for_you": {"goal": ["buy"]}}
    )


@dataclass
class Line:
    """A line of an invoice. A return has a quantity below 0, and a guest has no customer."""

    invoice: str
    customer: str
    item: str
    title: str
    quantity: int
    time: int


def read_invoices(file: Path) -> list[Line]:
    def line(row: dict[str, str]) -> Line:
        time = int(datetime.fromisoformat(row["InvoiceDate"]).replace(tzinfo=UTC).timestamp())
        return Line(row["InvoiceNo"], row["CustomerID"], row["StockCode"], row["Description"], int(row["Quantity"]), time)

    with file.open(newline="") as text:
        return sorted(map(line, csv.DictReader(text)), key=lambda line: line.time)


def invoice_events(lines: Iterable[Line]) -> bytes:
    rows = ((line.customer, line.item, line.time, "purchase", line.quantity, line.invoice) for line in lines)
    return as_csv(["user", "item", "time", "type", "value", "order"], rows)


def split_at_last_month(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    cut = lines[-1].time - 30 * DAY
    return [line for line in lines if line.time < cut], [line for line in lines if line.time >= cut]


def online_retail(lines: list[Line]) -> Protocol:
    """All but the last 30 days are uploaded. Each customer who has bought before is asked for their first invoice in those."""
    earlier, later = split_at_last_month(lines)
    customers = {line.customer for line in earlier if line.customer and line.quantity > 0}

    invoices: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for line in later:
        if line.customer in customers and line.quantity > 0:
            invoices[line.customer][line.invoice].add(line.item)

    questions = [Question({"user": customer}, next(iter(theirs.values()))) for customer, theirs in invoices.items()]
    titles = {line.item: line.title for line in earlier if line.customer}
    catalog = as_csv(["item", "title"], titles.items())
    return Protocol("online-retail", invoice_events(earlier), questions, k=20, include_seen=True, catalog=catalog)
