"""Each pixel as a bin in three histograms (its brightness, its colour and the edge through it), and their counts."""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

# The three cues share one axis of bins. They are kept apart so that video that turns grey spoils only one.
CUE_EDGES = (0, 8, 57, 74)
BRIGHTNESS, COLOUR, EDGE = (slice(*CUE_EDGES[cue : cue + 2]) for cue in range(3))
BIN_COUNT = CUE_EDGES[-1]
GREY_BIN = (COLOUR.start + COLOUR.stop) // 2
FLAT_BIN = EDGE.start

_CHROMA_STEPS = (-24.5, -10.5, -3.5, 3.5, 10.5, 24.5)  # finest near grey, where most real colours are
_CHROMA_LEVEL = np.digitize(np.arange(256) - 128, _CHROMA_STEPS)
_FAINT, _STRONG = 4.0, 24.0  # grey levels between a pixel's two neighbours: above noise, and a clear edge
_LEVELS_PER_DEVIATION = 2.0  # so that the eight brightness bins span two deviations either side of the mean
_LEAST_DEVIATION = 6.0  # grey levels; keeps noise on a plain surface from filling the bins


def pixel_bins(rgb: Array, reference: tuple[slice, slice]) -> Array:
    """H×W×3 `uint8` RGB to H×W×3 bins, one for each cue.

    Brightness is relative to the mean and spread of the rows and columns in `reference`, so exposure does not matter.
    """
    ycc = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(ycc[reference]))
    return _bins(ycc, mean, _LEVELS_PER_DEVIATION / max(deviation, _LEAST_DEVIATION), _CHROMA_LEVEL)


@kernel
def _bins(ycc: Array, mean: float, gain: float, chroma_level: Array) -> Array:
    """8 brightness levels; 7×7 colours; flat, or a faint or strong edge in one of 8 directions."""
    height, width, _ = ycc.shape
    bins = np.empty((height, width, 3), np.uint8)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            bins[y, x, 0] = int(min(max((ycc[y, x, 0] - mean) * gain + 4.0, 0.0), 7.0))
            bins[y, x, 1] = CUE_EDGES[1] + 7 * chroma_level[ycc[y, x, 1]] + chroma_level[ycc[y, x, 2]]
            dx = float(ycc[y, min(x + 1, width - 1), 0]) - float(ycc[y, max(x - 1, 0), 0])
            dy = float(ycc[below, x, 0]) - float(ycc[above, x, 0])
            # Turned by half a bin, so that upright and level edges, the commonest, fall mid-bin.
            u = dx * math.cos(math.pi / 8) - dy * math.sin(math.pi / 8)
            v = dx * math.sin(math.pi / 8) + dy * math.cos(math.pi / 8)
            octant = 4 * (u < 0) + 2 * (v < 0) + (abs(u) < abs(v))
            energy = dx * dx + dy * dy
            bins[y, x, 2] = FLAT_BIN + (energy > _FAINT**2) * (1 + octant + 8 * (energy > _STRONG**2))
    return bins


@kernel
def surround_histogram(bins: Array, x: float, y: float, w: float, h: float) -> Array:
    """The share of each bin among the pixels outside the w×h box centred on x, y. Each cue sums to 1."""
    histogram, count = np.zeros(BIN_COUNT), 0
    for row in range(0, bins.shape[0], 2):
        for column in range(0, bins.shape[1], 2):
            if abs(column + 0.5 - x) > w / 2 or abs(row + 0.5 - y) > h / 2:
                count += 1
                for cue in range(3):
                    histogram[bins[row, column, cue]] += 1.0
    return histogram / max(count, 1)


@kernel
def part_histograms(bins: Array, x: float, y: float, w: float, h: float, grid: int, reach: float) -> Array:
    """Epanechnikov-weighted histograms for a grid×grid array of parts of the w×h box centred on x, y.

    Each part is an ellipse whose half-axes are `reach` cells. The result is (parts, bins, 4): each bin's share of the
    kernel's weight, its pixel count, and the sums of its pixels' x and y offsets from the part's centre. Those are all
    that a mean-shift step needs, so it takes one pass over the pixels and not two.
    """
    parts = np.zeros((grid * grid, BIN_COUNT, 4), np.float32)
    across, down = reach * w / grid, reach * h / grid
    for index in range(grid * grid):
        part, total = parts[index], 0.0
        centre_x = x + w * ((index % grid + 0.5) / grid - 0.5) - 0.5
        centre_y = y + h * ((index // grid + 0.5) / grid - 0.5) - 0.5
        for row in range(max(math.ceil(centre_y - down), 0), min(math.floor(centre_y + down) + 1, bins.shape[0])):
            dy = np.float32(row - centre_y)
            room = max(1.0 - ((row - centre_y) / down) ** 2, 0.0)
            half = across * math.sqrt(room)
            first, last = max(math.ceil(centre_x - half), 0), min(math.floor(centre_x + half) + 1, bins.shape[1])
            for column in range(first, last):
                dx = np.float32(column - centre_x)
                weight = np.float32(max(room - ((column - centre_x) / across) ** 2, 0.0))
                total += float(weight)
                for cue in range(3):
                    found = bins[row, np.uint64(column), cue]
                    part[found, 0] += weight
                    part[found, 1] += np.float32(1.0)
                    part[found, 2] += dx
                    part[found, 3] += dy
        for found in range(BIN_COUNT):
            part[found, 0] /= np.float32(max(total, 1e-9))
    return parts
