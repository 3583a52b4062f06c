"""Marks: the user's word on where each target is in some frames."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lockon.box import Box, BoxLike, checked_box
from lockon.errors import SourceError, UsageError
from lockon.media.tables import read_table

MarksLike: TypeAlias = str | PathLike[str] | Iterable[tuple[int, int, BoxLike | None]]
Marks: TypeAlias = dict[int, dict[int, Box | None]]
"""By frame, then by id. `None` says that the target is absent until its next mark."""

_COLUMNS = ("frame", "id", *Box._fields)


def read_marks(given: MarksLike) -> Marks:
    """From a file, or from rows of frame, id and box."""
    if not isinstance(given, str | PathLike):
        return _gathered(given)
    path = Path(given)
    try:
        table = read_table(path, columns=_COLUMNS).tolist()
        return _gathered((frame, id, None if np.isnan(box).all() else box) for frame, id, *box in table)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    except UsageError as error:
        raise SourceError(f"{path}: {error}") from None


def _gathered(rows: Iterable[tuple[float, float, BoxLike | None]]) -> Marks:
    marks: Marks = {}
    for row in rows:
        try:
            frame, id, box = row
            whole = all(number >= 0 and float(number).is_integer() for number in (frame, id))
        except (TypeError, ValueError):
            raise UsageError(f"a mark is a frame, an id and a box or None, not {row!r}") from None
        if not whole:
            raise UsageError(f"a mark's frame and id are whole numbers, 0 or more, not {frame:g} and {id:g}")
        try:
            checked = None if box is None else checked_box(box)
        except UsageError as error:
            raise UsageError(f"id {id:.0f} in frame {frame:.0f}: {error}") from None
        if marks.setdefault(int(frame), {}).setdefault(int(id), checked) != checked:
            raise UsageError(f"id {id:.0f} has two different marks in frame {frame:.0f}")
    if not marks:
        raise UsageError("there are no marks")
    return marks
