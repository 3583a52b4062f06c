"""Patches on a lattice over the whole picture. Described once, they serve as bags and as the probability surface."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features.covariance import describe_patches
from lockon.models.mil import MILModel

Size = tuple[int, int]

STRIDE = 6  # pixels of the reduced picture between patch centres
_MIN_SIDE = 4  # a smaller patch has too few pixels for a 7×7 covariance
_MARKED = 64  # of 255: a cell counts as marked when a quarter of it is
_RIDGE = 1.0  # about the variance of sensor noise, whose logarithm would otherwise swamp the descriptor of a flat patch


class PatchLattice:
    """Every patch of the given `sizes` (width, height in pixels of the picture), centred on each lattice point."""

    def __init__(self, picture: Array, sizes: Sequence[Size]) -> None:
        self._picture = picture
        height, width = picture.shape[:2]
        self.shape, self.centres, self.boxes = _layout(width, height, tuple(sizes))
        self._cell = width / self.shape[1], height / self.shape[0]

    @cached_property
    def descriptors(self) -> Array:
        """One row for each of `boxes`: the log covariance, then the mean colour."""
        return describe_patches(self._picture, self.boxes, ridge=_RIDGE)

    def coverage(self, mask: Array) -> Array:
        """The share of each patch that a mask of 0 and 1 marks."""
        sums = cv2.integral(mask)
        x, y, w, h = self.boxes.T
        return np.asarray((sums[y + h, x + w] - sums[y, x + w] - sums[y + h, x] + sums[y, x]) / (w * h))

    def centred_on(self, mask: Array) -> Array:
        """Whether the mask marks a fair part of each patch's own cell of the lattice."""
        marked = cv2.resize(mask * np.uint8(255), self.shape[::-1], interpolation=cv2.INTER_AREA).ravel() > _MARKED
        return np.tile(marked, len(self.boxes) // marked.size)

    def centred_in(self, box: Box) -> Array:
        x, y = box.centre
        reach_x, reach_y = max(box.w, self._cell[0]) / 2, max(box.h, self._cell[1]) / 2
        return np.asarray((np.abs(self.centres[:, 0] - x) <= reach_x) & (np.abs(self.centres[:, 1] - y) <= reach_y))

    def bag(self, chosen: Array, limit: int) -> Array:
        """The descriptors of at most `limit` of the chosen patches, evenly spread."""
        rows = np.flatnonzero(chosen)
        if len(rows) > limit:
            rows = rows[np.arange(limit) * len(rows) // limit]
        return np.asarray(self.descriptors[rows])

    def surface(self, model: MILModel) -> Array:
        """The probability that the patches at each lattice point show the model's target, averaged over sizes."""
        return np.asarray(model.instance_probabilities(self.descriptors).reshape(-1, *self.shape).mean(0, np.float32))

    def region(self, surface: Array, threshold: float = 0.5) -> Box | None:
        """The box around the connected part of the surface above `threshold` that holds the most probability.

        A patch passes about when half of it is on the target, so the centres that pass span the target itself.
        """
        count, labels, stats, _ = cv2.connectedComponentsWithStats((surface > threshold).view(np.uint8))
        if count < 2:
            return None
        strongest = 1 + np.bincount(labels.ravel().astype(np.intp), surface.ravel())[1:].argmax()
        region = Box(*(stats[strongest, :4] * np.tile(self._cell, 2)))
        smallest = self.boxes[:, 2:].min(axis=0)
        return Box.around(*region.centre, max(region.w, smallest[0]), max(region.h, smallest[1]))


def reduced_sizes(patches: Sequence[Size], scale: float) -> list[Size]:
    """Patch sizes in pixels of the frame, as pixels of its reduced picture."""
    return [(max(round(w * scale), _MIN_SIDE), max(round(h * scale), _MIN_SIDE)) for w, h in patches]


@lru_cache(maxsize=4)
def _layout(width: int, height: int, sizes: tuple[Size, ...]) -> tuple[tuple[int, int], Array, Array]:
    rows, columns = max(round(height / STRIDE), 1), max(round(width / STRIDE), 1)
    x, y = np.meshgrid((np.arange(columns) + 0.5) * width / columns, (np.arange(rows) + 0.5) * height / rows)
    centres = np.tile(np.column_stack([x.ravel(), y.ravel()]), (len(sizes), 1))
    extents = np.repeat(np.minimum(sizes, (width, height)), rows * columns, axis=0)
    corners = np.clip(np.round(centres - extents / 2), 0, (width, height) - extents)
    return (rows, columns), centres, np.hstack([corners, extents]).astype(np.int64)
