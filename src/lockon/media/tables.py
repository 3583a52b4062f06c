"""Tables of ground truth or marks, in the dialects that data sets and spreadsheets write."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from lockon.arrays import Array
from lockon.errors import SourceError

_SEPARATOR = re.compile(r"\s*[,;]\s*| *\t *| +")
_MASK = re.compile(r"^m(\d+,\d+,\d+,\d+),.*")  # VOT's masks: `m`, the enclosing box, then run lengths
_BARE_COMMA = re.compile(r"\d,\d")
_OTHER_SEPARATOR = re.compile(r'[\d"](\s*;\s*|\s+)[-\d"]|"\d+,\d+"')
_BOX_COLUMNS = {
    **dict.fromkeys(("x", "left", "x1", "xmin"), "x"),
    **dict.fromkeys(("y", "top", "y1", "ymin"), "y"),
    **dict.fromkeys(("w", "width"), "w"),
    **dict.fromkeys(("h", "height"), "h"),
    **dict.fromkeys(("x2", "y2", "xmax", "ymax", "right", "bottom"), "corner"),
}
_QUOTED = 60  # characters of a bad line


def read_table(
    path: Path,
    widths: Collection[int] | None = None,
    *,
    columns: Sequence[str] = (),
    optional: Collection[str] = (),
    words: Mapping[str, float] | None = None,
) -> Array:
    """(rows, columns) numbers, NaN for an empty cell. All rows have the same width, which is one of `widths`.

    Named `columns` are taken from wherever a header puts them, and blank rows are then skipped. Those that are
    `optional` may be missing. `words` stand for numbers.
    """
    widths, places = (len(columns),) if columns else widths, None
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    while lines and not lines[-1].strip():
        lines.pop()
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        cells = _SEPARATOR.split(_MASK.sub(r"\1", line.strip(" ")))
        named = [cell for cell in cells if cell]
        if columns and not named:
            continue
        opening = number == 1 or (columns and not rows and not places)
        if opening and named and all(cell.strip('"#')[:1].isalpha() and _number(cell) is None for cell in named):
            _check_header(path, named)
            places = _places(path, cells, columns, optional)
            continue
        if _BARE_COMMA.search(line) and _OTHER_SEPARATOR.search(line):  # or four numbers would be read as eight
            raise SourceError(f"{path}, line {number}: write decimals with a point, not as in {line[:_QUOTED]!r}")
        if places and len(cells) > max(places):
            cells = ["" if place < 0 else cells[place] for place in places]
        if not cells[-1] and len(cells) not in (widths or ()):
            cells.pop()  # a separator at the end of the line
        values = (words[word] if words and (word := cell.strip('"')) in words else _number(cell) for cell in cells)
        row = [value for value in values if value is not None]
        if len(row) < len(cells) or (widths and len(row) not in widths):
            count = " or ".join(map(str, widths)) + " " if widths else ""
            raise SourceError(f"{path}, line {number}: expected {count}numbers, not {line[:_QUOTED]!r}")
        rows.append(row)
        widths = (len(row),)
    return np.array(rows, float) if rows else np.empty((0, min(widths or (0,))))


def _check_header(path: Path, names: list[str]) -> None:
    """Columns are read by place, so a header that gives a box in another form would be misread."""
    box = [_BOX_COLUMNS.get(name.strip('"#').lower(), "?") for name in names]
    if len(box) == 4 and "?" not in box and "".join(box) != "xywh":
        raise SourceError(f"{path}, line 1: the columns must be x, y, w, h in that order, not {', '.join(names)}")


def _places(path: Path, header: list[str], columns: Sequence[str], optional: Collection[str]) -> list[int]:
    names = [_BOX_COLUMNS.get(name, name) for name in (cell.strip('"#').lower() for cell in header)]
    needed = [name for name in columns if name not in optional]
    if missing := [name for name in needed if name not in names]:
        raise SourceError(f"{path} has no column {missing[0]}: its header must name {', '.join(needed)}")
    return [names.index(name) if name in names else -1 for name in columns]


def _number(cell: str) -> float | None:
    try:
        value = float(cell.strip('"') or "nan")
    except ValueError:
        return None
    return None if math.isinf(value) else value
