"""The body of an upload, which can be sent more than once without being held in memory."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd

from covisit._json_lines import write_json_lines

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str] | bytes | IO[bytes] | io.BufferedIOBase
"""A DataFrame, a file's path, a file's content, or a file that is open for reading bytes."""

CHUNK_BYTES = 1 << 18

# A copy that is larger than this goes to disk.
IN_MEMORY_BYTES = 1 << 22

# The server tells formats by their content. It needs the media type only to tell records of texts from one text.
JSON_LINES = "application/jsonl"
CSV = "text/csv"
ANY_FILE = "application/octet-stream"


@dataclass(frozen=True)
class Body:
    file: IO[bytes]
    size: int
    """The file's size at the start. A log that has grown since then is still sent as the same bytes."""
    media_type: str

    def chunks(self) -> Iterator[bytes]:
        """Reads the content from its start."""
        self.file.seek(0)

        left = self.size
        while left > 0:
            chunk = self.file.read(min(left, CHUNK_BYTES))
            if not chunk:
                raise OSError(f"{self.file.name} became shorter while it was being uploaded.")
            left -= len(chunk)
            yield chunk


@contextmanager
def open_body(data: Data) -> Iterator[Body]:
    """Opens a regular file where it is. Anything else is first written to a temporary one."""
    path = path_of(data)
    if path is not None and path.is_file():
        with path.open("rb") as file:
            yield Body(file, os.fstat(file.fileno()).st_size, _media_type(data))
        return

    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as copy:
        _write(data, copy)
        yield Body(copy, copy.tell(), _media_type(data))


def path_of(data: Data) -> Path | None:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else None


def _write(data: Data, copy: IO[bytes]) -> None:
    if isinstance(data, str | os.PathLike):  # It may be a named pipe. If it is nothing, this raises the usual error.
        with Path(data).expanduser().open("rb") as file:
            shutil.copyfileobj(file, copy)
    elif isinstance(data, pd.DataFrame):
        write_json_lines(data, copy)
    elif isinstance(data, bytes):
        copy.write(data)
    elif hasattr(data, "read") and not isinstance(data, io.TextIOBase):
        shutil.copyfileobj(data, copy)
    else:
        raise TypeError(
            f'A {type(data).__name__} cannot be uploaded. Give a pandas DataFrame, a path, bytes or a file opened with "rb".'
        )


def _media_type(data: Data) -> str:
    if isinstance(data, pd.DataFrame):
        return JSON_LINES

    path = path_of(data)
    name = path.name.lower().removesuffix(".gz").removesuffix(".zst") if path else ""
    if name.endswith((".csv", ".tsv")):
        return CSV
    return JSON_LINES if name.endswith((".json", ".jsonl", ".ndjson")) else ANY_FILE
