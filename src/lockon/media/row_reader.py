"""Rows read back, from any of the formats in which they are written."""

import json
import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.errors import SourceError, UsageError
from lockon.media.cells import Line, read_text
from lockon.media.footage import Footage
from lockon.media.tables import MOT_LAYOUTS, Table
from lockon.result import Result, State

type RowsLike = str | PathLike[str] | Iterable[Result]

_COLUMNS = ("frame", "time", "state", *Box._fields, "confidence", "id")
_OPTIONAL = ("time", "state", "confidence", "id")
_STATES = {str(state): float(state == State.TRACKING) for state in State}
_TIME_TOLERANCE = 0.0015  # seconds; rows are rounded to a millisecond, and so are some containers' times

_log = logging.getLogger(__name__)


class Rows(NamedTuple):
    """The rows that have a box, by id and then by frame. A target without an id is number 1."""

    frames: Array
    ids: Array
    boxes: Array
    confidences: Array
    covered: range
    """From the first row to the last, with a box or without."""

    def of(self, id: int) -> Rows:
        own = self.ids == id
        return Rows(self.frames[own], self.ids[own], self.boxes[own], self.confidences[own], self.covered)

    @property
    def targets(self) -> list[int]:
        return [int(id) for id in np.unique(self.ids)]


def read_rows(given: RowsLike, footage: Footage) -> Rows:
    """Refuses rows that cannot have come from `footage`."""
    name = str(given) if isinstance(given, str | PathLike) else "the results"
    table = _from_file(Path(given)) if isinstance(given, str | PathLike) else _from_results(given)
    if not len(table):
        raise SourceError(f"there are no rows in {name}")
    frames, times, boxes, ids = table[:, 0], table[:, 1], table[:, 3:7], np.nan_to_num(table[:, 8], nan=1)
    boxed = (table[:, 2] != 0) & ~np.isnan(boxes).all(axis=1)
    _, firsts = np.unique(np.column_stack([ids, frames]), axis=0, return_index=True)
    for faulty, fault in (
        (~((frames >= 0) & (frames % 1 == 0) & (ids >= 0) & (ids % 1 == 0)), "a bad frame or id"),
        (boxed & ~((boxes[:, 2:] >= 0).all(axis=1) & np.isfinite(boxes).all(axis=1)), "a box that is no x, y, w, h"),
        (~np.isin(np.arange(len(table)), firsts), "two rows for one target"),
    ):
        if faulty.any():
            raise SourceError(f"there is {fault} at frame {frames[faulty][0]:.15g} of {name}")
    if mismatch := _mismatch(footage, frames, times, boxes, boxed):
        raise UsageError(f"the rows in {name} are not of {footage.name}: {mismatch}")
    kept = firsts[boxed[firsts] & (boxes[firsts, 2:] > 0).all(axis=1)]
    if not len(kept):
        raise SourceError(f"there is no box in {name}")
    covered = range(int(frames.min()), int(frames.max()) + 1)
    if covered.stop < len(footage):
        _log.warning("the rows end at frame %d, and %s has %d frames", covered[-1], footage.name, len(footage))
    confidences = np.clip(np.nan_to_num(table[kept, 7], nan=1), 0, 1)
    return Rows(frames[kept].astype(int), ids[kept].astype(int), boxes[kept], confidences, covered)


def _mismatch(footage: Footage, frames: Array, times: Array, boxes: Array, boxed: Array) -> str | None:
    if frames.max() >= len(footage):
        return f"they go on to frame {frames.max():.0f}, and it has {len(footage)} frames"
    own = footage.times[frames.astype(int)]
    for row in np.flatnonzero(np.abs(own - times) > _TIME_TOLERANCE)[-1:]:
        advice = " (for a folder, give the same --fps)" if footage.has_no_times else ""
        return f"frame {frames[row]:.0f} is at {times[row]:.3f} s in them, and at {own[row]:.3f} s in it{advice}"
    outside = boxed & (boxes[:, 2:] > 0).all(axis=1) & (common_area(boxes, (0, 0, footage.width, footage.height)) == 0)
    for row in np.flatnonzero(outside)[:1]:
        return f"the box in frame {frames[row]:.0f} lies outside its {footage.width}x{footage.height} pixels"
    return None


def _from_results(results: Iterable[Result]) -> Array:
    rows = (result.as_row() | {"state": _STATES[result.state]} for result in results)
    return np.array([[row.get(name) for name in _COLUMNS] for row in rows], float)


def _from_file(path: Path) -> Array:
    if (suffix := path.suffix.lower()) not in (".csv", ".tsv", ".jsonl", ".txt"):
        raise UsageError(f"cannot tell the format of the rows in {path}: its name must end with .csv, .jsonl or .txt")
    table = _json_table(path) if suffix == ".jsonl" else Table.read(path)
    layouts = MOT_LAYOUTS if suffix == ".txt" else (_COLUMNS[:-1], _COLUMNS)
    rows = table.columns(_COLUMNS, optional=_OPTIONAL, layouts=layouts, words={"state": _STATES})
    # A spreadsheet saves our CSV as .txt too. MOTChallenge's has ids, but neither times nor states.
    if suffix == ".txt" and np.isnan(rows[:, 1:3]).all() and not np.isnan(rows[:, 8]).any():
        rows[:, [0, 3, 4]] -= 1  # it counts frames and pixels from 1
        rows[:, 7] = np.abs(rows[:, 7])
    return rows


def _json_table(path: Path) -> Table:
    """Keys stand for a header, so that they and their values are read like any table's."""
    records = []
    for number, text in enumerate(read_text(path).split("\n"), 1):
        line = Line(path, number, text, [])
        if text.strip() and not line.is_remark:
            try:
                records.append((line, {key.lower(): str(value).strip() for key, value in json.loads(text).items()}))
            except ValueError, AttributeError, RecursionError:
                raise line.unlike("a whole row in JSON") from None
    if not records:
        return Table(None, [])
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    lines = [line._replace(cells=[record.get(key, "") for key in keys]) for line, record in records]
    return Table(records[0][0]._replace(cells=keys), lines)
