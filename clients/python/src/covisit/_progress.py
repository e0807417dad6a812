"""Progress bars, which show only where somebody is watching."""

import sys
from typing import NoReturn

from tqdm import tqdm

# Most work ends sooner than this many seconds, and then shows no bar.
DELAY = 0.5


class Progress:
    """Makes bars on standard error. Unless told, it shows them only on a terminal or in a notebook."""

    def __init__(self, shown: bool | None) -> None:
        self._shown = shown

    def bytes_bar(self, label: str, total: int | None) -> "tqdm[NoReturn]":
        return tqdm(desc=label, total=total, unit="B", unit_scale=True, delay=DELAY, leave=False, disable=self._hidden())

    def share_bar(self, label: str) -> "tqdm[NoReturn]":
        """Returns a bar that goes from 0 to 1, and whose clock runs even while that share stands still."""
        layout = "{l_bar}{bar}| {elapsed}{postfix}"
        return tqdm(desc=label, total=1, bar_format=layout, miniters=0, delay=DELAY, leave=False, disable=self._hidden())

    def _hidden(self) -> bool:
        if self._shown is not None:
            return not self._shown

        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        return not (on_terminal or in_notebook)
