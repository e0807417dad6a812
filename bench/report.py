"""Prints the lines of the benchmark's table as they are measured."""

import operator
import statistics
from collections.abc import Sequence

from harness import spread

_MEETS = {"at least": operator.ge, "at most": operator.le}


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def line(what: str, values: Sequence[float], unit: str = "", target: tuple[str, float] | None = None) -> None:
    """Print a median with its range and, if there is a target such as ("at least", 3), whether the median meets it."""
    verdict = ""
    if target:
        relation, bound = target
        verdict = f"{relation} {bound:g}: {'met' if _MEETS[relation](statistics.median(values), bound) else 'MISSED'}"
    print(f"  {what:<58}{spread(values) + ' ' + unit:<40}{verdict}".rstrip(), flush=True)


def require_none_wrong(what: str, compared: int, wrong: int) -> None:
    """Print the outcome of a comparison with a naive count, and fail if anything differs."""
    print(f"  of {compared:,} {what}, {wrong:,} differ", flush=True)
    if wrong or not compared:
        raise RuntimeError(f"the {what} are not those of a naive count")


def ratios(these: Sequence[float], those: Sequence[float]) -> list[float]:
    """Divide run by run, since a drift in the machine's speed affects two adjacent runs alike."""
    return [this / that for this, that in zip(these, those, strict=True)]
