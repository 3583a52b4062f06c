"""Black bars around a picture, which would otherwise count as part of the scene and shift its middle and size."""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame

_BLACK = 20  # grey levels; video's black is 16 where its range is misread
_WIDEST = 0.37  # share of the frame that one bar may take, which allows upright video in a wide frame
_EDGE = 0.5  # share of a bar's length along which the picture must be lit
_THINNEST = 2  # pixels of the overview


class Letterbox:
    """Bars are equal, opposite margins that have been black in every frame so far."""

    def __init__(self) -> None:
        self._brightest: Array = np.empty((0, 0, 3), np.uint8)
        self._barred = True

    def picture(self, frame: Frame) -> Box:
        """The part of the frame within the bars, in whole pixels."""
        overview = frame.overview
        if self._brightest.shape != overview.shape:
            self._brightest, self._barred = np.zeros_like(overview), True
        if not self._barred:
            return frame.bounds
        self._brightest = np.maximum(self._brightest, overview)
        lit: Array = cv2.cvtColor(self._brightest, cv2.COLOR_RGB2GRAY) > _BLACK
        x, y = _bar(lit, frame.width), _bar(lit.T, frame.height)
        self._barred = bool(x or y or not lit[[0, -1]].any())
        return Box(x, y, frame.width - 2 * x, frame.height - 2 * y)


def _bar(lit: Array, pixels: int) -> int:
    """The width of the bars to the left and right. Black around a lone bright thing has no straight edge."""
    used = lit.max(axis=0)
    width = int(min(used.argmax(), used[::-1].argmax()))
    if not _THINNEST <= width <= _WIDEST * len(used) or lit[:, [width + 1, -width - 2]].mean(axis=0).min() < _EDGE:
        return 0
    # Half a pixel more, since the first lit one of the overview may be partly bar.
    return round((width + 0.5) * pixels / len(used))


class Cropped(Frame):
    """A part of a frame, read as lazily as the frame itself."""

    def __init__(self, whole: Frame, part: Box) -> None:
        self._whole, self._part = whole, part
        self._place(round(part.w), round(part.h), whole.index, whole.time)

    @property
    def rgb(self) -> Array:
        return self._cut(self.bounds, self.width, self.height)

    def reduced(self, area: int) -> Array:
        if area not in self._reduced:
            factor = min((area / self.bounds.area) ** 0.5, 1)
            size = max(round(self.width * factor), 1), max(round(self.height * factor), 1)
            self._reduced[area] = self._cut(self.bounds, *size)
        return self._reduced[area]

    def _cut(self, box: Box, width: int, height: int) -> Array:
        return self._whole._cut(box.shifted(self._part.x, self._part.y), width, height)
