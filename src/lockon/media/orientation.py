"""The way up that a player shows a stored picture."""

from typing import NamedTuple

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type

from lockon.arrays import Array


class Orientation(NamedTuple):
    """Any turn or mirror image: rows and columns may be exchanged, and then either may be reversed."""

    transposed: bool = False
    rows_reversed: bool = False
    columns_reversed: bool = False

    @classmethod
    def of(cls, picture: av.VideoFrame) -> Orientation:
        if (stated := picture.side_data.get(Type.DISPLAYMATRIX)) is None:
            return cls()
        # It takes x, y to a·x + c·y, b·x + d·y.
        a, b, _, c, d = np.frombuffer(bytes(stated), np.int32)[:5].tolist()
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    def upright(self, pixels: Array) -> Array:
        pixels = cv2.transpose(pixels) if self.transposed else pixels
        if self.rows_reversed or self.columns_reversed:
            return cv2.flip(pixels, self.columns_reversed - 2 * (self.rows_reversed and self.columns_reversed))
        return pixels

    def stored(self, rows: range, columns: range, height: int, width: int) -> tuple[range, range]:
        """Where some rows and columns of an upright picture of this size are stored."""
        if self.rows_reversed:
            rows = range(height - 1 - rows[-1], height - rows[0], rows.step)
        if self.columns_reversed:
            columns = range(width - 1 - columns[-1], width - columns[0], columns.step)
        return (columns, rows) if self.transposed else (rows, columns)
