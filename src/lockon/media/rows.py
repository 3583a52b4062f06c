"""Results as lines of text: CSV, JSON Lines, MOTChallenge, and the table of targets."""

import json
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from lockon.box import Box
from lockon.errors import UsageError
from lockon.media.outputs import is_standard_output, is_stream, staged, writing
from lockon.result import Result


class RowFormat(NamedTuple):
    header: str
    lines: Callable[[Result], Iterator[str]]


def _csv_lines(result: Result) -> Iterator[str]:
    row = f"{result.frame},{result.time:.3f},{result.state},{_cells(result.box)},{result.confidence:.2f}"
    yield row if result.id is None else f"{row},{result.id}"


def _json_lines(result: Result) -> Iterator[str]:
    box = dict.fromkeys(Box._fields) if result.box is None else _rounded(result.box)
    candidates = [
        {"id": int(one.id), **_rounded(one.box), "probability": round(float(one.probability), 2)}
        for one in result.candidates
    ]
    row = {"frame": result.frame, "time": round(result.time, 3), "state": result.state, **box}
    row |= {"confidence": round(float(result.confidence), 2), "candidates": candidates}
    yield json.dumps(row if result.id is None else {**row, "id": result.id})


def _mot_lines(result: Result) -> Iterator[str]:
    """MOTChallenge counts frames and pixels from 1, and has no row where there is no box."""
    if result.box is not None:
        id = 1 if result.id is None else result.id
        yield f"{result.frame + 1},{id},{_cells(result.box.shifted(1, 1))},{result.confidence:.2f},-1,-1,-1"


def _target_lines(result: Result) -> Iterator[str]:
    for target in result.candidates:
        yield f"{result.frame},{result.time:.3f},{target.id},{_cells(target.box)},{target.probability:.2f}"


def _cells(box: Box | None) -> str:
    return ",,," if box is None else ",".join(f"{value:z.1f}" for value in box)


def _rounded(box: Box) -> dict[str, float]:
    return {name: round(float(value), 1) for name, value in box._asdict().items()}


CSV = RowFormat("frame,time,state,x,y,w,h,confidence\n", _csv_lines)
TARGETS = RowFormat("frame,time,id,x,y,w,h,probability\n", _target_lines)
_BY_SUFFIX = {".csv": CSV, ".jsonl": RowFormat("", _json_lines), ".txt": RowFormat("", _mot_lines)}


class RowWriter:
    """Flushes each frame's rows, so that a pipe sees them at once and a killed run keeps them."""

    def __init__(self, stream: TextIO, row_format: RowFormat = CSV, name: Path | str = "the rows") -> None:
        self._stream, self._name = stream, name
        self._header, self._lines = row_format

    def write(self, *results: Result) -> None:
        """One frame's results."""
        if not results:
            return
        header = (
            self._header
            if results[0].id is None or self._lines is not _csv_lines
            else self._header.replace("\n", ",id\n")
        )
        with writing(self._name):
            self._stream.write(header + "".join(f"{line}\n" for result in results for line in self._lines(result)))
            self._stream.flush()
        self._header = ""


@contextmanager
def open_rows(path: Path | None, row_format: RowFormat | None = None) -> Iterator[RowWriter]:
    """Rows in `path` or on standard output, by default in the format that a suffix names, and in a pipe as CSV."""
    row_format = row_format or (_BY_SUFFIX.get(path.suffix.lower()) if path else None)
    if path is None or is_standard_output(path):
        yield RowWriter(sys.stdout, row_format or CSV)
        return
    if row_format is None and not is_stream(path):
        raise UsageError(f"cannot tell the format of {path}: end its name with {', '.join(_BY_SUFFIX)}")
    with staged(path) as partial, rows_in(partial, row_format or CSV, path) as rows:
        yield rows


@contextmanager
def rows_in(file: Path, row_format: RowFormat = CSV, name: Path | None = None) -> Iterator[RowWriter]:
    """Straight into `file`, which messages call `name`."""
    with writing(name or file):
        try:
            with file.open("w", encoding="utf-8", newline="") as stream:
                yield RowWriter(stream, row_format, name or file)
        except BaseException:
            _drop_half_row(file)
            raise


def _drop_half_row(path: Path) -> None:
    """A full disk can cut a row in the middle of a number, which would be read as another number."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            whole = content.rfind(b"\n") + 1
        os.truncate(path, whole)
