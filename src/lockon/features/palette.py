"""Which colours belong to the target rather than its surroundings. This survives any change of shape."""

import math

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_BITS = 4  # of each channel
_COLOURS = 8**_BITS
_BAND = 0.7  # width of the surroundings, in sides of the target
_UNSEEN = 1e-4  # share of pixels at which a colour starts to count


class Palette:
    """Works on square windows in which the target is `width` by `height` pixels."""

    def __init__(self, width: float, height: float) -> None:
        self._size = width, height
        self._counts = np.zeros((2, _COLOURS), np.float32)
        self._odds = np.zeros(_COLOURS, np.float32)

    def probabilities(self, colours: Array) -> Array:
        return np.asarray(self._odds.take(colours))

    def learn(self, colours: Array, x: float, y: float, rate: float) -> None:
        counts = np.zeros_like(self._counts)
        counts /= np.array(_count(colours, x, y, *self._size, counts), np.float32)[:, None]
        self._counts += np.float32(rate) * (counts - self._counts)
        target, surround = self._counts
        self._odds = (target + _UNSEEN / 4) / (target + surround + _UNSEEN)


def colour_indices(rgb: Array, bits: int = _BITS) -> Array:
    """One `uint16` for each pixel, from the top `bits` of its three channels."""
    colours = np.empty(rgb.shape[:2], np.uint16)
    _pack(rgb.ravel(), bits, colours.ravel())
    return colours


@kernel
def _pack(flat: Array, bits: int, colours: Array) -> None:
    levels = 1 << bits & 511  # so that the products are known to be short, and more fit in a vector
    for i in range(len(colours)):
        red, green, blue = flat[3 * i] * levels >> 8, flat[3 * i + 1] * levels >> 8, flat[3 * i + 2] * levels >> 8
        colours[i] = (red * levels + green) * levels + blue


@kernel
def _count(colours: Array, x: float, y: float, width: float, height: float, counts: Array) -> tuple[float, float]:
    """Add to the histograms of the box, weighted to its middle, and of a band around it. Gives their totals."""
    band = _BAND * math.sqrt(width * height)
    inner = outer = 1e-9
    for row in range(max(int(y - height / 2 - band), 0), min(int(y + height / 2 + band), colours.shape[0])):
        for column in range(max(int(x - width / 2 - band), 0), min(int(x + width / 2 + band), colours.shape[1])):
            u, v = (2 * (column + 0.5 - x) / width) ** 2, (2 * (row + 0.5 - y) / height) ** 2
            if max(u, v) < 1:
                counts[0, colours[row, column]] += (1 - u) * (1 - v)
                inner += (1 - u) * (1 - v)
            else:
                counts[1, colours[row, column]] += 1
                outer += 1
    return inner, outer
