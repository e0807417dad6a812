"""Tells the caller what is no error, but should not pass unseen."""

import inspect
import warnings
from collections.abc import Iterable


class NoteWarning(UserWarning):
    """One of the server's `notes`, such as why a list is empty or a cell was not stored."""


class DataWarning(UserWarning):
    """Something is wrong with the data: rows were skipped, IDs may have lost digits, or an experiment's split is broken."""


def warn(message: str, category: type[Warning]) -> None:
    """Issues a warning that points at the line which called the package."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back

    warnings.warn(message, category, stacklevel=level)


def warn_of_notes(notes: Iterable[str]) -> None:
    for note in notes:
        warn(note, NoteWarning)
