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

    def outline(self, blob: int) -> Box:
        """The box around a blob, less the stray pixels on each side."""
        labels, boxes, _ = self.blobs
        x, y, w, h = boxes[blob].astype(int)
        return _outline(labels[y : y + h, x : x + w] == blob + 1).shifted(x, y)


def heaviest_regions(mask: Array, weights: Array, count: int, least: float) -> list[Box]:
    """The outlines of the `weights` in the connected regions of `mask` that hold most, and at least `least`."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    found = []
    for label in 1 + np.argsort(-stats[1:, 4], kind="stable")[: 2 * count]:
        x, y, w, h = stats[label, :4]
        own = (labels[y : y + h, x : x + w] == label) * weights[y : y + h, x : x + w]
        if (total := own.sum()) >= least:
            found.append((total, _outline(own).shifted(x, y)))
    return [box for _, box in sorted(found, reverse=True)[:count]]


def _outline(weights: Array) -> Box:
    (x, w), (y, h) = _span(weights.sum(axis=0)), _span(weights.sum(axis=1))
    return Box(x, y, w, h)


def _span(counts: Array) -> tuple[float, float]:
    """The start and length of the middle of a profile, stretched by what was trimmed."""
    totals = np.concatenate([[0], np.cumsum(counts)])
    start, end = np.interp((_STRAY * totals[-1], (1 - _STRAY) * totals[-1]), totals, np.arange(len(totals)))
    margin = 2 * _STRAY * (end - start) + 1
    return float(start - margin), float(end - start + 2 * margin)
