"""A window of a stored picture, cut without a change of its colours."""

import math

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from lockon.arrays import Array
from lockon.media.orientation import Orientation
from lockon.media.planar_frame import blank_like, planes_of

_FORMATS = ("yuv420p", "yuvj420p", "yuv420p10le")  # that are encoded as they are


class Cropper:
    """`size` is that of the upright window, and even."""

    def __init__(self, size: tuple[int, int], orientation: Orientation) -> None:
        self._size, self._orientation = size, orientation
        self._converter = VideoReformatter()
        self._form: tuple[int, int, str] | None = None

    def cut(self, picture: av.VideoFrame, x: float, y: float) -> av.VideoFrame:
        """Between pixels it interpolates: a slow move in whole steps would judder."""
        picture = self._planar(picture)
        window = blank_like(picture, *self._size)
        for whole, part, scale in zip(planes_of(picture), planes_of(window), (1, 2, 2), strict=True):
            columns = _shifted(self._orientation.upright(whole), x / scale, part.shape[1], 1)
            part[:] = _shifted(columns, y / scale, part.shape[0], 0)
        return window

    def _planar(self, picture: av.VideoFrame) -> av.VideoFrame:
        """At the first picture's size and depth."""
        form = picture.format
        if self._form is None:
            deep = form.components[0].bits > 8
            self._form = picture.width, picture.height, form.name if form.name in _FORMATS else _FORMATS[2 * deep]
        if (picture.width, picture.height, form.name) == self._form:
            return picture
        if form.is_rgb or form.has_palette:
            return self._converter.reformat(picture, *self._form, dst_colorspace=Colorspace.ITU601, dst_color_range=1)
        return self._converter.reformat(picture, *self._form)


def _shifted(plane: Array, place: float, length: int, axis: int) -> Array:
    """`length` pixels along an axis from `place` on, by Catmull-Rom interpolation."""
    whole = math.floor(place)

    def part(offset: int) -> Array:
        start = whole + offset
        if 0 <= start <= plane.shape[axis] - length:
            return plane[:, start : start + length] if axis else plane[start : start + length]
        return plane.take(np.arange(start, start + length), axis, mode="clip")

    if not (t := place - whole):
        return part(0)
    # As three weighted sums, which take a third of the time that a filter does.
    overshoot = t * (1 - t) / 2
    later = t * (1 + t * (4 - 3 * t)) / 2 / (1 + overshoot)
    near, far = cv2.addWeighted(part(0), 1 - later, part(1), later, 0), cv2.addWeighted(part(-1), 1 - t, part(2), t, 0)
    sharp = cv2.addWeighted(near, 1 + overshoot, far, -overshoot, 0)
    return np.minimum(sharp, 1023) if plane.itemsize == 2 else sharp  # ten bits, in sixteen
