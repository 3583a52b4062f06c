"""One frame's moving pixels, and the blobs that they form."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box

_BRIDGE = np.ones((5, 3), np.uint8)  # gaps this small are closed; taller than wide, since a body breaks at the waist
_STRAY = 0.03  # share of a mover's pixels on each side that may be specks or a trail


@dataclass(frozen=True)
class Movement:
    """One frame's evidence, on a reduced copy of it."""

    picture: Array
    mask: Array
    """1 where something moves, else 0."""
    scale: float
    """Pixels of the picture for each pixel of the frame."""
    motion: Array
    """The camera's 3×3 transform since the previous frame, in pixels of the picture."""
    min_area: int

    @cached_property
    def blobs(self) -> tuple[Array, Array, Array]:
        """Moving regions: a label image (0 is still, region i is i + 1), their (n, 4) boxes and their areas."""
        joined = cv2.morphologyEx(self.mask, cv2.MORPH_CLOSE, _BRIDGE)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
        kept = stats[:, 4] >= self.min_area
        kept[0] = False
        renumbered = (np.cumsum(kept) * kept).astype(np.int32)
        return renumbered.take(np.asarray(labels, np.int32)), stats[kept, :4].astype(float), stats[kept, 4]

    def outline(self, blobs: list[int]) -> Box:
        """The box around some blobs, less the stray pixels on each side."""
        labels, boxes, _ = self.blobs
        left, top = boxes[blobs, :2].min(axis=0).astype(int)
        right, bottom = (boxes[blobs, :2] + boxes[blobs, 2:]).max(axis=0).astype(int)
        wanted = np.zeros(len(boxes) + 1, bool)
        wanted[np.add(blobs, 1)] = True
        marked = wanted.take(labels[top:bottom, left:right])
        (x, w), (y, h) = _span(marked.sum(axis=0)), _span(marked.sum(axis=1))
        return Box(float(left + x), float(top + y), w, h)


def _span(counts: Array) -> tuple[float, float]:
    """The start and length of the middle of a profile, stretched by what was trimmed."""
    totals = np.concatenate([[0], np.cumsum(counts)])
    start, end = np.interp((_STRAY * totals[-1], (1 - _STRAY) * totals[-1]), totals, np.arange(len(totals)))
    margin = 2 * _STRAY * (end - start) + 1
    return float(start - margin), float(end - start + 2 * margin)
