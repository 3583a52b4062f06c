"""The regions of a `groundtruth.txt` as upright boxes. VOT mixes rectangles, polygons, masks and codes for none."""

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.media.cells import Line, Numbers, is_number
from lockon.media.tables import Table

_ABSENT = np.full(4, np.nan)
_CODES = (0, 1, 2)  # unknown, initialisation and failure
_SQUARENESS = 0.15  # the most by which a rectangle's diagonals differ in length or midpoint, as a share of one


def region_boxes(table: Table) -> Array:
    """(lines, 4), NaN where there is no region."""
    if table.header and not table.names_polygons:
        return table.columns(Box._fields)
    numbers = Numbers(cell for line in table.lines for cell in line.cells)
    return np.reshape([_box(line, numbers) for line in table.lines], (-1, 4))


def _box(line: Line, numbers: Numbers) -> Array:
    cells = line.cells.copy()
    while cells and not cells[-1]:
        cells.pop()
    if cells and cells[0].startswith("m"):
        return _around_mask(np.array([numbers.read(cell.removeprefix("m"), line) for cell in cells]), line)
    if len(cells) > 4 and len(cells) % 2 and not is_number(cells[-1]):
        cells.pop()  # a note
    values = np.array([numbers.read(cell, line) for cell in cells])
    if np.isnan(values).all() or (len(values) == 1 and values[0] in _CODES):
        return _ABSENT
    if len(values) < 4 or len(values) % 2 or "" in cells:
        raise line.unlike("x, y, w, h, the corners of a polygon, a mask or 0")
    if np.isnan(values).any():
        return _ABSENT
    return values if len(values) == 4 else _around_polygon(values.reshape(-1, 2))


def _around_polygon(points: Array) -> Array:
    """Its bounds. A rotated rectangle's are shrunk to its own area, as in the got10k package."""
    bounds = np.ptp(points, axis=0)
    if not (bounds.all() and _is_rectangle(points)):
        return np.hstack([points.min(axis=0), bounds])
    area = np.linalg.norm(np.diff(points[:3], axis=0), axis=1).prod()
    size = bounds * np.sqrt(area / bounds.prod()) + 1
    return np.hstack([points.mean(axis=0) - size / 2, size])


def _is_rectangle(points: Array) -> bool:
    if len(points) != 4:
        return False
    one, other = np.linalg.norm(points[:2] - points[2:], axis=1)
    apart = np.linalg.norm(points[::2].mean(axis=0) - points[1::2].mean(axis=0))
    return bool(max(abs(one - other), apart) <= _SQUARENESS * one)


def _around_mask(values: Array, line: Line) -> Array:
    """After the box of a patch come the lengths of its runs of pixels, row by row, unset and set in turn."""
    if len(values) < 5 or (values % 1 != 0).any() or (values[2:] < 0).any() or values[4:].sum() > values[2:4].prod():
        raise line.unlike("a mask's box and then run lengths that fit in it")
    left, top, width, _ = values[:4]
    lengths = values[5::2]
    lasts = np.cumsum(values[4:])[1::2][lengths > 0] - 1
    if not len(lasts):
        return _ABSENT
    rows, columns = np.divmod([lasts - lengths[lengths > 0] + 1, lasts], width)
    wraps = (rows[0] < rows[1]).any()
    start, end = (0, width) if wraps else (columns.min(), columns.max() + 1)
    return np.array(Box.from_corners(left + start, top + rows.min(), left + end, top + rows.max() + 1))
