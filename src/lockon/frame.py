"""One picture, read only where it is needed, so that cost does not grow with its size."""

import math
from functools import cached_property
from typing import TypeAlias

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.errors import UsageError

_OVERVIEW_AREA = 240 * 180  # pixels
_SHARP_ENOUGH = 0.8  # overview pixels for each output pixel from which a patch is cut from the overview
_SUPERSAMPLE_FROM = 1.6  # source pixels per output pixel at which bilinear sampling starts to alias


class Frame:
    """A picture with its place in the source, where that is known. Callers' arrays are never written to."""

    def __init__(self, pixels: Array, *, index: int | None = None, time: float | None = None) -> None:
        self._pixels = _checked_pixels(pixels)
        self.height: int = self._pixels.shape[0]
        self.width: int = self._pixels.shape[1]
        self.index = index
        self.time = time
        self._reduced: dict[int, Array] = {}

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, float(self.width), float(self.height))

    @cached_property
    def rgb(self) -> Array:
        """The whole picture as H×W×3 `uint8`. For drawing and saving; tracking uses `patch` and `reduced`."""
        return _as_rgb(self._pixels)

    @property
    def overview(self) -> Array:
        """The small copy on which motion is measured and the whole picture is searched."""
        return self.reduced(_OVERVIEW_AREA)

    def patch(self, box: Box, width: int, height: int) -> Array:
        """`box` resampled to height×width×3 `uint8`, with borders replicated. Cost depends on the output size alone."""
        reduction = math.sqrt(self.width * self.height / _OVERVIEW_AREA)
        if reduction > _SUPERSAMPLE_FROM and min(box.w / width, box.h / height) >= _SHARP_ENOUGH * reduction:
            down, across = np.divide(self.overview.shape[:2], (self.height, self.width)).tolist()
            small = Box(box.x * across, box.y * down, box.w * across, box.h * down)
            return _resampled(self.overview, small, width, height)
        return _resampled(self._pixels, box, width, height)

    def reduced(self, area: int) -> Array:
        """The whole picture in RGB with at most about `area` pixels. Cached: do not write to it."""
        if area not in self._reduced:
            factor = math.sqrt(area / (self.width * self.height))
            size = max(round(self.width * factor), 1), max(round(self.height * factor), 1)
            if factor >= 1:
                self._reduced[area] = self.rgb
            elif (self.width, self.height) == (2 * size[0], 2 * size[1]):
                self._reduced[area] = _as_rgb(cv2.resize(self._pixels, size, interpolation=cv2.INTER_AREA))
            else:
                self._reduced[area] = _resampled(self._pixels, self.bounds, *size)
        return self._reduced[area]


FrameLike: TypeAlias = Frame | Array


def as_frame(frame: FrameLike) -> Frame:
    return frame if isinstance(frame, Frame) else Frame(frame)


def _resampled(pixels: Array, box: Box, width: int, height: int) -> Array:
    fine = 2 if max(box.w / width, box.h / height) >= _SUPERSAMPLE_FROM else 1
    step_x, step_y = box.w / (width * fine), box.h / (height * fine)
    to_source = np.array([[step_x, 0, box.x + step_x / 2 - 0.5], [0, step_y, box.y + step_y / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(
        pixels, to_source, (width * fine, height * fine), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    if fine > 1:
        patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
    return _as_rgb(patch)


def _checked_pixels(given: Array) -> Array:
    pixels = np.asarray(given)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
        found = f"{pixels.dtype} of shape {pixels.shape}" if pixels.ndim else type(given).__name__
        raise UsageError(f"a frame is a uint8 array, HxWx3 RGB or HxW grey, not {found}")
    return np.ascontiguousarray(pixels)


def _as_rgb(pixels: Array) -> Array:
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2] == 4 else pixels
