"""Reads the layouts in which the public data sets come."""

import gzip
from collections.abc import Sequence
from pathlib import Path


def read_lists(files: Sequence[Path]) -> dict[str, list[str]]:
    """Read lines of `key item item …`, which may be gzipped. A key may have a line in each file."""
    lists: dict[str, list[str]] = {}
    for file in files:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for key, *items in filter(None, map(str.split, content.decode().splitlines())):
            lists.setdefault(key, []).extend(items)
    return lists


def rating_rows(file: bytes) -> list[list[str]]:
    """Return the `user, item, rating, time` of each line of MovieLens's or MovieTweetings's layout."""
    return [line.replace("::", ",").split(",") for line in file.decode().splitlines() if line[0].isdigit()]
