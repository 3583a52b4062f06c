"""Marks: the user's word on where each target is in some frames."""

import logging
from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from lockon.box import Box, BoxLike, checked_box
from lockon.errors import SourceError, UsageError
from lockon.media.tables import Table

type MarksLike = str | PathLike[str] | Iterable[tuple[int, int, BoxLike | None]]
type Marks = dict[int, dict[int, Box | None]]
"""By frame, then by id. `None` says that the target is absent until its next mark."""

_COLUMNS = ("frame", "id", *Box._fields)

_log = logging.getLogger(__name__)


def read_marks(given: MarksLike, *, allow_none: bool = False) -> Marks:
    """From a file, or from rows of frame, id and box."""
    if not isinstance(given, str | PathLike):
        return _gathered(given, allow_none)
    path = Path(given)
    table = Table.read(path).columns(_COLUMNS).tolist()
    try:
        return _gathered(((frame, id, None if np.isnan(box).all() else box) for frame, id, *box in table), allow_none)
    except UsageError as error:
        raise SourceError(f"{path}: {error}") from None


def marks_within(marks: Marks, frames: range, width: int, height: int) -> Marks:
    """Those on `frames`, each checked against the size of the picture."""
    kept = {frame: each for frame, each in marks.items() if frame in frames}
    report_unread(marks.keys() - kept.keys(), any_read=bool(kept))
    for frame, each in kept.items():
        for id, box in each.items():
            _checked(frame, id, box, width, height)
    return kept


def report_unread(frames: Collection[int], *, any_read: bool) -> None:
    """For marks on `frames` that were never met."""
    if frames and not any_read:
        raise UsageError(f"no mark is on a frame that was read: the first is on frame {min(frames)}")
    if frames:
        _log.warning("marks on frames that were not read were left out, the first on frame %d", min(frames))


def marks_text(marks: Marks) -> str:
    lines = [",".join(_COLUMNS)]
    for frame, each in sorted(marks.items()):
        for id, box in sorted(each.items()):
            lines.append(",".join(map(str, (frame, id, *(box or [""] * 4)))))
    return "\n".join(lines) + "\n"


def _checked(frame: float, id: float, box: BoxLike | None, *size: int) -> Box | None:
    try:
        return None if box is None else checked_box(box, *size)
    except UsageError as error:
        raise UsageError(f"id {id:.0f} in frame {frame:.0f}: {error}") from None


def _gathered(rows: Iterable[tuple[float, float, BoxLike | None]], allow_none: bool) -> Marks:
    marks: Marks = {}
    for row in rows:
        try:
            frame, id, box = row
            whole = all(number >= 0 and float(number).is_integer() for number in (frame, id))
        except TypeError, ValueError:
            raise UsageError(f"a mark is a frame, an id and a box or None, not {row!r}") from None
        if not whole:
            raise UsageError(f"a mark's frame and id are whole numbers, 0 or more, not {frame:g} and {id:g}")
        checked = _checked(frame, id, box)
        if marks.setdefault(int(frame), {}).setdefault(int(id), checked) != checked:
            raise UsageError(f"id {id:.0f} has two different marks in frame {frame:.0f}")
    if not (marks or allow_none):
        raise UsageError("there are no marks")
    return marks
