"""A scan of the whole picture, at many sizes, for boxes whose stripes have the target's colours."""

import numpy as np

from lockon.appearance.signature import COLOURS, STRIPES, colour_bins
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box
from lockon.frame import Frame
from lockon.jit import kernel

_SCENE_WEIGHT = 3.0  # a colour counts half when it is this many times as common on the target as in the picture
_STEPS = 8  # positions tried along a box's width, and along its height
_CORE = 0.7  # share of the width that the target is expected to fill
_FLANK = 0.3  # share of the width, on each side, in which its colours count against the box
_SAME = 0.5  # share of the smaller box that two proposals may have in common


def scan(frame: Frame, region: Box, colours: Array, sizes: Array, count: int) -> list[Box]:
    """At most `count` boxes, best first. `colours` is (STRIPES, COLOURS), and `sizes` rows of width and height."""
    picture = frame.overview if region == frame.bounds else frame.patch(region, *frame.overview.shape[1::-1])
    scale = picture.shape[1] / region.w
    bins = colour_bins(picture)
    scene = np.bincount(bins.ravel(), minlength=COLOURS) / bins.size
    belonging = np.ascontiguousarray((colours / (colours + _SCENE_WEIGHT * scene + 1e-6)).T, np.float32)
    scored = _scan(_integral(bins, belonging), sizes * scale)
    return [Box(*box).scaled(1 / scale).shifted(region.x, region.y) for box in _peaks(scored, count)]


@kernel
def _integral(bins: Array, belonging: Array) -> Array:
    """Summed areas of how much each pixel belongs to each stripe. Stripes are the last axis, so that they vectorise."""
    sums = np.zeros((bins.shape[0] + 1, bins.shape[1] + 1, STRIPES), np.float32)
    for y in range(bins.shape[0]):
        row = np.zeros(STRIPES, np.float32)
        for x in range(bins.shape[1]):
            for stripe in range(STRIPES):
                row[stripe] += belonging[bins[y, x], stripe]
                sums[y + 1, x + 1, stripe] = sums[y, x + 1, stripe] + row[stripe]
    return sums


@kernel
def _scan(sums: Array, sizes: Array) -> Array:
    """Rows of x, y, w, h and score: the belonging of a box's core, less that of the frame around the box."""
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    found = []
    across = np.empty(width + 1, np.float32)
    around = np.empty(width + 1, np.float32)
    for size in sizes:
        w, h = round(size[0]), round(size[1])
        if not (MIN_SIDE <= w <= width and MIN_SIDE <= h <= height):
            continue
        inset, flank, cap = round(w * (1 - _CORE) / 2), max(round(w * _FLANK), 1), max(round(h / STRIPES), 1)
        for y in range(0, height - h + 1, max(h // (2 * _STEPS), 2)):
            # Summing the stripes first leaves two look-ups for each span of a row.
            across[:] = 0
            for stripe in range(STRIPES):
                top, bottom = y + stripe * h // STRIPES, y + (stripe + 1) * h // STRIPES
                for x in range(width + 1):
                    across[x] += sums[bottom, x, stripe] - sums[top, x, stripe]
            above, below = max(y - cap, 0), min(y + h + cap, height)
            for x in range(width + 1):
                around[x] = sums[y, x, 0] - sums[above, x, 0] + sums[below, x, -1] - sums[y + h, x, -1]
            before, last = 0.0, 0.0
            step = max(w // _STEPS, 1)
            for x in range(0, width - w + 1 + step, step):
                score = 0.0
                if x + w <= width:
                    left, right = x + inset, x + w - inset
                    beside = across[x] - across[max(x - flank, 0)] + across[min(x + w + flank, width)] - across[x + w]
                    core = (across[right] - across[left]) / ((right - left) * h)
                    score = (
                        core - beside / (4 * flank * h) - (around[right] - around[left]) / (4 * cap * (right - left))
                    )
                if before <= last > max(score, 0.0):
                    found.append((float(x - step), float(y), float(w), float(h), last))
                before, last = last, score
    scored = np.empty((len(found), 5))
    for index, row in enumerate(found):
        scored[index] = row
    return scored


@kernel
def _peaks(scored: Array, count: int) -> Array:
    """The best boxes that do not overlap a better one. The scores are used up."""
    peaks = np.empty((min(count, len(scored)), 4))
    for index in range(len(peaks)):
        best = scored[:, 4].argmax()
        if scored[best, 4] <= 0:
            return peaks[:index]
        x, y, w, h = peaks[index] = scored[best, :4]
        for row in range(len(scored)):
            wide = min(x + w, scored[row, 0] + scored[row, 2]) - max(x, scored[row, 0])
            tall = min(y + h, scored[row, 1] + scored[row, 3]) - max(y, scored[row, 1])
            if wide > 0 and wide * tall > _SAME * min(w * h, scored[row, 2] * scored[row, 3]):
                scored[row, 4] = 0
    return peaks
