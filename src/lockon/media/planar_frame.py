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
        return _converted(self._picture)

    def __reduce__(self) -> tuple[Any, ...]:
        return _plain_frame, (self.rgb, self.index, self.time)

    def _blocks(self, rows: slice, columns: slice) -> Array:
        whole = self._picture
        luma, blue, red = _planes(whole)
        chosen = pick_blocks(luma, rows, columns), blue[rows, columns], red[rows, columns]
        height, width = chosen[0].shape
        part = av.VideoFrame(width + -width % _ALIGNMENT, height, whole.format.name)
        part.colorspace, part.color_range = whole.colorspace, whole.color_range
        for plane, values in zip(_planes(part), chosen, strict=True):
            plane[:, : values.shape[1]] = values
        return _converted(part)[:, :width]


def _planes(picture: av.VideoFrame) -> list[Array]:
    return [np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1) for plane in picture.planes]


def _converted(picture: av.VideoFrame) -> Array:
    if not hasattr(_converters, "converter"):
        _converters.converter = VideoReformatter()
    rgb: Array = _converters.converter.reformat(picture, format="rgb24", threads=1).to_ndarray()
    return rgb


def _plain_frame(pixels: Array, index: int | None, time: float | None) -> Frame:
    return Frame(pixels, index=index, time=time)
