"""Upload texts, and compare their concordances, n-grams and keywords with naive counts and with NLTK's."""

import json
import math
import random
import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlencode

from nltk import BigramAssocMeasures, ConcordanceIndex, FreqDist, ngrams

import report
from harness import WAIT, Json, Server, serve
from scores import g_squared
from words import TOKENIZER

HAN = re.compile("[\u4e00-\u9fff]")


@dataclass
class Book:
    """A file as a dataset of two texts, its halves, under the scope `document`."""

    dataset: str
    halves: list[str]
    tokens: list[list[str]]


def exported(server: Server, dataset: str, table: str, **parameters: object) -> list[Json]:
    response = server.request("GET", f"/v1/datasets/{dataset}/export/{table}?format=jsonl&{urlencode(parameters)}")
    if response.status != 200:
        raise RuntimeError(response.body.decode())
    return [json.loads(line) for line in response.body.splitlines()]


def upload(server: Server, dataset: str, file: bytes, dictionary: list[str]) -> Book:
    """Latin script is tokenized here. There is no independent way to cut Chinese alike, so those tokens are covisit's own."""
    text = file.decode("utf-8-sig")
    middle = text.index("\n", len(text) // 2) + 1
    halves = [text[:middle], text[middle:]]

    settings = {"texts": {"scope": "document", "dictionary": dictionary}}
    server.call("PATCH", f"{dataset}/settings", settings)
    records = json.dumps([{"name": str(i), "text": half, "half": i} for i, half in enumerate(halves)]).encode()
    server.request("POST", f"/v1/datasets/{dataset}/texts?{WAIT}", records, {"Content-Type": "application/json"})

    if len(HAN.findall(text)) < len(text) / 2:
        return Book(dataset, halves, [TOKENIZER.tokenize(half) for half in halves])

    tokens: list[list[str]] = [[], []]
    for line in exported(server, dataset, "concordance", q="*", width=0):
        tokens[int(line["text"])].append(line["match"])
    for half, its_tokens in zip(halves, tokens, strict=True):
        if HAN.findall("".join(its_tokens)) != HAN.findall(half):
            raise RuntimeError("the tokens do not have the text's characters")
    return Book(dataset, halves, tokens)


def check_concordances(server: Server, book: Book, dictionary: list[str]) -> tuple[int, int]:
    """Return how many phrases were asked for, and for how many a total or a line is wrong."""
    chance = random.Random(1)
    indexes = [ConcordanceIndex(tokens) for tokens in book.tokens]
    encoded = [half.encode() for half in book.halves]
    counts = {
        n: Counter(gram for tokens in book.tokens for gram in zip(*(tokens[i:] for i in range(n)), strict=False))
        for n in (1, 2, 3)
    }

    starts = chance.sample(range(len(book.tokens[0]) - 3), 300)
    phrases = [book.tokens[0][start : start + 1 + i % 3] for i, start in enumerate(starts)]

    wrong = 0
    for phrase in phrases:
        answer = server.call("GET", f"{book.dataset}/concordance?{urlencode({'q': ' '.join(phrase), 'limit': 50})}")
        by_nltk = sum(len(index.find_concordance(phrase)) for index in indexes)
        wrong += not answer["total"] == counts[len(phrase)][tuple(phrase)] == by_nltk

        for line in answer["results"]:
            text, offset = encoded[int(line["text"])], line["offset"]
            wrong += not text.endswith(line["left"].encode(), 0, offset)
            wrong += not text.startswith((line["match"] + line["right"]).encode(), offset)

    for word in dictionary:
        total = server.call("GET", f"{book.dataset}/concordance?{urlencode({'q': word})}")["total"]
        wrong += total != "".join(book.halves).count(word)

    return len(phrases) + len(dictionary), wrong


def check_ngrams(server: Server, book: Book) -> tuple[int, int]:
    """Return how many n-grams there are of 2 to 6 words, and how many are wrong or out of order."""
    total = wrong = 0
    for n in range(2, 7):
        by_half = [Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)) for tokens in book.tokens]
        naive = by_half[0] + by_half[1]
        wrong += naive != Counter(FreqDist(gram for tokens in book.tokens for gram in ngrams(tokens, n)))

        want = [(gram, count, sum(gram in half for half in by_half)) for gram, count in naive.items()]
        want.sort(key=lambda row: (-row[1], row[0]))

        first_page = server.call("GET", f"{book.dataset}/ngrams?n={n}&limit=100")["results"]
        for rows, expected in ((exported(server, book.dataset, "ngrams", n=n), want), (first_page, want[:100])):
            got = [(tuple(row["words"]), row["count"], row["texts"]) for row in rows]
            wrong += sum(mine != theirs for mine, theirs in zip(got, expected, strict=True))
        total += len(want)

    return total, wrong


def check_keywords(rows: list[Json], own: list[str], reference: list[str]) -> tuple[int, int]:
    """Return how many words two sides have, and how many have a wrong figure or place."""
    here, there = Counter(own), Counter(reference)
    tokens = len(own) + len(reference)
    wrong = len({row["word"] for row in rows} ^ (here.keys() | there.keys()))

    for row, following in zip(rows, [*rows[1:], rows[-1]], strict=True):
        a, b = here[row["word"]], there[row["word"]]

        naive = g_squared(a, a + b, len(own), tokens)
        by_nltk = BigramAssocMeasures.likelihood_ratio(a, (a + b, len(own)), tokens)
        sign = -1 if a * len(reference) < b * len(own) else 1
        log_ratio = math.log2(max(a, 0.5) / len(own) / (max(b, 0.5) / len(reference)))

        pairs = ((row["llr"], naive), (row["llr"], sign * by_nltk), (row["log_ratio"], log_ratio))
        is_close = all(math.isclose(mine, theirs, rel_tol=1e-9, abs_tol=1e-8) for mine, theirs in pairs)
        wrong += not (is_close and (row["count"], row["reference_count"]) == (a, b) and row["llr"] >= following["llr"])

    return len(rows), wrong


def run(files: list[bytes], dictionary: list[str]) -> None:
    """Each file is in Latin script or in Chinese. The dictionary's words must have the totals of a plain search."""
    with serve() as server:
        books = [upload(server, f"book{i}", file, dictionary) for i, file in enumerate(files)]

        for file, book, other in zip(files, books, [*books[1:], books[0]], strict=True):
            report.heading(f"The index of words beside naive counts and NLTK's; {len(file) / 1e6:.1f} MB of text")
            by_filter = exported(server, book.dataset, "keywords", filter="text.half == 0")
            by_reference = exported(server, book.dataset, "keywords", reference=other.dataset)
            whole, reference = ([token for half in each.tokens for token in half] for each in (book, other))

            report.require_none_wrong("concordances", *check_concordances(server, book, dictionary))
            report.require_none_wrong("n-grams", *check_ngrams(server, book))
            report.require_none_wrong("keywords of its first half", *check_keywords(by_filter, book.tokens[0], book.tokens[1]))
            report.require_none_wrong("keywords against the other text", *check_keywords(by_reference, whole, reference))
