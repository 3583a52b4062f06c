"""Region covariance descriptors of the features x, y, r, g, b, Ix, Iy (Tuzel, Porikli and Meer, 2006)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.features.spectra import PACKED, packed_logarithms
from lockon.frame import FrameLike, as_frame
from lockon.jit import kernel, subroutine
from lockon.threads import thread_map

RIDGE = 0.01  # added to the diagonal, so that flat and grey patches have a logarithm

_BATCH = 16384  # boxes to a job: enough to outweigh starting a thread, few enough to bound the scratch memory
_GRADIENT_UNIT = 1 / 2000  # gradients are summed as whole numbers, for which float64 sums are exact

# Where each sum lies. With f = r, g, b, Ix, Iy they are f, y f, the lower triangle of f fᵀ, and x f.
_CHANNELS = 5
_TIMES_Y, _PRODUCTS, _TIMES_X, _SUMS = 5, 10, 25, 30


def log_covariance(frame: FrameLike, boxes: ArrayLike, *, ridge: float = RIDGE) -> Array:
    """The log-covariance descriptor of each of the (n, 4) integer `boxes`, as (n, 28) float32.

    The features are x, y (pixels), r, g, b (0..255) and Ix, Iy (half the difference of the two neighbours' luma, with
    borders replicated). Their covariance is divided by the pixel count and gets `ridge` on its diagonal. A row is the
    lower triangle of the matrix logarithm in `numpy.tril_indices(7)` order with off-diagonals times √2, so that the
    distance between two rows is the log-Euclidean distance. A box outside the frame is an error.
    """
    return _describe(frame, boxes, ridge, PACKED)


def describe_patches(frame: FrameLike, boxes: ArrayLike, *, ridge: float = RIDGE) -> Array:
    """(n, 31) float32: `log_covariance`, then the mean r, g, b, without which all flat patches look alike."""
    return _describe(frame, boxes, ridge, PACKED + 3)


def region_covariances(rgb: Array, boxes: Array, ridge: float) -> Array:
    """(n, 31) float64: each covariance's lower triangle, then the mean r, g, b. The int64 `boxes` must lie in `rgb`."""
    regions = np.empty((len(boxes), PACKED + 3))
    pixels = rgb.reshape(len(rgb), -1)
    pixels.flags.writeable = False  # on this view only; writable and read-only frames then share one compiled kernel
    _sum_boxes(pixels, boxes, regions)
    _centre_sums(boxes, ridge, regions)
    return regions


def _describe(frame: FrameLike, boxes: ArrayLike, ridge: float, length: int) -> Array:
    rgb = as_frame(frame).rgb
    patches = _checked_boxes(boxes, rgb.shape[1], rgb.shape[0])
    if not 0 < ridge < math.inf:
        raise UsageError(f"ridge must be a positive number, not {ridge}")
    descriptors = np.empty((len(patches), length), np.float32)

    def describe_batch(chosen: Array | slice) -> None:
        regions = region_covariances(rgb, patches[chosen], float(ridge))
        batch = descriptors[chosen]
        packed_logarithms(regions, batch)
        batch[:, PACKED:] = regions[:, PACKED:length]
        if not isinstance(chosen, slice):
            descriptors[chosen] = batch

    thread_map(describe_batch, _bands(patches[:, 1]))
    return descriptors


def _bands(tops: Array) -> list[Array | slice]:
    """Batches of boxes that lie in few rows of the frame. They do not depend on the thread count."""
    batches = [slice(first, first + _BATCH) for first in range(0, len(tops), _BATCH)]
    if len(batches) < 2 or (tops[1:] >= tops[:-1]).all():
        return list(batches)
    order = np.argsort(tops, kind="stable")
    return [order[batch] for batch in batches]


def _checked_boxes(given: ArrayLike, width: int, height: int) -> Array:
    try:
        boxes = np.asarray(given)
    except ValueError:
        raise UsageError("boxes must be an (n, 4) array of x, y, w, h, but their lengths differ") from None
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4 or boxes.dtype.kind not in "iuf":
        raise UsageError(f"boxes must be an (n, 4) array of x, y, w, h, not {boxes.dtype} of shape {boxes.shape}")
    if boxes.dtype.kind == "f" and not (np.isfinite(boxes) & (boxes == np.rint(boxes))).all():
        raise UsageError("boxes must be whole numbers of pixels")
    whole = np.ascontiguousarray(boxes.clip(-1, width + height) if boxes.dtype.kind == "f" else boxes, np.int64)
    x, y, w, h = whole.T
    wrong = (x < 0) | (y < 0) | (w < 1) | (h < 1) | (w > width - x) | (h > height - y)
    if wrong.any():
        box = boxes[wrong.argmax()]
        fault = "has no area" if box[2:].min() < 1 else f"reaches outside the {width}x{height} frame"
        raise UsageError(f"box {','.join(f'{value:g}' for value in box)} {fault}")
    return whole


@kernel
def _sum_boxes(pixels: Array, boxes: Array, sums: Array) -> None:
    """Write each box's sums in one sweep down the frame.

    Only one row of the integral image exists at a time, and only where a box starts or ends, so memory stays in cache.
    Edge 2b is the top of box b and 2b + 1 its bottom; the edges on a row form a linked list.
    """
    height = len(pixels)
    first_edge = np.empty(height + 1, np.int64)
    next_edge = np.empty(2 * len(boxes), np.int64)
    for y in range(height + 1):
        first_edge[y] = -1
    left, right = pixels.shape[1] // 3, 0
    for box in range(len(boxes)):
        left, right = min(left, boxes[box, 0]), max(right, boxes[box, 0] + boxes[box, 2])
        for side in range(2):
            y = boxes[box, 1] + side * boxes[box, 3]
            next_edge[2 * box + side] = first_edge[y]
            first_edge[y] = 2 * box + side
    width = max(right - left, 0)
    columns = np.zeros((_TIMES_X, width))
    integral = np.zeros((width + 1, _SUMS))
    features = np.zeros((_CHANNELS, width))
    luma = np.zeros((3, width + 2))
    open_boxes, luma_end = 0, -1
    for y in range(height + 1):
        edge = first_edge[y]
        if edge >= 0:
            _integrate(columns, left, integral)
        while edge >= 0:
            box = edge >> 1
            start = np.uint64(boxes[box, 0] - left)
            end = start + np.uint64(boxes[box, 2])
            if edge & 1:
                for k in range(_SUMS):
                    sums[box, k] += integral[end, k] - integral[start, k]
            else:
                for k in range(_SUMS):
                    sums[box, k] = integral[start, k] - integral[end, k]
            open_boxes += 1 - 2 * (edge & 1)
            edge = next_edge[edge]
        if open_boxes:
            for row in range(max(luma_end, y - 1), y + 2):
                _luma_row(pixels[min(max(row, 0), height - 1)], left, luma[row % 3])
            luma_end = y + 2
            _add_row(pixels[y, 3 * left :], luma, y, features, columns)


@subroutine
def _luma_row(row: Array, left: int, luma: Array) -> None:
    """1000 times the luma from column `left` - 1 on, with borders replicated."""
    last = len(row) // 3 - 1
    for x in range(len(luma)):
        at = np.uint64(3 * min(max(left + x - 1, 0), last))
        luma[x] = 299 * row[at] + 587 * row[at + np.uint64(1)] + 114 * row[at + np.uint64(2)]


@subroutine
def _add_row(row: Array, luma: Array, y: int, features: Array, columns: Array) -> None:
    """Add one row of pixels to the sums down each column. Each sum is a plane, so the loops vectorise along x."""
    width = columns.shape[1]
    above, level, below = (y - 1) % 3, y % 3, (y + 1) % 3
    for x in range(width):
        for i in range(3):
            features[i, x] = row[3 * x + i]
    for x in range(width):
        features[3, x] = luma[level, x + 2] - luma[level, x]
        features[4, x] = luma[below, x + 1] - luma[above, x + 1]
    for i in range(_CHANNELS):
        for x in range(width):
            columns[i, x] += features[i, x]
            columns[_TIMES_Y + i, x] += y * features[i, x]
        for j in range(i + 1):
            plane = _PRODUCTS + i * (i + 1) // 2 + j
            for x in range(width):
                columns[plane, x] += features[i, x] * features[j, x]


@subroutine
def _integrate(columns: Array, left: int, integral: Array) -> None:
    """Running totals of the column sums along x, with a position's sums side by side for the boxes to read."""
    for first in range(0, _SUMS, _CHANNELS):
        source = first % _TIMES_X
        weight, step = (float(left), 1.0) if first == _TIMES_X else (1.0, 0.0)
        a = b = c = d = e = 0.0  # five totals at once hide the latency of an addition
        for x in range(columns.shape[1]):
            a += weight * columns[source, x]
            b += weight * columns[source + 1, x]
            c += weight * columns[source + 2, x]
            d += weight * columns[source + 3, x]
            e += weight * columns[source + 4, x]
            integral[x + 1, first], integral[x + 1, first + 1], integral[x + 1, first + 2] = a, b, c
            integral[x + 1, first + 3], integral[x + 1, first + 4] = d, e
            weight += step


@kernel
def _centre_sums(boxes: Array, ridge: float, regions: Array) -> None:
    """Turn each row of sums into a packed covariance and a mean colour, in place."""
    means = np.empty(_SUMS)
    for box in range(len(boxes)):
        w, h = boxes[box, 2], boxes[box, 3]
        share = 1 / (w * h)
        for k in range(_SUMS):
            means[k] = regions[box, k] * share
        x, y = boxes[box, 0] + (w - 1) / 2, boxes[box, 1] + (h - 1) / 2
        regions[box, 0], regions[box, 1], regions[box, 2] = (w * w - 1) / 12 + ridge, 0.0, (h * h - 1) / 12 + ridge
        for i in range(_CHANNELS):
            row = (i + 2) * (i + 3) // 2
            unit = 1.0 if i < 3 else _GRADIENT_UNIT
            regions[box, row] = (means[_TIMES_X + i] - x * means[i]) * unit
            regions[box, row + 1] = (means[_TIMES_Y + i] - y * means[i]) * unit
            for j in range(i + 1):
                centred = means[_PRODUCTS + i * (i + 1) // 2 + j] - means[i] * means[j]
                regions[box, row + 2 + j] = centred * unit * (1.0 if j < 3 else _GRADIENT_UNIT)
            regions[box, row + 2 + i] += ridge
        for i in range(3):
            regions[box, regions.shape[1] - 3 + i] = means[i]
