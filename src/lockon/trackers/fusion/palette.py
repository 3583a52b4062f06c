"""Which colours belong to the target rather than its surroundings. This survives any change of shape."""

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_COLOURS = 16**3
P=[4,0.15,0.3]
_UNSEEN = 1e-4  # share of pixels at which a colour starts to count


class Palette:
    """Works on square windows in which the target is `width` by `height` pixels."""

    def __init__(self, width: float, height: float) -> None:
        self._size = width, height
        self._counts = np.zeros((2, _COLOURS), np.float32)
        self._odds = np.zeros(_COLOURS, np.float32)

    def probabilities(self, colours: Array) -> Array:
        return np.asarray(self._odds.take(colours))

    def outline(self, probabilities: Array, x: float, y: float) -> tuple[Array, float]:
        """The log spread of the target's colours across and down, and in 0..1 how cleanly they stand out."""
        across, down, inside, around = _spread(probabilities, x, y, *self._size)
        return np.log((across, down)), min(max((inside - P[0] * around - P[1]) / P[2], 0.0), 1.0)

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
    band = 0.7 * np.sqrt(width * height)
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


@kernel
def _spread(probabilities: Array, x: float, y: float, width: float, height: float) -> tuple[float, float, float, float]:
    """Standard deviations of the likely pixels near the box, and their share inside it and in a ring beyond."""
    margin = 0.3 * np.sqrt(width * height)
    total = sum_x = sum_y = sum_xx = sum_yy = ring = ring_count = 1e-6
    reach_x, reach_y = width / 2 + margin, height / 2 + margin
    for row in range(max(int(y - reach_y - margin), 0), min(int(y + reach_y + margin), probabilities.shape[0])):
        for column in range(max(int(x - reach_x - margin), 0), min(int(x + reach_x + margin), probabilities.shape[1])):
            u, v, weight = column + 0.5 - x, row + 0.5 - y, min(max(4 * (probabilities[row, column] - 0.5), 0.0), 1.0)
            if abs(u) < reach_x and abs(v) < reach_y:
                total, sum_x, sum_y = total + weight, sum_x + weight * u, sum_y + weight * v
                sum_xx, sum_yy = sum_xx + weight * u * u, sum_yy + weight * v * v
            else:
                ring, ring_count = ring + weight, ring_count + 1
    across, down = sum_xx / total - (sum_x / total) ** 2, sum_yy / total - (sum_y / total) ** 2
    return np.sqrt(across + 0.1), np.sqrt(down + 0.1), total / (width * height), ring / ring_count
