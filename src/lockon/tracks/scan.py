"""A scan of the whole picture, at many sizes, for boxes whose stripes have the target's colours."""

from collections.abc import Iterator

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
    sums = np.zeros((bins.shape[0] + 1, bins.shape[1] + 1, STRIPES), np.float32)
    _integrate(bins, belonging, sums)
    found = np.empty((len(sizes) * bins.size // 2, 5))
    used, rows = 0, np.empty((2, bins.shape[1] + 1), np.float32)
    for w, h in np.rint(sizes * scale).astype(int).tolist():
        if MIN_SIDE <= w <= bins.shape[1] and MIN_SIDE <= h <= bins.shape[0]:
            margins = round(w * (1 - _CORE) / 2), max(round(w * _FLANK), 1), max(round(h / STRIPES), 1)
            used += _scan(sums, w, h, margins, rows[0], rows[1], found[used:])
    return [box.scaled(1 / scale).shifted(region.x, region.y) for box in _peaks(found[:used], count)]


@kernel
def _integrate(bins: Array, belonging: Array, sums: Array) -> None:
    """Summed areas of how much each pixel belongs to each stripe. Stripes are the last axis, so that they vectorise."""
    for y in range(bins.shape[0]):
        for stripe in range(sums.shape[2]):
            row = np.float32(0)
            for x in range(bins.shape[1]):
                row += belonging[np.uint32(bins[y, x]), stripe]
                sums[y + 1, np.uint64(x + 1), stripe] = sums[y, np.uint64(x + 1), stripe] + row


@kernel
def _scan(
    sums: Array, w: int, h: int, margins: tuple[int, int, int], across: Array, around: Array, found: Array
) -> int:
    """Lists x, y, w, h and score for each box that is better than those beside it, and gives their number.

    A score is the belonging of the box's core, less that of the frame around the box.
    """
    height, width, stripes = sums.shape[0] - 1, sums.shape[1] - 1, sums.shape[2]
    (inset, flank, cap), step, count = margins, max(w // _STEPS, 1), 0
    for y in range(0, height - h + 1, max(h // (2 * _STEPS), 2)):
        above, below = max(y - cap, 0), min(y + h + cap, height)
        # Summing the stripes first leaves two look-ups for each span of a row.
        for x in range(width + 1):
            across[x] = 0
            around[x] = sums[y, x, 0] - sums[above, x, 0] + sums[below, x, -1] - sums[y + h, x, -1]
        for stripe in range(stripes):
            top, bottom = y + stripe * h // stripes, y + (stripe + 1) * h // stripes
            for x in range(width + 1):
                across[x] += sums[bottom, x, stripe] - sums[top, x, stripe]
        before, last = 0.0, 0.0
        for x in range(0, width - w + 1 + step, step):
            score = 0.0
            if x + w <= width:
                left, right = x + inset, x + w - inset
                beside = across[x] - across[max(x - flank, 0)] + across[min(x + w + flank, width)] - across[x + w]
                core, ends = across[right] - across[left], around[right] - around[left]
                score = (core / h - ends / (4 * cap)) / (right - left) - beside / (4 * flank * h)
            if before <= last > max(score, 0.0):
                box = found[count]
                box[0], box[1], box[2], box[3], box[4], count = x - step, y, w, h, last, count + 1
            before, last = last, score
    return count


def _peaks(found: Array, count: int) -> Iterator[Box]:
    """The best boxes that do not overlap a better one. On so many, `box.nested` takes several times as long."""
    x, y, w, h, scores = found.T.copy()
    right, bottom, area = x + w, y + h, w * h
    for _ in range(count):
        if scores.any():
            yield Box(*found[(best := scores.argmax()), :4].tolist())
            wide = np.minimum(right, right[best]) - np.maximum(x, x[best])
            tall = np.minimum(bottom, bottom[best]) - np.maximum(y, y[best])
            scores[np.maximum(wide, 0) * tall > _SAME * np.minimum(area, area[best])] = 0
