"""Upload a text in Latin script, and compare every pair under each tokenizer with a naive count."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable

import icu

import report
from harness import WAIT, Server, serve
from scores import g_squared

WINDOW = 2
LONGEST_WORD = 512
FIGURES = ("relative_frequency", "pmi", "log_dice", "t_score", "llr")

Pair = tuple[str, str]

# ICU's root rules leave the colon out of the characters that join letters; its Swedish rules follow UAX #29.
BREAKER = icu.BreakIterator.createWordInstance(icu.Locale("sv"))


def unicode_tokens(line: str) -> list[str]:
    text = icu.UnicodeString(unicodedata.normalize("NFC", line))
    BREAKER.setText(text)
    ends = list(BREAKER)
    segments = (str(text[start:end]) for start, end in zip([0, *ends], ends, strict=False))
    return [segment for segment in segments if any(unicodedata.category(c)[0] in "LN" for c in segment)]


def hadoop_tokens(line: str) -> list[str]:
    fields = re.findall("[^ ]+", line)
    return [re.sub("[^A-Za-z0-9_]", "", field) for field in fields] if len(fields) >= 2 else []


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {"unicode": unicode_tokens, "whitespace": str.split, "hadoop": hadoop_tokens}


def count(text: str, tokenize: Callable[[str], list[str]]) -> Counter[Pair]:
    """Count N(w, n) line by line. An emptied token is the neighbor ""."""
    pairs: Counter[Pair] = Counter()
    for line in re.split("\r\n|\r|\n", text):
        tokens = tokenize(line)
        for i, word in enumerate(tokens):
            for neighbor in tokens[max(i - WINDOW, 0) : i] + tokens[i + 1 : i + 1 + WINDOW]:
                if word and max(len(word.encode()), len(neighbor.encode())) <= LONGEST_WORD:
                    pairs[word, neighbor] += 1
    return pairs


def figures(n: int, r: int, k: int, t: int) -> list[float]:
    """Return a pair's FIGURES. The letters are those of docs/words.md."""
    e = r * k / t
    return [n / r, math.log2(n / e), 14 + math.log2(2 * n / (r + k)), (n - e) / math.sqrt(n), g_squared(n, r, k, t)]


def stored_pairs(server: Server, dataset: str) -> dict[Pair, int]:
    query = f"SELECT word, neighbor, count FROM covisit.word_pairs WHERE dataset = '{dataset}'"
    rows = list(csv.reader(io.StringIO(server.psql(f"COPY ({query}) TO STDOUT CSV"))))
    pairs = {(word, neighbor): int(n) for word, neighbor, n in rows}
    if len(pairs) != len(rows):
        raise RuntimeError("the view repeats a pair")
    return pairs


def check(server: Server, tokenizer: str, pairs: Counter[Pair]) -> None:
    """Compare the count of every pair, and the best 1,000 pairs by each figure."""
    want = {pair: n for pair, n in pairs.items() if pair[1]}
    got = stored_pairs(server, "check")
    wrong_counts = sum(want.get(pair) != got.get(pair) for pair in want.keys() | got.keys())
    report.require_none_wrong(f"pairs under the tokenizer {tokenizer}", len(want), wrong_counts)

    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for (word, neighbor), n in pairs.items():
        rows[word] += n
        columns[neighbor] += n

    total = pairs.total()
    expected = {(w, x): figures(n, rows[w], columns[x], total) for (w, x), n in want.items()}

    compared = wrong_figures = 0
    for i, figure in enumerate(FIGURES):
        served = server.call("GET", f"check/word-pairs?sort={figure}&limit=1000")["results"]
        best_values = sorted((values[i] for values in expected.values()), reverse=True)[:1000]
        for row, best in zip(served, best_values, strict=True):
            own = expected.get((row["word"], row["neighbor"]), [math.nan] * len(FIGURES))[i]
            wrong_figures += not all(math.isclose(row[figure], value, rel_tol=1e-9, abs_tol=1e-8) for value in (own, best))
        compared += len(served)
    report.require_none_wrong("figures of the best pairs", compared, wrong_figures)


def run(body: bytes) -> None:
    report.heading(f"Word pairs beside a naive count; {len(body) / 1e6:.1f} MB of text")
    with serve() as server:
        server.call("POST", f"check/texts?name=text&{WAIT}", body)
        for name, tokenize in TOKENIZERS.items():
            server.call("PATCH", f"check/settings?{WAIT}", {"texts": {"tokenizer": name, "window": WINDOW}})
            check(server, name, count(body.decode("utf-8-sig"), tokenize))
