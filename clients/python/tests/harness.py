"""What several test modules share."""

from pathlib import Path

import pandas as pd

CHECKOUT = Path(__file__).resolve().parents[3]
RATINGS = CHECKOUT / "examples" / "ratings.csv"

ADMIN_KEY = "a-made-up-key-for-the-python-tests"

# Bounds every wait, in seconds, so that a hang fails.
PATIENCE = 120


def cells(frame: pd.DataFrame, *columns: str) -> list[list[object]]:
    """Returns some columns row by row, with None for every kind of missing value."""
    rows = frame[list(columns)].itertuples(index=False)
    return [[None if pd.isna(cell) is True else cell for cell in row] for row in rows]


def dtypes(frame: pd.DataFrame) -> list[tuple[str, str]]:
    return [(str(name), str(dtype)) for name, dtype in frame.dtypes.items()]


def press_ctrl_c(seconds: float) -> None:
    """Stands in for time.sleep."""
    raise KeyboardInterrupt
