"""The grid on which a template lives, and the pyramid of resized images over which it slides."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.features.gabor import Dictionary
from lockon.frame import Frame

_CONTEXT = 24  # pixels around a cut that filtering and normalisation reach
_TILE = 512  # positions each way that are filtered at once, so that memory does not grow with the image


@dataclass(frozen=True)
class Lattice:
    """The object takes `height` × `width` pixels, inside a `margin` that leaves room for elements on its outline."""

    height: int
    width: int
    margin: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height + 2 * self.margin, self.width + 2 * self.margin

    def around(self, box: Box, context: int = 0) -> Box:
        """What the whole lattice covers, with `context` more pixels each side, when the object is at `box`."""
        rim = 2 * (self.margin + context)
        return box.grown(1 + rim / self.width, 1 + rim / self.height)

    def view(self, grey: Array, box: Box, dictionary: Dictionary) -> tuple[Array, Array]:
        """The lattice's pixels and its (K, rows, columns) responses, for an object at `box`."""
        rows, columns = self.shape
        patch = resample(grey, self.around(box, _CONTEXT), columns + 2 * _CONTEXT, rows + 2 * _CONTEXT)
        inner = slice(_CONTEXT, -_CONTEXT)
        return patch[inner, inner], np.ascontiguousarray(dictionary.responses(patch)[:, inner, inner])


@dataclass(frozen=True, eq=False)
class Tile:
    """Part of one level of a pyramid. A corner (row, column) is a place for the lattice in `responses`."""

    image: Array
    covered: Box  # in the image, context included
    size: tuple[int, int]  # of that, once it is resampled
    first: Box  # the object's box in the image, for the corner 0, 0
    step: float  # image pixels from one corner to the next

    def responses(self, dictionary: Dictionary, coarseness: int = 1) -> Array:
        inner = slice(_CONTEXT // coarseness, -_CONTEXT // coarseness)
        return dictionary.responses(resample(self.image, self.covered, *self.size), coarseness)[:, inner, inner]

    def boxes(self, corners: Array) -> Array:
        return np.asarray(np.pad(corners[:, ::-1] * self.step, ((0, 0), (0, 2))) + self.first)


def tiles(grey: Array, region: Box, zoom: float, lattice: Lattice) -> Iterator[Tile]:
    """Every position of the object inside `region`, once that is resized by `zoom`."""
    step = 1 / zoom
    rows, columns = round(region.h * zoom) - lattice.height + 1, round(region.w * zoom) - lattice.width + 1
    rim = lattice.margin + _CONTEXT
    for top, left in product(range(0, rows, _TILE), range(0, columns, _TILE)):
        first = Box(region.x + left * step, region.y + top * step, lattice.width * step, lattice.height * step)
        width = min(_TILE, columns - left) - 1 + lattice.width + 2 * rim
        height = min(_TILE, rows - top) - 1 + lattice.height + 2 * rim
        covered = Box(first.x - rim * step, first.y - rim * step, width * step, height * step)
        yield Tile(grey, covered, (width, height), first, step)


def zooms(region: Box, lattice: Lattice, smallest: float, largest: float, ratio: float) -> Array:
    """Zooms, at most `ratio` apart, for objects from `smallest` to `largest` pixels high that fit in `region`."""
    largest = min(largest, region.h, region.w * lattice.height / lattice.width)
    if largest < smallest:
        return np.empty(0)
    return lattice.height / np.geomspace(smallest, largest, math.ceil(math.log(largest / smallest, ratio)) + 1)


def grey_of(frame: Frame) -> Array:
    return cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)


def resample(grey: Array, box: Box, width: int, height: int) -> Array:
    """`box` as a height × width picture with borders replicated. A reduction averages: aliasing looks like edges."""
    left, top = (min(max(math.floor(v) - 1, 0), n - 1) for v, n in zip(box[:2], grey.shape[::-1], strict=True))
    cut = grey[top : max(math.ceil(box.y + box.h), top) + 1, left : max(math.ceil(box.x + box.w), left) + 1]
    whole = max(int(min(box.w / width, box.h / height, *cut.shape)), 1)
    if whole > 1:
        rows, columns = cut.shape[0] // whole, cut.shape[1] // whole
        cut = cv2.resize(cut[: rows * whole, : columns * whole], (columns, rows), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(Frame(cut).patch(box.shifted(-left, -top).scaled(1 / whole), width, height)[..., 0])
