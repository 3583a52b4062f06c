"""Boxes: `x, y, w, h` in pixels, with 0,0 at the top-left corner of the frame."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lockon.arrays import Array
from lockon.errors import UsageError

type BoxLike = Iterable[float]

MIN_SIDE = 4  # pixels; anything thinner has no appearance to learn
_TOUR = (0.7548777, 0.5698403)  # steps across and down that cover a square evenly at every stage


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> Box:
        """The box of this size whose centre is `x, y`."""
        return cls(float(x - w / 2), float(y - h / 2), float(w), float(h))

    @classmethod
    def from_corners(cls, left: float, top: float, right: float, bottom: float) -> Box:
        return cls(float(left), float(top), float(right - left), float(bottom - top))

    @property
    def corners(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.x, self.y, self.x + self.w, self.y + self.h

    @property
    def int_corners(self) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(round, self.corners)
        return left, top, right, bottom

    @property
    def ints(self) -> tuple[int, int, int, int]:
        """x, y, w, h in whole pixels, with each edge at its nearest."""
        left, top, right, bottom = self.int_corners
        return left, top, right - left, bottom - top

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def side(self) -> float:
        """The side of a square of the same area: the unit for distances that should not depend on size."""
        return math.sqrt(self.area)

    def shifted(self, dx: float, dy: float) -> Box:
        return Box(float(self.x + dx), float(self.y + dy), self.w, self.h)

    def grown(self, across: float, down: float | None = None) -> Box:
        """Width and height multiplied about the centre; one factor serves for both."""
        return Box.around(*self.centre, self.w * across, self.h * (across if down is None else down))

    def scaled(self, factor: float) -> Box:
        """The same box in a picture resized by `factor`."""
        return Box(*(float(value * factor) for value in self))

    def clipped(self, width: float, height: float) -> Box:
        """The part inside a frame of this size, which may have no area."""
        x, y = min(max(self.x, 0.0), float(width)), min(max(self.y, 0.0), float(height))
        return Box(x, y, max(min(self.x + self.w, width) - x, 0.0), max(min(self.y + self.h, height) - y, 0.0))

    def share_inside(self, width: float, height: float) -> float:
        return self.clipped(width, height).area / self.area

    def carried(self, motion: Array) -> Box:
        """Where the camera's 3×3 `motion` takes a thing that stands still."""
        x, y, depth = (motion @ (*self.centre, 1.0)).tolist()
        zoom = math.sqrt(abs((motion[0, 0] * motion[1, 1] - motion[0, 1] * motion[1, 0]) / depth**2))
        return Box.around(x / depth, y / depth, self.w * zoom, self.h * zoom)


def checked_box(values: BoxLike, width: int | None = None, height: int | None = None) -> Box:
    """A caller's box, cut to a frame if its size is given, or an error that says why it cannot be tracked."""
    try:
        box = Box(*(float(value) for value in values))
    except TypeError, ValueError:
        raise UsageError(f"a box is four numbers x, y, w, h, not {values!r}") from None
    name = "box " + ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise UsageError(f"{name} has a value that is not a finite number")
    if min(box.w, box.h) < MIN_SIDE:
        raise UsageError(f"{name} is too small: width and height must be at least {MIN_SIDE} pixels")
    if width is None or height is None:
        return box
    inside = box.clipped(width, height)
    if min(inside.w, inside.h) < MIN_SIDE - 1e-6:
        raise UsageError(f"{name} lies outside the {width}x{height} frame")
    return inside


def enclosing(boxes: ArrayLike) -> Box:
    """The smallest box that holds all of `boxes`, of shape (n, 4)."""
    rows = np.asarray(boxes, float)
    return Box.from_corners(*rows[:, :2].min(axis=0), *(rows[:, :2] + rows[:, 2:]).max(axis=0))


def common_area(first: ArrayLike, second: ArrayLike) -> Array:
    """The area shared by boxes of shape (..., 4), broadcast against each other."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.asarray(np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0))


def nested(first: ArrayLike, second: ArrayLike, share: float) -> Array:
    """Whether more than this share of the smaller box lies in the other, for boxes of shape (..., 4)."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    return np.asarray(common_area(a, b) > share * np.minimum(a[..., 2] * a[..., 3], b[..., 2] * b[..., 3]))


def iou(first: ArrayLike, second: ArrayLike) -> Array:
    """Intersection over union of boxes of shape (..., 4), broadcast against each other."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    common = common_area(a, b)
    return np.asarray(common / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - common, 1e-12))


def tour_stop(number: int) -> tuple[float, float]:
    """A place on an endless tour of a picture, as shares of its width and height."""
    x, y = ((0.5 + number * step) % 1 for step in _TOUR)
    return x, y
