"""The search window: the target's surroundings at a fixed resolution, and their features."""

import math
from typing import NamedTuple

import cv2

from lockon.arrays import Array
from lockon.box import Box
from lockon.features import hog
from lockon.features.palette import Palette, colour_indices
from lockon.frame import Frame
from lockon.jit import kernel

CHANNELS = hog.CHANNELS + 4  # then brightness, two of hue, and the palette's probability
_TONE = 0.4  # weight of one deviation of brightness, beside gradient features of about 0.2 each
_LEAST_DEVIATION = 10.0  # grey levels
_BLANK = 0.5  # deviation of a window so plain that even its colour must not be taken for the target
_HUE_SCALE = 16.0  # difference of chroma at which a hue counts nearly in full


class Window(NamedTuple):
    features: Array
    """(cells, cells, CHANNELS)."""
    colours: Array
    """The palette's index at two points for each cell."""
    probabilities: Array
    """That each of those points is on the target."""
    blank: bool


def observe(frame: Frame, area: Box, cells: int, palette: Palette, colour_weight: float) -> Window:
    patch = frame.patch(area, hog.CELL * cells, hog.CELL * cells)
    features, half = hog.hog(patch, CHANNELS - hog.CHANNELS), _halved(patch)
    colours = colour_indices(half)
    probabilities = palette.probabilities(colours)
    tones = cv2.cvtColor(_halved(half), cv2.COLOR_RGB2YCrCb)
    mean, deviation = cv2.meanStdDev(tones)
    gain = _TONE / (float(deviation[0, 0]) + _LEAST_DEVIATION)
    blank = bool(deviation.max() <= _BLANK)
    _add_colour(tones, mean.ravel(), gain, _halved(probabilities), colour_weight, features)
    return Window(features, colours, probabilities, blank)


def _halved(picture: Array) -> Array:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@kernel
def _add_colour(tones: Array, mean: Array, gain: float, probabilities: Array, weight: float, features: Array) -> None:
    """Fill the last four channels. Tones are taken from the window's mean, so exposure and tint drop out."""
    for y in range(tones.shape[0]):
        for x in range(tones.shape[1]):
            features[y, x, -4] = (tones[y, x, 0] - mean[0]) * gain
            for c in range(1, 3):
                hue = (tones[y, x, c] - mean[c]) / _HUE_SCALE
                features[y, x, c - 4] = hue / math.sqrt(1 + hue * hue)
            features[y, x, -1] = weight * probabilities[y, x]
