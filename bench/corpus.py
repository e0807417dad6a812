"""The index of words: a concordance beside a scan with a regular expression, trigrams beside NLTK's, and one more text."""

import re
import statistics
from collections import Counter
from collections.abc import Callable
from urllib.parse import urlencode

from nltk import FreqDist, ngrams

import report
from harness import Json, Server, serve, timed
from words import TOKENIZER

PAGE = 10

Trigram = tuple[str, str, str]


def ask(server: Server, route: str, **parameters: object) -> Json:
    return server.call("GET", f"corpus/{route}?{urlencode(parameters)}")


def median_seconds(work: Callable[[], object]) -> float:
    """Time work that is too short to time once."""
    return statistics.median(timed(work) for _ in range(9))


def scan(text: str, pattern: re.Pattern[str]) -> tuple[int, list[str]]:
    """Return how many matches a text has, and the first page of them with some context."""
    spans = [match.span() for match in pattern.finditer(text)]
    return len(spans), [text[max(start - 40, 0) : end + 40] for start, end in spans[:PAGE]]


def patterns(words: list[str]) -> dict[str, re.Pattern[str]]:
    """Return the usual pattern for a phrase, and one that starts with a literal, for which Python has a far quicker search."""
    first, rest = re.escape(words[0]), "".join(r"[\W_]+" + re.escape(word) for word in words[1:])
    return {
        "the usual pattern": re.compile(rf"\b{first}{rest}\b"),
        "a pattern tuned for speed": re.compile(rf"{first}(?<!\w{first}){rest}\b"),
    }


def compare_concordances(server: Server, text: str, what: str, words: list[str], runs: int) -> None:
    def first_page() -> Json:
        return ask(server, "concordance", q=" ".join(words), limit=PAGE)

    total = first_page()["total"]
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in patterns(words)}

    for _ in range(runs):
        ours.append(median_seconds(first_page))
        for name, pattern in patterns(words).items():
            theirs[name].append(timed(lambda pattern=pattern: scan(text, pattern)))  # type: ignore[misc]

    # A pattern's word boundaries are not quite those of UAX #29, and its matches cannot overlap.
    for pattern in patterns(words).values():
        if abs(scan(text, pattern)[0] - total) > total / 10:
            raise RuntimeError(f"covisit finds {total} lines for {words}, and {pattern.pattern} {scan(text, pattern)[0]}")

    report.line(f"covisit, {what} ({total:,} lines)", [1000 * seconds for seconds in ours], "ms")
    for name, times in theirs.items():
        report.line(f"  {name}", [1000 * seconds for seconds in times], "ms")
        report.line("    over covisit", report.ratios(times, ours), "times", ("at least", 20))


def commonest_trigrams(lines: list[list[str]]) -> list[tuple[Trigram, int]]:
    commonest: list[tuple[Trigram, int]] = FreqDist(gram for line in lines for gram in ngrams(line, 3)).most_common(PAGE)
    return commonest


def compare_trigrams(server: Server, lines: list[list[str]], runs: int) -> None:
    """NLTK is given its tokens, as covisit has its index."""
    ours: list[float] = []
    theirs: list[float] = []
    answers: list[Json] = []
    counted: list[list[tuple[Trigram, int]]] = []

    for _ in range(runs):
        ours.append(timed(lambda: answers.append(ask(server, "ngrams", n=3, limit=PAGE))))
        theirs.append(timed(lambda: counted.append(commonest_trigrams(lines))))

    if [row["count"] for row in answers[0]["results"]] != [count for _, count in counted[0]]:
        raise RuntimeError(f"covisit's trigrams are {answers[0]}, and NLTK's {counted[0]}")

    report.line("covisit, the commonest trigrams", ours, "s")
    report.line("NLTK's ngrams and FreqDist", theirs, "s")
    report.line("  over covisit", report.ratios(theirs, ours), "times", ("at least", 5))


def run(body: bytes, runs: int) -> None:
    text = body.decode("utf-8-sig")
    lines: list[list[str]] = TOKENIZER.tokenize_sents(text.split("\n"))
    by_count = [word for word, _ in Counter(word for line in lines for word in line).most_common()]

    with serve() as server:
        built = server.call("POST", "corpus/texts?name=all&wait=true&timeout=600", body)["job"]["result"]
        tokens = built["tokens"]
        stored = int(server.psql("SELECT sum(octet_length(bytes)) FROM covisit.token_stream_parts"))

        report.heading(f"The index of words; {tokens:,} tokens of {built['words']:,} words in {len(body) / 1e6:.0f} MB")
        report.line("the index in memory", [built["index_bytes"] / tokens], "bytes a token", ("at most", 10))
        report.line("the index in Postgres", [stored / tokens], "bytes a token", ("at most", 10))
        server.settle()

        middling = by_count[200]
        before = ask(server, f"words/{middling}/neighbors", window=1, direction="left")["results"][0]["word"]
        compare_concordances(server, text, "a middling word", [middling], runs)
        compare_concordances(server, text, "a phrase", [before, middling], runs)
        compare_concordances(server, text, "the commonest word", by_count[:1], runs)

        compare_trigrams(server, lines, runs)

        def neighbors() -> Json:
            return ask(server, f"words/{middling}/neighbors", window=5)

        report.line("neighbors under a query's own window", [timed(neighbors) for _ in range(runs)], "s")

        added = [server.call("POST", f"corpus/texts?name={i}&wait=true", b"One more text.")["job"]["result"] for i in range(runs)]
        if any(result["tokenized_texts"] != 1 for result in added):
            raise RuntimeError(f"adding one text has tokenized others: {added}")

        report.line("the first build", [built["milliseconds"] / 1000], "s")
        report.line("a build after one more text", [result["milliseconds"] / 1000 for result in added], "s")
