"""The covariance tracker's picture of a target: a grid of parts, each the intrinsic mean of its recent views."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features import spd
from lockon.features.covariance import region_covariances
from lockon.frame import Frame
from lockon.jit import kernel

CELL = 8  # pixels on a part's side once the target is resampled

_GREY_CHROMA = 2.0  # root-mean-square difference between channels under which a picture has no colour
_DISTANCE_TOLERANCE = 3e-3  # far below the differences between neighbouring places
_STANDARD_LEVEL = 135.0  # every part is scaled as if its brightness plus `_DARK_LEVEL` were this
_DARK_LEVEL = 25.0  # grey levels; keeps that scaling from blowing up the noise in dark parts
_TINT_WEIGHT = 12.0  # distance for a unit of tint; a covariance alone cannot tell a red shirt from a blue one
_CENTRE_BIAS = 1.5  # a part's weight falls as exp(-bias r²), r = 1 at the grid's edge, where most is background
_TO_GREY = np.eye(7)
_TO_GREY[2:5, 2:5] = 0.299, 0.587, 0.114


class Shifts(NamedTuple):
    """A lattice of places to try, in resampled pixels, with the parts that neighbouring places share listed once."""

    steps: Array  # the same across and down
    size: tuple[int, int]  # of the window that holds every place
    cells: Array  # (n, 4) boxes in the window
    chosen: Array  # (places, parts) rows of `cells`
    weights: Array  # (parts,), summing to 1


class PartGrid:
    """Cuts a box, with `context` times its size, into about `parts` near-square cells."""

    def __init__(self, box: Box, parts: int, context: float) -> None:
        self.columns = min(max(round(math.sqrt(parts * box.w / box.h)), 2), parts // 2)
        self.rows = round(parts / self.columns)
        self._context = context
        down, across = (np.linspace(-1, 1, 2 * count + 1)[1::2] for count in (self.rows, self.columns))
        weights = np.exp(-_CENTRE_BIAS * (down[:, None] ** 2 + across**2)).ravel()
        self._weights = weights / weights.sum()

    def pixel(self, box: Box) -> tuple[float, float]:
        """The width and height in the frame of one resampled pixel."""
        return box.w * self._context / (self.columns * CELL), box.h * self._context / (self.rows * CELL)

    def shifts(self, reach: int, stride: int) -> Shifts:
        """Places `stride` pixels apart, up to `reach` strides each way."""
        steps = np.arange(-reach, reach + 1) * stride
        margin = reach * stride + 1  # the extra pixel gives the outermost gradients a real neighbour
        ys, xs, row, column = np.meshgrid(steps, steps, range(self.rows), range(self.columns), indexing="ij")
        corners = np.column_stack([(xs + column * CELL).ravel(), (ys + row * CELL).ravel()]) + margin
        corners, chosen = np.unique(corners, axis=0, return_inverse=True)
        cells = np.hstack([corners, np.full_like(corners, CELL)])
        size = self.columns * CELL + 2 * margin, self.rows * CELL + 2 * margin
        return Shifts(steps, size, cells, chosen.reshape(len(steps) ** 2, -1), self._weights)

    def window(self, frame: Frame, box: Box, shifts: Shifts) -> Array:
        (across, down), (width, height) = self.pixel(box), shifts.size
        return frame.patch(Box.around(*box.centre, width * across, height * down), width, height)


class PartModel:
    """The weighted intrinsic mean of the first views and the latest `memory` ones, part by part."""

    def __init__(self, views: Array, tints: Array, *, grey: bool, memory: int, ridge: float) -> None:
        self._tints = tints
        self.grey = grey
        self.usual: Array | None = None  # the distance of trusted matches, and of their surroundings
        self._ridge = ridge
        self._memory = memory
        self._first = spd.intrinsic_mean(views)
        self._recent: deque[Array] = deque(maxlen=memory)
        self._set_mean(self._first)

    def without_colour(self) -> PartModel:
        """The model that the same views would have given in grey."""
        ridge = self._ridge * np.eye(7)
        views = _TO_GREY @ (self.mean[None] - ridge) @ _TO_GREY.T + ridge
        return PartModel(views, np.zeros_like(self._tints), grey=True, memory=self._memory, ridge=self._ridge)

    def distances(self, window: Array, shifts: Shifts) -> Array:
        """The weighted mean over the parts of the affine-invariant distance, joined with the tint's, at each place."""
        regions = _describe_cells(as_grey(window) if self.grey else window, shifts, self._ridge)
        parts = spd.distances_from(self._whiteners, regions, shifts.chosen, tolerance=_DISTANCE_TOLERANCE)
        return _pooled(parts, regions, shifts.chosen, self._tints, shifts.weights).reshape(len(shifts.steps), -1)

    def add(self, window: Array, shifts: Shifts, first_share: float) -> None:
        """Views count inversely to their distance from the model (Porikli, Tuzel and Meer, 2006)."""
        view, tints = part_covariances(as_grey(window) if self.grey else window, shifts, self._ridge)
        self._recent.append(view)
        self._tints = self._tints + (tints - self._tints) * 2 / (self._memory + 1)  # as old as the mean of `memory`
        views = np.array([self._first, *self._recent])
        packed = spd.pack(views[1:])
        rows = np.arange(packed[..., 0].size).reshape(packed.shape[:2])
        distances = spd.distances_from(self._whiteners, packed.reshape(rows.size, -1), rows)
        # Without the floor, a view that equals the model would take all the weight and freeze it.
        weights = 1 / np.maximum(distances, distances.mean(axis=0) / 2 + _DISTANCE_TOLERANCE)
        first_share = max(first_share, 1 / len(views))
        weights = np.vstack([np.full(len(view), first_share), weights / weights.sum(axis=0) * (1 - first_share)])
        # The mean moves little between views, so one round from the last mean keeps up with it.
        self._set_mean(spd.intrinsic_mean(views, weights, start=self.mean, rounds=1))

    def _set_mean(self, mean: Array) -> None:
        self.mean = mean
        self._whiteners = spd.whiteners(mean)


def part_covariances(window: Array, shifts: Shifts, ridge: float) -> tuple[Array, Array]:
    """Covariances (parts, 7, 7) and tints (parts, 3) at the lattice's first place."""
    regions = _describe_cells(window, shifts, ridge)[shifts.chosen[0]]
    return spd.unpack(regions), regions[:, -3:]


def is_grey(rgb: Array) -> bool:
    return cv2.norm(rgb, as_grey(rgb), cv2.NORM_L2SQR) < rgb.size * (_GREY_CHROMA / 2) ** 2


def as_grey(rgb: Array) -> Array:
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _describe_cells(window: Array, shifts: Shifts, ridge: float) -> Array:
    regions = region_covariances(window, shifts.cells, 0.0)
    _discount_lighting(regions, ridge)
    return regions


@kernel
def _discount_lighting(regions: Array, ridge: float) -> None:
    """Scale each covariance to the standard brightness and add `ridge`; turn its mean colour into a tint. In place."""
    colour = regions.shape[1] - 3
    for n in range(len(regions)):
        level = (regions[n, colour] + regions[n, colour + 1] + regions[n, colour + 2]) / 3
        gain = _STANDARD_LEVEL / (level + _DARK_LEVEL)
        for i in range(7):
            row = i * (i + 1) // 2
            for j in range(i + 1):
                regions[n, row + j] *= (gain if i > 1 else 1.0) * (gain if j > 1 else 1.0)  # x and y stay as they are
            regions[n, row + i] += ridge
        for k in range(colour, colour + 3):
            regions[n, k] = (regions[n, k] - level) / (level + _DARK_LEVEL)


@kernel
def _pooled(distances: Array, regions: Array, chosen: Array, tints: Array, weights: Array) -> Array:
    """For each place, Σ weight √(distance² + tint distance²) over its parts."""
    colour = regions.shape[1] - 3
    pooled = np.empty(len(chosen))
    for place in range(len(chosen)):
        total = 0.0
        for part in range(len(weights)):
            tint = 0.0
            for k in range(3):
                tint += (regions[chosen[place, part], colour + k] - tints[part, k]) ** 2
            total += weights[part] * math.sqrt(distances[place, part] ** 2 + _TINT_WEIGHT**2 * tint)
        pooled[place] = total
    return pooled
