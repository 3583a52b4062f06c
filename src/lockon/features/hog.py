"""Histograms of oriented gradients in 4×4 pixel cells, normalised as by Felzenszwalb and others."""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

CELL = 4
_DIRECTIONS = 12  # over the full circle; opposite ones are also summed, for edges whose contrast flips
CHANNELS = _DIRECTIONS + _DIRECTIONS // 2
_BINS = 16  # of a cell while it is filled, so that it is whole vectors
_CLIP = 0.2  # so that one strong edge does not own a cell
_NOISE = 2000.0  # block energy of gradients of about one grey level, which must not be amplified into edges


def hog(rgb: Array, spare_channels: int = 0) -> Array:
    """H×W×3 `uint8` to (H/4, W/4, CHANNELS + `spare_channels`) `float32`. The spare ones are left for the caller."""
    single, (height, width, _) = np.float32, rgb.shape
    rows, columns = height // CELL, width // CELL
    magnitudes, directions = np.zeros((2, height, width), single)
    across, down = magnitudes.ravel()[width:], directions.ravel()[width:]
    for plane in map(np.ravel, cv2.split(rgb)):
        _keep_stronger(plane[width - 1 :], plane[width + 1 :], plane, plane[2 * width :], across, down)
    _to_polar(across, down)
    magnitudes[:, 0] = magnitudes[:, -1] = 0
    cells = np.zeros((rows, columns, _BINS), single)
    _histograms(magnitudes, directions, np.zeros((2, width + CELL, _BINS), single), cells)
    features = np.empty((rows, columns, CHANNELS + spare_channels), single)
    _normalise(cells, np.empty((rows, columns), single), np.empty((rows + 1, columns + 1), single), features)
    return features


@kernel
def _keep_stronger(left: Array, right: Array, above: Array, below: Array, across: Array, down: Array) -> None:
    """One channel's gradients replace the weaker ones so far. The planes are flat, so that the loop vectorises."""
    for i in range(len(below)):
        x, y = np.float32(right[i]) - np.float32(left[i]), np.float32(below[i]) - np.float32(above[i])
        best_x, best_y = across[i], down[i]
        stronger = x * x + y * y > best_x * best_x + best_y * best_y
        across[i], down[i] = x if stronger else best_x, y if stronger else best_y


@kernel
def _to_polar(across: Array, down: Array) -> None:
    """Leaves each gradient's magnitude in `across`, and its direction, in bins, in `down`."""
    single = np.float32
    for i in range(len(across)):
        x, y = across[i], down[i]
        # Within a quadrant |y| / (|x| + |y|) follows the angle closely, and a cubic term makes it closer.
        t = abs(y) / (abs(x) + abs(y) + single(1e-6)) - single(0.5)
        turn = single(0.5) + t * (single(1.245) - single(0.98) * t * t)
        turn = single(2) - turn if x < 0 else turn
        turn = single(4) - turn if y < 0 else turn
        across[i], down[i] = math.sqrt(x * x + y * y), turn * single(_DIRECTIONS / 4)


@kernel
def _histograms(magnitudes: Array, directions: Array, strips: Array, cells: Array) -> None:
    """Votes shared between two directions and four cells: first down into two `strips`, then across."""
    single = np.float32
    height, width = magnitudes.shape
    rows, columns, _ = cells.shape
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
                for b in range(_BINS):
                    cells[row, column, b] += weight * upper[column * CELL + offset, b]
            cells[row, column, 0] += cells[row, column, _DIRECTIONS]
        for x in range(width + CELL):
            for b in range(_BINS):
                upper[x, b] = 0


@kernel
def _normalise(cells: Array, energy: Array, gains: Array, features: Array) -> None:
    """Each cell over the energy of the four 2×2 blocks that hold it, clipped and summed."""
    single, half = np.float32, _DIRECTIONS // 2
    rows, columns, _ = cells.shape
    for y in range(rows):
        for x in range(columns):
            total = single(0)
            for b in range(half):
                one, opposite = cells[y, x, b], cells[y, x, b + half]
                features[y, x, b], features[y, x, b + half] = one, opposite
                features[y, x, b + _DIRECTIONS] = one + opposite
                total += (one + opposite) * (one + opposite)
            energy[y, x] = total
    for y in range(rows + 1):
        above, below = energy[max(y - 1, 0)], energy[min(y, rows - 1)]
        for x in range(columns + 1):
            left, right = max(x - 1, 0), min(x, columns - 1)
            gains[y, x] = 1 / math.sqrt(above[left] + above[right] + below[left] + below[right] + single(_NOISE))
    clip = single(_CLIP)
    for y in range(rows):
        for x in range(columns):
            a, b, c, d = gains[y, x], gains[y, x + 1], gains[y + 1, x], gains[y + 1, x + 1]
            for k in range(CHANNELS):
                v = features[y, x, k]
                features[y, x, k] = min(v * a, clip) + min(v * b, clip) + min(v * c, clip) + min(v * d, clip)
