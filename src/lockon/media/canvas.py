"""Something to draw on: an RGB picture, or the planes of a video's, which then need never be converted."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import av
import cv2
import numpy as np

from lockon.arrays import Array
from lockon.media.planar_frame import converted, planes_of

type Colour = tuple[int, int, int]

_SUBPIXEL_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class _Layer(NamedTuple):
    pixels: Array
    from_rgb: Array
    """(channels, 4): its values from r, g, b and 1."""
    coarseness: int = 1


class Canvas:
    """It draws in place. Lengths are in pixels of the picture."""

    def __init__(self, picture: Array | av.VideoFrame) -> None:
        if isinstance(picture, av.VideoFrame):
            rows = _to_planes(picture.format.name, picture.colorspace, picture.color_range)[:, None]
            self._layers = list(map(_Layer, planes_of(picture), rows, (1, 2, 2), strict=True))
        else:
            self._layers = [_Layer(picture, np.eye(3, 4))]
        self.height, self.width = self._layers[0].pixels.shape[:2]

    def rectangle(self, box: tuple[int, int, int, int], colour: Colour, width: int = cv2.FILLED) -> None:
        for pixels, values, coarseness in self._pens(colour):
            cv2.rectangle(pixels, [each // coarseness for each in box], values, width // coarseness or 1)

    def line(self, points: Array, colour: Colour, width: int) -> None:
        """Through (n, 2) points, which need not be whole."""
        for pixels, values, coarseness in self._pens(colour):
            fixed = np.rint((points / coarseness - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.polylines(pixels, [fixed], False, values, width // coarseness or 1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def text(self, text: str, left: int, bottom: int, size: float, colour: Colour) -> None:
        """In video, only the brightness has room for it."""
        pixels, values, _ = next(self._pens(colour))
        cv2.putText(pixels, text, (left, bottom), _FONT, size, values, 1, cv2.LINE_AA)

    def overlay(self, rgb: Array, opacity: Array) -> None:
        """A small picture, stretched over the whole. Only the part that shows costs time."""
        x, y, w, h = cv2.boundingRect(cv2.convertScaleAbs(opacity, alpha=255))
        shown, corners = np.s_[y : y + h, x : x + w], np.divide([(x, y), (x + w, y + h)], opacity.shape[::-1])
        for pixels, from_rgb, _ in self._layers if w else ():
            (left, top), (right, bottom) = np.rint(corners * pixels.shape[1::-1]).astype(int).tolist()
            if (part := pixels[top:bottom, left:right]).size:
                shares = np.dstack([opacity[shown]] * len(from_rgb))
                added = cv2.convertScaleAbs(np.atleast_3d(cv2.transform(rgb[shown], from_rgb)) * shares)
                kept = cv2.convertScaleAbs(1 - shares, alpha=255)
                cv2.multiply(part, cv2.resize(kept, part.shape[1::-1]), part, 1 / 255)
                cv2.add(part, cv2.resize(added, part.shape[1::-1]), part)

    def _pens(self, colour: Colour) -> Iterator[tuple[Array, list[float], int]]:
        return ((each.pixels, (each.from_rgb @ (*colour, 1)).tolist(), each.coarseness) for each in self._layers)


def text_size(text: str, size: float) -> tuple[int, int]:
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    return width, height


@cache
def _to_planes(layout: str, colorspace: int, color_range: int) -> Array:
    """The inverse of what a decoded picture goes through, measured on four colours so that it suits any standard."""
    values = 128 + 48 * np.eye(4, 3, dtype=np.uint8)
    sample = av.VideoFrame(16, 2 * len(values), layout)
    sample.colorspace, sample.color_range = colorspace, color_range
    for plane, column in zip(planes_of(sample), values.T, strict=True):
        plane[:] = column.repeat(len(plane) // len(values))[:, None]
    return np.linalg.solve(np.column_stack([converted(sample)[::2, 0], np.ones(len(values))]), values).T
