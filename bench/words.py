"""Word pairs in a window of 2, beside NLTK: the counting alone, and from the start of an upload to the first answer."""

import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from nltk import BigramCollocationFinder, RegexpTokenizer

import report
from harness import Json, Server, in_process, saved, serve
from loading import upload_and_ask

WINDOW = 2

Pairs = Counter[tuple[str, str]]

# UAX #29 for Latin script. NLTK's word_tokenize is several times slower, and cuts words differently.
TOKENIZER = RegexpTokenizer(r"_*[^\W_]\w*(?:(?:(?<=[^\W\d_])[.:'\u2018\u2019](?=[^\W\d_])|(?<=\d)[.,;'\u2018\u2019](?=\d))\w+)*")


def tokenized(file: Path) -> list[list[str]]:
    lines: list[list[str]] = TOKENIZER.tokenize_sents(file.read_text(encoding="utf-8-sig").split("\n"))
    return lines


def padded(file: Path) -> list[str | None]:
    """Put enough of NLTK's padding between lines that no window reaches across."""
    tokens: list[str | None] = []
    for line in tokenized(file):
        tokens += line
        tokens += [None] * WINDOW
    return tokens


def nltk_finder(file: Path) -> Pairs:
    """Count each word with those to its right, from which both directions follow."""
    pairs: Pairs = BigramCollocationFinder.from_words(padded(file), window_size=WINDOW + 1).ngram_fd
    return pairs


def nltk_and_counter(file: Path) -> Pairs:
    """Leave only the tokenizing to NLTK, and count in the standard library's C loop."""
    tokens = padded(file)
    pairs: Counter[tuple[str | None, str | None]] = Counter()
    for distance in range(1, WINDOW + 1):
        pairs.update(zip(tokens, tokens[distance:], strict=False))
    return pairs  # type: ignore[return-value]  # The pairs with padding are left for the untimed check to drop.


PEERS: dict[str, Callable[[Path], Pairs]] = {"NLTK's finder": nltk_finder, "NLTK's tokenizer and a Counter": nltk_and_counter}


def require_agreement(server: Server, rightward: Pairs, counted: float) -> None:
    """Fail unless a peer's pairs, taken both ways, are those that the server stored, and as many as were counted in process."""
    want: Pairs = Counter()
    for (word, neighbor), n in rightward.items():
        if word and neighbor:
            want[word, neighbor] += n
            want[neighbor, word] += n

    rows = server.psql("SELECT word, neighbor, count FROM covisit.word_pairs WHERE dataset = 'timed'").splitlines()
    got = {(word, neighbor): int(n) for word, neighbor, n in (row.split("|") for row in rows)}
    if differing := got.items() ^ want.items():
        raise RuntimeError(f"covisit and NLTK disagree on {len(differing)} pairs, such as {sorted(differing)[:5]}")
    if counted != len(want):
        raise RuntimeError(f"covisit counts {counted:.0f} pairs in process, and NLTK {len(want)}")


def run(body: bytes, runs: int) -> None:
    report.heading(f"Word pairs, window {WINDOW}; {len(body) / 1e6:.1f} MB of text")
    commonest = Counter(re.findall(r"\w+", body.decode())).most_common(1)[0][0]
    counting: list[float] = []
    uploading: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in PEERS}

    with saved(body) as file, serve() as server:

        def check(_: Json) -> None:
            if not uploading:  # Comparing every pair is slow, so only the first run does it.
                for peer in PEERS.values():
                    require_agreement(server, peer(Path(file)), counted)

        for _ in range(runs):
            seconds, counted = in_process("words", file)
            counting.append(seconds)
            uploading.append(upload_and_ask(server, "texts", body, f"words/{quote(commonest)}/neighbors", check))
            for name, peer in PEERS.items():
                started = time.perf_counter()
                pairs = peer(Path(file))
                theirs[name].append(time.perf_counter() - started)
                del pairs  # Freeing them is no part of a timing.

    report.line("covisit, tokenizing and counting", counting, "s")
    report.line("covisit, upload to first answer", uploading, "s")
    for name, times in theirs.items():
        report.line(name, times, "s")
        report.line("  over covisit's tokenizing and counting", report.ratios(times, counting), "times", ("at least", 15))
        report.line("  over covisit's upload to first answer", report.ratios(times, uploading), "times", ("at least", 3))
