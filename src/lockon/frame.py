"""One picture, read only where it is needed, so that cost does not grow with its size."""

import math
from functools import cached_property

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.errors import UsageError

_LARGE_AREA = 1_000_000  # pixels; a smaller picture is cheaper to convert whole than piece by piece
_OVERVIEW_AREA = 240 * 180  # pixels
_SHARP_ENOUGH = 0.8  # overview pixels for each output pixel from which a patch is cut from the overview
_SUPERSAMPLE_FROM = 1.6  # source pixels per output pixel at which bilinear sampling starts to alias


class Frame:
    """A picture with its place in the source, where that is known. Callers' arrays are never written to."""

    def __init__(self, pixels: Array, *, index: int | None = None, time: float | None = None) -> None:
        self._pixels = _checked_pixels(pixels)
        self._place(self._pixels.shape[1], self._pixels.shape[0], index, time)

    def _place(self, width: int, height: int, index: int | None, time: float | None) -> None:
        self.width, self.height = width, height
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
        return self._cut(box, width, height)

    def reduced(self, area: int) -> Array:
        """The whole picture in RGB with at most about `area` pixels. Cached: do not write to it."""
        if area not in self._reduced:
            factor = math.sqrt(area / (self.width * self.height))
            size = max(round(self.width * factor), 1), max(round(self.height * factor), 1)
            if factor >= 1:
                self._reduced[area] = self.rgb
            elif (self.width, self.height) == (2 * size[0], 2 * size[1]):
                self._reduced[area] = cv2.resize(self.rgb, size, interpolation=cv2.INTER_AREA)
            else:
                self._reduced[area] = self._cut(self.bounds, *size)
        return self._reduced[area]

    def greys(self, stride: int) -> Array:
        """The brightness of every `stride`th pixel each way, on no fixed scale: the cheapest look at a picture."""
        return cv2.cvtColor(_as_rgb(np.ascontiguousarray(self._pixels[::stride, ::stride])), cv2.COLOR_RGB2GRAY)

    def _cut(self, box: Box, width: int, height: int) -> Array:
        """A large picture is read in 2×2 blocks, no closer than the output needs: video can convert those alone."""
        if not is_large(self.width, self.height):
            return _resampled(self._pixels, box, width, height)
        stride = max(int(min(box.w / width, box.h / height) / 2), 1)
        rows, columns = _span(box.y, box.h, self.height, stride), _span(box.x, box.w, self.width, stride)
        x, y = ((start - 2 * span.start - 1) / stride + 1 for start, span in ((box.x, columns), (box.y, rows)))
        blocks, within = self._blocks(rows, columns), Box(x, y, box.w / stride, box.h / stride)
        if stride > 1:  # about one block to a pixel, so averaging them first spares the supersampling
            blocks = cv2.resize(blocks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return _resampled(blocks, within.scaled(0.5) if stride > 1 else within, width, height)

    def _blocks(self, rows: slice, columns: slice) -> Array:
        """The chosen 2×2 blocks, side by side."""
        return pick_blocks(self._pixels, rows, columns)


type FrameLike = Frame | Array


def as_frame(frame: FrameLike) -> Frame:
    return frame if isinstance(frame, Frame) else Frame(frame)


def is_large(width: int, height: int) -> bool:
    """Whether a picture of this size is read in blocks."""
    return width * height > _LARGE_AREA and width % 2 == height % 2 == 0


def pick_blocks(pixels: Array, rows: slice, columns: slice) -> Array:
    if rows.step == columns.step == 1:
        return pixels[2 * rows.start : 2 * rows.stop, 2 * columns.start : 2 * columns.stop]
    # Each pair of pixels as one item, since NumPy copies items far faster than it copies short rows.
    pairs = pixels.reshape(len(pixels), -1).view(f"V{2 * math.prod(pixels.shape[2:])}")
    chosen = np.ascontiguousarray(pairs.reshape(len(pixels) // 2, 2, -1)[rows, :, columns])
    return chosen.view(np.uint8).reshape(2 * len(chosen), -1, *pixels.shape[2:])


def _span(start: float, length: float, limit: int, stride: int) -> slice:
    """The blocks along one axis that cover a stretch of pixels; at least one."""
    first = min(max(math.floor(start / 2) - stride, 0), limit // 2 - 1)
    return slice(first, min(max(math.ceil((start + length) / 2) + stride, first + 1), limit // 2), stride)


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
