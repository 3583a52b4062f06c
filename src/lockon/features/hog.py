"""Histograms of oriented gradients in 4×4 pixel cells, normalised as by Felzenszwalb and others."""

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

CELL = 4
_DIRECTIONS = 12  # over the full circle; opposite ones are also summed, for edges whose contrast flips
CHANNELS = _DIRECTIONS + _DIRECTIONS // 2
_CLIP = 0.2  # so that one strong edge does not own a cell
_NOISE = 2000.0  # block energy of gradients of about one grey level, which must not be amplified into edges


def hog(rgb: Array, spare_channels: int = 0) -> Array:
    """H×W×3 `uint8` to (H/4, W/4, CHANNELS + `spare_channels`) `float32`. The spare ones are left for the caller."""
    return _normalise(_histograms(*_gradients(np.ascontiguousarray(rgb))), spare_channels)


@kernel
def _gradients(rgb: Array) -> tuple[Array, Array]:
    """Each pixel's magnitude and direction (in bins) in its strongest channel. Flat loops, so that they vectorise."""
    single = np.float32
    height, width, _ = rgb.shape
    size, flat = height * width, rgb.ravel()
    planes = np.empty((3, size), single)
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(size):
        red[i], green[i], blue[i] = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
    across, down = np.zeros(size, single), np.zeros(size, single)
    best_x, best_y = across[width:], down[width:]
    for plane in planes:
        left, right, below = plane[width - 1 :], plane[width + 1 :], plane[2 * width :]
        for i in range(size - 2 * width):
            x, y = right[i] - left[i], below[i] - plane[i]
            stronger = x * x + y * y > best_x[i] * best_x[i] + best_y[i] * best_y[i]
            best_x[i], best_y[i] = x if stronger else best_x[i], y if stronger else best_y[i]
    for i in range(size):
        x, y = across[i], down[i]
        # Within a quadrant |y| / (|x| + |y|) follows the angle closely, and a cubic term makes it closer.
        t = abs(y) / (abs(x) + abs(y) + single(1e-6)) - single(0.5)
        turn = single(0.5) + t * (single(1.245) - single(0.98) * t * t)
        turn = single(2) - turn if x < 0 else turn
        turn = single(4) - turn if y < 0 else turn
        across[i], down[i] = np.sqrt(x * x + y * y), turn * single(_DIRECTIONS / 4)
    magnitudes = across.reshape(height, width)
    magnitudes[:, 0] = magnitudes[:, -1] = 0
    return magnitudes, down.reshape(height, width)


@kernel
def _histograms(magnitudes: Array, directions: Array) -> Array:
    """Votes shared between two directions and four cells: first down into two rows of cells, then across."""
    single = np.float32
    height, width = magnitudes.shape
    rows, columns, bins = height // CELL, width // CELL, 16
    strips = np.zeros((2, width + CELL, bins), single)
    cells = np.zeros((rows, columns, bins), single)
    for row in range(-1, rows):
        upper, lower = strips[row & 1], strips[~row & 1]
        for y in range(max(row * CELL + CELL // 2, 0), min(row * CELL + CELL + CELL // 2, height)):
            descent = single((y - row * CELL - CELL // 2 + 0.5) / CELL)
            for x in range(width):
                first, at = np.uint32(directions[y, x]), np.uint32(x + CELL // 2)
                second = np.uint32(first + 1)
                late = magnitudes[y, x] * (directions[y, x] - single(first))
                early = magnitudes[y, x] - late
                upper[at, first] += early - early * descent
                upper[at, second] += late - late * descent
                lower[at, first] += early * descent
                lower[at, second] += late * descent
        for column in range(columns if row >= 0 else 0):
            for offset in range(2 * CELL):
                weight = single(1 - abs(offset + 0.5 - CELL) / CELL)
                for b in range(bins):
                    cells[row, column, b] += weight * upper[column * CELL + offset, b]
            cells[row, column, 0] += cells[row, column, _DIRECTIONS]
        upper.fill(0)
    return cells


@kernel
def _normalise(cells: Array, spare: int) -> Array:
    """Each cell over the energy of the four 2×2 blocks that hold it, clipped and summed."""
    single, half = np.float32, _DIRECTIONS // 2
    rows, columns, _ = cells.shape
    raw = np.empty((rows, columns, CHANNELS), single)
    energy = np.empty((rows, columns), single)
    for y in range(rows):
        for x in range(columns):
            total = single(0)
            for b in range(half):
                one, opposite = cells[y, x, b], cells[y, x, b + half]
                raw[y, x, b], raw[y, x, b + half], raw[y, x, b + _DIRECTIONS] = one, opposite, one + opposite
                total += (one + opposite) * (one + opposite)
            energy[y, x] = total
    gains = np.empty((rows + 1, columns + 1), single)
    for y in range(rows + 1):
        above, below = energy[max(y - 1, 0)], energy[min(y, rows - 1)]
        for x in range(columns + 1):
            left, right = max(x - 1, 0), min(x, columns - 1)
            gains[y, x] = 1 / np.sqrt(above[left] + above[right] + below[left] + below[right] + single(_NOISE))
    features = np.empty((rows, columns, CHANNELS + spare), single)
    clip = single(_CLIP)
    for y in range(rows):
        for x in range(columns):
            a, b, c, d = gains[y, x], gains[y, x + 1], gains[y + 1, x], gains[y + 1, x + 1]
            for k in range(CHANNELS):
                v = raw[y, x, k]
                features[y, x, k] = min(v * a, clip) + min(v * b, clip) + min(v * c, clip) + min(v * d, clip)
    return features
