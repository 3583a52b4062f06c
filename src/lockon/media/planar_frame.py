"""A large decoded picture that stays in YUV. Only the pixels that are read are converted, to the very same colours."""

import threading
from functools import cached_property
from typing import Any, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lockon.arrays import Array
from lockon.errors import SourceError
from lockon.frame import Frame, is_large, pick_blocks
from lockon.media.orientation import Orientation

_FORMATS = ("yuv420p", "yuvj420p")  # each 2×2 block converts by itself
_ALIGNMENT = 64  # pixels; FFmpeg converts the remainder of a row with other code, which may round otherwise

_COLOUR_SPACES = {8: "YCgCo", 10: "BT.2020 constant luminance", 14: "ICtCp", 15: "Dolby Vision's IPT"}  # in ITU-T H.273
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_converters = threading.local()


def is_planar(picture: av.VideoFrame) -> bool:
    large = is_large(picture.width, picture.height) and picture.width % 16 == 0
    return large and picture.format.name.startswith("yuv") and not picture.interlaced_frame


class PlanarFrame(Frame):
    def __init__(self, picture: av.VideoFrame, orientation: Orientation, *, index: int, time: float) -> None:
        if picture.format.name not in _FORMATS:  # such as a phone's ten bits, which take five times as long to RGB
            picture = _converter("planar").reformat(picture, format=_FORMATS[0], threads=1)
        self._picture, self._orientation, self._planes = picture, orientation, planes_of(picture)
        height, width = self._planes[0].T.shape if orientation.transposed else self._planes[0].shape
        self._place(width, height, index, time)

    @cached_property
    def rgb(self) -> Array:
        return self._orientation.upright(converted(self._picture))

    def greys(self, stride: int) -> Array:
        return self._orientation.upright(self._planes[0][::stride, ::stride])

    def planar_copy(self) -> av.VideoFrame:
        """Upright, and free to be drawn on: the decoder may still need the original."""
        copy = blank_like(self._picture, self.width, self.height)
        for plane, values in zip(planes_of(copy), self._planes, strict=True):
            plane[:] = self._orientation.upright(values)
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return _plain_frame, (self.rgb, self.index, self.time)

    def _blocks(self, rows: slice, columns: slice) -> Array:
        down, across = self.height // 2, self.width // 2
        stored = self._orientation.stored(range(down)[rows], range(across)[columns], down, across)
        rows, columns = (slice(each.start, each.stop, each.step) for each in stored)
        luma, blue, red = self._planes
        chosen = pick_blocks(luma, rows, columns), blue[rows, columns], red[rows, columns]
        height, width = chosen[0].shape
        part = blank_like(self._picture, width + -width % _ALIGNMENT, height)
        for plane, values in zip(planes_of(part), chosen, strict=True):
            plane[:, : values.shape[1]] = values
        return self._orientation.upright(converted(part)[:, :width])


def blank_like(picture: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """With the same layout and colours."""
    blank = av.VideoFrame(width, height, picture.format.name)
    for tag in COLOUR_TAGS:
        setattr(blank, tag, getattr(picture, tag))
    return blank


def planes_of(picture: av.VideoFrame) -> list[Array]:
    """Views that can be written to."""
    kind = np.uint8 if picture.format.components[0].bits <= 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width] for plane in picture.planes
    ]


def converted(picture: av.VideoFrame, width: int | None = None, height: int | None = None) -> Array:
    try:
        rgb: Array = _converter("rgb").reformat(picture, width, height, "rgb24", threads=1).to_ndarray()
    except av.FFmpegError:
        space = _COLOUR_SPACES.get(picture.colorspace, f"colour space {picture.colorspace}")
        raise SourceError(
            f"its colours ({picture.format.name} in {space}) cannot be converted to RGB; export it again as BT.709"
        ) from None
    return rgb


def _converter(job: str) -> VideoReformatter:
    """This thread's. One that kept changing jobs would be set up again for each picture."""
    if not hasattr(_converters, job):
        setattr(_converters, job, VideoReformatter())
    return cast("VideoReformatter", getattr(_converters, job))


def _plain_frame(pixels: Array, index: int | None, time: float | None) -> Frame:
    return Frame(pixels, index=index, time=time)
