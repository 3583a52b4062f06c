"""Which colours belong to the target rather than its surroundings. This survives any change of shape."""

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_COLOURS = 16**3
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
        self._counts += np.float32(rate) * (_count(colours, x, y, *self._size) - self._counts)
        target, surround = self._counts
        self._odds = (target + _UNSEEN / 4) / (target + surround + _UNSEEN)


@kernel
def colour_indices(rgb: Array) -> Array:
    flat = rgb.ravel()
    colours = np.empty(flat.size // 3, np.intp)
    for i in range(colours.size):
        colours[i] = (flat[3 * i] >> 4) * 256 + (flat[3 * i + 1] >> 4) * 16 + (flat[3 * i + 2] >> 4)
    return colours.reshape(rgb.shape[:2])


@kernel
def _count(colours: Array, x: float, y: float, width: float, height: float) -> Array:
    """Histograms of the box, weighted to its middle, and of a band around it."""
    counts = np.zeros((2, _COLOURS), np.float32)
    band = _BAND * np.sqrt(width * height)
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
    counts[0] *= np.float32(1 / inner)
    counts[1] *= np.float32(1 / outer)
    return counts
