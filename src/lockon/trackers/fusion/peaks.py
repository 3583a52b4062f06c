"""The places where the target may be."""

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel


@kernel
def highest_peaks(scores: Array, limit: int) -> tuple[Array, Array]:
    """The highest local maxima, as whole rows and columns, and refined by a parabola each way. Never none."""
    size = len(scores)
    tops, cells, count = np.empty(limit + 1, np.float32), np.full((limit + 1, 2), size // 2), 0
    for y in range(2, size - 2):
        for x in range(2, size - 2):
            top = scores[y, x]
            ridge = scores[y, x - 1] < top >= scores[y, x + 1] and scores[y - 1, x] < top >= scores[y + 1, x]
            if ridge and top >= scores[y - 2 : y + 3, x - 2 : x + 3].max():
                place = count
                while place and tops[place - 1] < top:
                    tops[place], cells[place, 0], cells[place, 1] = (
                        tops[place - 1],
                        cells[place - 1, 0],
                        cells[place - 1, 1],
                    )
                    place -= 1
                tops[place], cells[place, 0], cells[place, 1] = top, y, x
                count = min(count + 1, limit)
    points = np.empty((max(count, 1), 2))
    for i in range(len(points)):
        y, x = cells[i, 0], cells[i, 1]
        points[i, 0] = y + _summit(scores[y - 1, x], scores[y, x], scores[y + 1, x])
        points[i, 1] = x + _summit(scores[y, x - 1], scores[y, x], scores[y, x + 1])
    return cells[: len(points)], points


@kernel
def _summit(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * abs(2 * top - before - after) + 1e-9), -1.0), 1.0)
