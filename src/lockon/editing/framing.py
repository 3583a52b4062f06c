"""Where a crop goes, given the subject's boxes for the next few seconds.

The path is a cubic B-spline, and its control points solve a linear programme. Speed, acceleration and jerk cost their
absolute values, so the crop is either exactly still or eases into a steady move.
"""

import numpy as np
from scipy.optimize import linprog

from lockon.arrays import Array
from lockon.editing.legs import CONFIDENCE

_KNOT = 0.25  # seconds
_SAMPLES = 2  # boxes that count in each of those
_STEP, _AHEAD = 4, 10  # control points that are settled at once, and how many more are in view meanwhile
SIGHT = (_STEP + _AHEAD) * _KNOT
_UNSEEN_IN_STEP, _UNSEEN_IN_CROP = 1 / 5, 1 / 300  # rounding that is less than both shares does not show

# Lengths are in sizes of the crop, and costs are for each second.
_CALM, _EDGE = 0.1, 0.05  # the subject's play about the middle, and its least distance from the side
_LEAST_ROOM, _MOST_ROOM = 0.2, 0.3  # its play at the very most: for one as large as the crop, and for a speck
_HEADROOM = 0.12
_WARINESS = 3  # a box counts by this power of its confidence
_OFF_CENTRE, _ASTRAY, _CUT_OFF = 0.15, 3.0, 40.0
_SPEED, _ACCELERATION, _JERK = 0.8, 0.3, 0.06
_BLIND, _FORESIGHT = 5.0, 1.5  # what moving costs more while the subject is lost, until it is this near its return


class CropPath:
    """The crop's near edge along one axis of one shot, which begins at `start` seconds.

    It stays between its control points, and so inside the frame.
    """

    def __init__(self, start: float, crop: int, frame: int, axis: int) -> None:
        self._start, self._crop, self._play, self._axis = start, crop, frame - crop, axis
        self._latest: Array = np.empty(0)  # the three control points that the next ones continue, in crops
        self._edges: list[float] = []  # all of them, in pixels

    @property
    def settled(self) -> float:
        """The time before which it is known."""
        return self._start + max(len(self._edges) - 3, 0) * _KNOT

    def settle(self, times: Array, rows: Array) -> None:
        """Go a step further. `rows` are the subject's at `times`, from `settled` for `SIGHT` seconds or to the end."""
        boxed = np.flatnonzero(~np.isnan(rows[:, 0]))
        places = (times[boxed] - self.settled) / _KNOT
        counted = np.unique(np.floor(places * _SAMPLES), return_index=True)[1]
        places, rows = places[counted], rows[boxed[counted]]
        bands = _bands(rows[:, self._axis] / self._crop, rows[:, self._axis + 2] / self._crop, bool(self._axis))
        points = np.full(_STEP + _AHEAD + 3, self._latest[-1] if len(self._latest) else self._play / self._crop / 2)
        if self._play and (len(rows) or len(self._latest)):
            limits = np.tile([0, self._play / self._crop], (len(points), 1))
            limits[: len(self._latest)] = self._latest[:, None]
            coming = np.arange(len(points))
            blind = (np.append(places, np.inf)[np.searchsorted(places, coming - 3)] - coming) * _KNOT > _FORESIGHT
            weights = rows[:, CONFIDENCE] ** _WARINESS * _KNOT / _SAMPLES
            points = _solved(_basis(places, len(points)), bands, weights, blind, limits)
        self._edges += _resting_on_pixels(points * self._crop)[len(self._latest) : _STEP + 3].tolist()
        self._latest = points[_STEP : _STEP + 3]

    def at(self, times: Array) -> Array:
        places = (times - self._start) / _KNOT
        points = self._edges[(first := int(places[0])) : int(places[-1]) + 4]
        edges = _basis(places - first, len(points)) @ points
        return np.asarray(np.clip(_on_a_grid(edges, self._crop), 0, self._play))


def _bands(starts: Array, sizes: Array, vertical: bool) -> Array:
    """(3, 2, boxes): the least and the greatest edge that is ideal, that is calm, and that does not cut the subject."""
    ideal = starts + sizes / 2 - 0.5
    if vertical:  # of somebody too tall for the crop, the head matters
        ideal = np.minimum(ideal, starts - _HEADROOM)
    room = np.clip((1 - sizes) / 2 - _EDGE, _LEAST_ROOM, _MOST_ROOM)
    bands = np.array([(ideal - play, ideal + play) for play in (0, _CALM, room)])
    return np.minimum(bands, starts - _EDGE) if vertical else bands


def _basis(places: Array, count: int) -> Array:
    """From control points to the spline's values at `places`."""
    distance = np.abs(places[:, None] + 1 - np.arange(count))
    return np.asarray((np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6)


def _solved(basis: Array, bands: Array, weights: Array, blind: Array, limits: Array) -> Array:
    """Each term is a row of values, with a band for each and a cost for each unit by which it leaves that."""
    count = len(limits)
    terms = [(basis, *band, cost * weights) for band, cost in zip(bands, (_OFF_CENTRE, _ASTRAY, _CUT_OFF), strict=True)]
    efforts: list[Array | float] = [_SPEED * (1 + _BLIND * blind[1:]), _ACCELERATION, _JERK]
    for order, effort in enumerate(efforts):
        difference = np.diff(np.eye(count), order + 1, axis=0)
        still = np.zeros(difference.shape[0])
        terms.append((difference, still, still, still + effort / _KNOT**order))
    rows, lows, highs, costs = zip(*terms, strict=True)
    values, cost = np.vstack(rows), np.concatenate(costs)
    excess = np.eye(len(cost))
    solution = linprog(
        np.concatenate([np.zeros(count), cost]),
        np.block([[values, -excess], [-values, -excess]]),
        np.concatenate([*highs, *(-low for low in lows)]),
        bounds=np.vstack([limits, np.tile([0, np.inf], (len(cost), 1))]),
    )
    return np.asarray(solution.x[:count])


def _on_a_grid(edges: Array, crop: int) -> Array:
    """On quarter pixels, as an encoder predicts; in a fast move on whole ones, which cost it a quarter less time."""
    speeds = np.abs(np.gradient(edges)) if len(edges) > 1 else 0 * edges
    grid = 2 ** np.floor(np.log2(np.clip(np.minimum(speeds * _UNSEEN_IN_STEP, crop * _UNSEEN_IN_CROP), 0.25, 2)))
    return np.asarray(np.round(edges / grid) * grid)


def _resting_on_pixels(points: Array) -> Array:
    """A crop that rests on an even pixel is an exact copy, of the colour planes too."""
    points = points.round(3)
    level = np.diff(points) == 0
    resting = np.append(level, False) | np.append(False, level)
    return np.where(resting, 2 * np.round(points / 2), points)
