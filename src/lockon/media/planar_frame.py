"""A large decoded picture that stays in YUV. Only the pixels that are read are converted, to the very same colours."""

import threading
from functools import cached_property
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lockon.arrays import Array
from lockon.frame import Frame, is_large, pick_blocks

_FORMATS = ("yuv420p", "yuvj420p")  # each 2×2 block converts by itself
_ALIGNMENT = 64  # pixels; FFmpeg converts the remainder of a row with other code, which may round otherwise

_converters = threading.local()


def is_planar(picture: av.VideoFrame) -> bool:
    large = is_large(picture.width, picture.height) and picture.width % 16 == 0
    return large and picture.format.name in _FORMATS and not picture.interlaced_frame


class PlanarFrame(Frame):
    def __init__(self, picture: av.VideoFrame, *, index: int, time: float) -> None:
        self._picture = picture
        self._place(picture.width, picture.height, index, time)

    @cached_property
    def rgb(self) -> Array:
        return converted(self._picture)

    def greys(self, stride: int) -> Array:
        return planes_of(self._picture)[0][::stride, ::stride]

    def __reduce__(self) -> tuple[Any, ...]:
        return _plain_frame, (self.rgb, self.index, self.time)

    def _blocks(self, rows: slice, columns: slice) -> Array:
        whole = self._picture
        luma, blue, red = planes_of(whole)
        chosen = pick_blocks(luma, rows, columns), blue[rows, columns], red[rows, columns]
        height, width = chosen[0].shape
        part = av.VideoFrame(width + -width % _ALIGNMENT, height, whole.format.name)
        part.colorspace, part.color_range = whole.colorspace, whole.color_range
        for plane, values in zip(planes_of(part), chosen, strict=True):
            plane[:, : values.shape[1]] = values
        return converted(part)[:, :width]


def planes_of(picture: av.VideoFrame) -> list[Array]:
    """Views that can be written to."""
    kind = np.uint8 if picture.format.components[0].bits <= 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width] for plane in picture.planes
    ]


def converted(picture: av.VideoFrame, width: int | None = None, height: int | None = None) -> Array:
    if not hasattr(_converters, "converter"):
        _converters.converter = VideoReformatter()
    rgb: Array = _converters.converter.reformat(picture, width, height, "rgb24", threads=1).to_ndarray()
    return rgb


def _plain_frame(pixels: Array, index: int | None, time: float | None) -> Frame:
    return Frame(pixels, index=index, time=time)
