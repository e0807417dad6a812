"""Send made-up uploads that are hard on memory or CPU to servers with a limit on their data."""

import io
import json
import random
import socket
import subprocess
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import report
from harness import WAIT, Response, Server, serve
from memory import capped

MIB = 1 << 20
XML_NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
PACKAGE_NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zstd(data: bytes, *flags: str) -> bytes:
    return subprocess.run(["zstd", "-q", *flags], input=data, check=True, stdout=subprocess.PIPE).stdout


def ratings(rows: int) -> bytes:
    draw = random.Random(1)
    lines = (f"user{draw.randrange(rows // 10)},item{draw.randrange(10_000)},4\n" for _ in range(rows))
    return ("user,item,rating\n" + "".join(lines)).encode()


def workbook(strings: int) -> bytes:
    """Return a workbook of one rating, and many shared strings."""
    texts = "".join(f"<si><t>text {i}</t></si>" for i in range(strings))
    parts = {
        "_rels/.rels": f"<Relationships {PACKAGE_NAMESPACE}>"
        f'<Relationship Type="{RELATIONSHIPS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook {XML_NAMESPACE} xmlns:r="{RELATIONSHIPS}">'
        '<sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships {PACKAGE_NAMESPACE}>"
        '<Relationship Id="r1" Target="worksheets/sheet1.xml"/></Relationships>',
        "xl/worksheets/sheet1.xml": f"<worksheet {XML_NAMESPACE}><sheetData>"
        '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c><v>4</v></c></row></sheetData></worksheet>',
        "xl/sharedStrings.xml": f"<sst {XML_NAMESPACE}>{texts}</sst>",
    }

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def long_text() -> bytes:
    """Return a text just under the limit of 128 MiB."""
    line = b"call me a made-up line of plain words that comes again and again\n"
    return line * (128 * MIB // len(line))


def outcome(response: Response) -> str:
    """Return a status with its error's code or its job's state."""
    answer = json.loads(response.body) if "json" in response.headers.get("Content-Type", "") else {}
    job = answer.get("job") or {}
    return " ".join(str(part) for part in (response.status, answer.get("code"), job.get("state"), job.get("error")) if part)


def send_newlines(server: Server) -> socket.socket:
    body = zstd(b"\n" * (256 * MIB)) * 56
    host, port = server.address.split(":")
    connection = socket.create_connection((host, int(port)))
    connection.sendall(b"POST /v1/datasets/a/ratings HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body))
    connection.sendall(body)
    return connection


def newlines() -> None:
    report.heading("15 GB of newlines in zstd")
    with serve() as server:
        with send_newlines(server):
            time.sleep(1)

        before = server.cpu_seconds()
        time.sleep(5)
        report.line("CPU in the 5 s after the client has gone", [server.cpu_seconds() - before], "s")

        staying = send_newlines(server)
        time.sleep(1)
        started = time.monotonic()

    report.line("from SIGTERM to exit, with the client still there", [time.monotonic() - started], "s")
    staying.close()


def at_once(server: Server, what: str, route: str, body: bytes, clients: int) -> None:
    def upload(client: int) -> str:
        try:
            return outcome(server.request("POST", f"/v1/datasets/d{client % 8}/{route}", body))
        except ConnectionError:
            return "closed while sending"

    with ThreadPoolExecutor(clients) as pool:
        print(f"  {clients} x {what}: {dict(Counter(pool.map(upload, range(clients))))}", flush=True)


def crowds() -> None:
    rows = ratings(500_000)
    wide_window = zstd(rows, "--long=27")
    book = workbook(300_000)
    text = zstd(long_text())

    for budget_mib in (256, 1536):
        report.heading(f"Many uploads at once, with a budget of {budget_mib} MiB")
        with capped(limit=budget_mib * MIB * 4 // 3) as server:  # A budget is three quarters of the limit.
            server.call("POST", "source/ratings", rows)
            parquet = server.request("GET", "/v1/datasets/source/export/ratings?format=parquet").body
            server.call("DELETE", "source")

            at_once(server, "500,000 ratings", "ratings?dry_run=true", rows, 32)
            at_once(server, "the same in a zstd window of 128 MiB", "ratings?dry_run=true", wide_window, 32)
            at_once(server, "the same as Parquet", "ratings?dry_run=true", parquet, 32)
            at_once(server, "a workbook of 300,000 texts", "ratings?dry_run=true", book, 32)
            at_once(server, "a text of 128 MiB", "texts?dry_run=true", text, 32)
            at_once(server, "30,000 ratings", "ratings?dry_run=true", ratings(30_000), 500)


def smallest_budget() -> None:
    report.heading("5 million ratings with --memory=128MiB")
    with serve(flags=["--memory=128MiB"]) as server:
        print("  " + outcome(server.request("POST", "/v1/datasets/a/ratings", ratings(5_000_000))))
        report.line("peak resident memory", [server.memory_mb()], "MB")


def small_uploads() -> None:
    report.heading("Uploads of one event")
    with serve() as server:
        for route in ("events?dry_run=true", "events"):
            before = server.cpu_seconds()
            for i in range(3000):
                server.call("POST", "a/" + route, b'{"user": %d, "item": 1}' % i)
            report.line(route, [(server.cpu_seconds() - before) / 3000 * 1e6], "CPU µs each")


def extremes() -> None:
    def words(count: int) -> bytes:
        return "".join(f"w{i:x} " for i in range(count)).encode()

    def dishes(count: int, restaurants: int) -> bytes:
        return ("dish_id,restaurant_id,rating,sales\n" + "".join(f"{i},{i % restaurants},5,10\n" for i in range(count))).encode()

    text_reads = ["word-pairs?offset=2000000", "export/texts?format=csv", "export/texts?format=parquet"]
    dish_reads = ["top-restaurants", "top-restaurants?offset=999000", "restaurants/0", "export/dishes"]
    cases: list[tuple[str, str, Callable[[], bytes], list[str]]] = [
        ("a text of 128 MiB", "texts", long_text, text_reads),
        ("128 MiB with no place to cut it", "texts", lambda: b"a-" * (64 * MIB), []),
        ("2 million distinct words", "texts", lambda: words(2_000_000), text_reads[:1]),
        ("10 million distinct words", "texts", lambda: words(10_000_000), []),
        ("a million restaurants that tie", "restaurants", lambda: dishes(1_000_000, 1_000_000), dish_reads),
        ("one restaurant with 1.9 million dishes", "restaurants", lambda: dishes(1_900_000, 1), dish_reads),
    ]

    report.heading("Extremes of words and restaurants, with a budget of 1536 MiB")
    with capped() as server:
        for what, route, body, reads in cases:
            print(f"  {what}: " + outcome(server.request("POST", f"/v1/datasets/a/{route}?{WAIT}", body())))
            for read in reads:
                print(f"    {read}: " + outcome(server.request("GET", "/v1/datasets/a/" + read)), flush=True)
            server.request("DELETE", "/v1/datasets/a")


def run() -> None:
    newlines()
    crowds()
    smallest_budget()
    small_uploads()
    extremes()
