"""The places where the target may be."""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)


def highest_peaks(scores: Array, limit: int) -> tuple[Array, Array]:
    """The highest local maxima, as whole rows and columns, and refined by a parabola each way. Never none."""
    places = np.empty(scores.size, np.int64)
    places = places[: _find_peaks(scores, cv2.dilate(scores, _NEIGHBOURHOOD), places)]
    highest = places[np.argsort(-scores.take(places), kind="stable")[:limit]].tolist()
    cells, at = [divmod(place, len(scores)) for place in highest] or [(len(scores) // 2,) * 2], scores.item
    points = [
        (y + _summit(at(y - 1, x), at(y, x), at(y + 1, x)), x + _summit(at(y, x - 1), at(y, x), at(y, x + 1)))
        for y, x in cells
    ]
    return np.array(cells), np.array(points)


@kernel
def _find_peaks(scores: Array, greatest_near: Array, places: Array) -> int:
    """Lists their flat indices, one to a plateau and none at the border, and gives their number."""
    count = 0
    for y in range(2, len(scores) - 2):
        for x in range(2, len(scores) - 2):
            if scores[y, x] == greatest_near[y, x] and max(scores[y, x - 1], scores[y - 1, x]) < scores[y, x]:
                places[count] = y * len(scores) + x
                count += 1
    return count


def _summit(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * abs(2 * top - before - after) + 1e-9), -1.0), 1.0)
