"""The park and its people at any time, as any camera sees them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.media.scene.backdrop import BOTTOM, LENGTH, PIXELS_PER_METRE, TOP, paint_backdrop
from lockon.media.scene.walker import Point, Walker

_SUBPIXEL_BITS = 4


class View(NamedTuple):
    """A picture of `size` pixels, centred on the world's `x, y`, that takes in `span` metres from top to bottom."""

    x: float
    y: float
    span: float
    size: tuple[int, int]

    @property
    def scale(self) -> float:
        """Pixels per metre."""
        return self.size[1] / self.span

    def project(self, x: float, y: float) -> Point:
        return (x - self.x) * self.scale + self.size[0] / 2, (y - self.y) * self.scale + self.size[1] / 2


class World:
    def __init__(self, walkers: Sequence[Walker], *, seed: int = 0) -> None:
        self.walkers = tuple(walkers)
        self._backdrop = paint_backdrop(seed)

    def boxes(self, time: float, view: View) -> dict[int, Box]:
        """The whole box of each walker who is at least partly in view, by their place in `walkers`."""
        boxes = {}
        for number, walker in enumerate(self.walkers):
            x, y, w, h = walker.box(time)
            box = Box(*view.project(x, y), w * view.scale, h * view.scale)
            if walker.present[0] <= time < walker.present[1] and box.share_inside(*view.size) > 0:
                boxes[number] = box
        return boxes

    def render(self, time: float, view: View) -> Array:
        """The RGB picture."""
        picture = self._scenery(view)
        for walker in sorted((self.walkers[number] for number in self.boxes(time, view)), key=lambda one: one.y):
            for start, end, width, colour in walker.strokes(time):
                ends = _fixed_point(view.project(*start)), _fixed_point(view.project(*end))
                cv2.line(picture, *ends, colour, max(round(width * view.scale) - 1, 1), cv2.LINE_AA, _SUBPIXEL_BITS)
        return picture

    def _scenery(self, view: View) -> Array:
        step = PIXELS_PER_METRE / view.scale
        left = view.x % LENGTH * PIXELS_PER_METRE - (view.size[0] - 1) / 2 * step
        top = (view.y - TOP) * PIXELS_PER_METRE - (view.size[1] - 1) / 2 * step
        to_backdrop = np.array([[step, 0, left - 0.5], [0, step, top - 0.5]])
        # Wrapping would put grass above the sky, so a view that leaves the painting sees it mirrored instead.
        inside = TOP + view.span / 2 <= view.y <= BOTTOM - view.span / 2
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_WRAP if inside else cv2.BORDER_REFLECT
        return cv2.warpAffine(self._backdrop, to_backdrop, view.size, flags=flags, borderMode=border)


def _fixed_point(point: Point) -> tuple[int, int]:
    return round((point[0] - 0.5) * 2**_SUBPIXEL_BITS), round((point[1] - 0.5) * 2**_SUBPIXEL_BITS)
