"""The camera's own motion from one frame to the next."""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.frame import Frame
from lockon.jit import kernel

_GRID = (10, 8)  # one point in each cell, so that a mover or a caption can never hold most of the votes
_MARGIN = 4  # pixels at the border where no corner is taken
_MIN_CORNER = 40.0  # least eigenvalue of a block's squared differences; about that of sensor noise
_MIN_POINTS = 8
_FLOW_WINDOW = (8, 8)  # reduced pixels matched around a corner
_FLOW_LEVELS = 3  # halvings, so that a fast pan still falls within the window
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)  # after 8 steps, or one of 0.03 pixels
_TOLERANCE = 0.6  # reduced pixels by which a point may miss the model and still count as background
_SURE = 1 - 1e-9  # that RANSAC has tried a pair of background points; the more pairs, the better the best
_REFITS = 2
_MAX_ZOOM = 1.25  # per frame; more is a failed fit

_Step = tuple[complex, complex]  # a similarity, z ↦ turn·z + shift, in indices of the reduced copy
_NO_STEP: _Step = (1 + 0j, 0j)


class CameraMotion:
    """Follows corners from frame to frame and fits the similarity that most of them agree on."""

    def __init__(self) -> None:
        self._previous: Array | None = None
        self._last_step = _NO_STEP

    @property
    def measured(self) -> bool:
        """Whether the latest motion was seen, and not merely assumed to be none."""
        return self._last_step is not _NO_STEP

    def update(self, frame: Frame) -> Array:
        """The 3×3 transform from the previous frame's pixels to this one's; the identity where none can be seen."""
        grey = cv2.cvtColor(frame.overview, cv2.COLOR_RGB2GRAY)
        previous, self._previous = self._previous, grey
        if previous is None or previous.shape != grey.shape:
            self._last_step = _NO_STEP
        else:
            self._last_step = _measure(previous, grey, self._last_step)
        turn, shift = self._last_step
        across, down = grey.shape[1] / frame.width, grey.shape[0] / frame.height
        shift += (1 - turn) * (0.5 + 0.5j)  # indices count from the middle of the first pixel
        return np.array(
            [
                [turn.real, -turn.imag * down / across, shift.real / across],
                [turn.imag * across / down, turn.real, shift.imag / down],
                [0, 0, 1],
            ]
        )


def to_indices(motion: Array, frame: Frame, reduced: Array) -> Array:
    """A transform of a frame's coordinates, as one of the column and row indices of a reduced copy."""
    across, down = reduced.shape[1] / frame.width, reduced.shape[0] / frame.height
    forth = np.array([[across, 0, -0.5], [0, down, -0.5], [0, 0, 1]])
    back = np.array([[1 / across, 0, 0.5 / across], [0, 1 / down, 0.5 / down], [0, 0, 1]])
    return np.asarray(forth @ motion @ back)


def _measure(previous: Array, grey: Array, guess: _Step) -> _Step:
    points = _spread_corners(previous)
    if len(points) < _MIN_POINTS:
        return _NO_STEP
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        previous,
        grey,
        points.view(np.float32).reshape(-1, 2),
        (guess[0] * points + guess[1]).view(np.float32).reshape(-1, 2),
        winSize=_FLOW_WINDOW,
        maxLevel=_FLOW_LEVELS,
        criteria=_FLOW_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    kept = found.ravel() > 0
    return _consensus(points[kept], moved.view(np.complex64).ravel()[kept])


def _spread_corners(grey: Array) -> Array:
    """The best corner of each grid cell that has one, as x + iy, among blocks of 4×4 pixels.

    OpenCV's corners take nine times as long, and gather where the contrast is.
    """
    rows, columns = (grey.shape[0] - 2 * _MARGIN) // 4, (grey.shape[1] - 2 * _MARGIN) // 4
    if rows < _GRID[1] or columns < _GRID[0]:
        return np.empty(0, np.complex64)
    strengths, points = np.full(math.prod(_GRID), _MIN_CORNER), np.empty(math.prod(_GRID), np.complex64)
    xx, yy, xy = np.zeros((3, 4 * columns), np.float32)
    _find_corners(grey, rows, xx, yy, xy, strengths, points)
    return points[strengths > _MIN_CORNER]


@kernel
def _find_corners(grey: Array, rows: int, xx: Array, yy: Array, xy: Array, strengths: Array, points: Array) -> None:
    """`xx`, `yy` and `xy` take the products of the gradients, summed down each column of one row of blocks."""
    columns = len(xx) // 4
    for row in range(rows):
        for y in range(_MARGIN + 4 * row, _MARGIN + 4 * row + 4):
            for x in range(len(xx)):
                at = np.uint64(_MARGIN + x)
                dx = np.float32(grey[y, at + np.uint64(1)]) - np.float32(grey[y, at - np.uint64(1)])
                dy = np.float32(grey[y + 1, at]) - np.float32(grey[y - 1, at])
                xx[x], yy[x], xy[x] = xx[x] + dx * dx, yy[x] + dy * dy, xy[x] + dx * dy
        for column in range(columns):
            a = b = c = 0.0
            for offset in range(4):
                at = np.uint64(4 * column + offset)
                a, b, c = a + xx[at], b + yy[at], c + xy[at]
                xx[at] = yy[at] = xy[at] = 0
            least = (a + b - math.sqrt((a - b) * (a - b) + 4 * c * c)) / 2
            cell = row * _GRID[1] // rows * _GRID[0] + column * _GRID[0] // columns
            if least > strengths[cell]:
                strengths[cell], points[cell] = least, complex(_MARGIN + 4 * column + 1.5, _MARGIN + 4 * row + 1.5)


def _consensus(before: Array, after: Array) -> _Step:
    """RANSAC's similarity between two sets of points, x + iy, refitted to those that agree with it."""
    if len(before) < _MIN_POINTS:
        return _NO_STEP
    start, end = (points.view(np.float32).reshape(-1, 2) for points in (before, after))
    _, inliers = cv2.estimateAffinePartial2D(
        start, end, ransacReprojThreshold=_TOLERANCE, confidence=_SURE, refineIters=0
    )
    agree, terms = inliers.ravel(), np.array([np.ones(len(before)), before, after])
    for _ in range(_REFITS):
        (count, old, new), (_, power, cross) = ((terms[:2].conj() * agree) @ terms.T).tolist()
        if count.real < _MIN_POINTS:
            return _NO_STEP
        turn = (cross - new * old.conjugate() / count) / (power - old * old.conjugate() / count)
        shift = (new - turn * old) / count
        agree = np.abs((shift, turn, -1) @ terms) < _TOLERANCE
    return (turn, shift) if 1 / _MAX_ZOOM < abs(turn) < _MAX_ZOOM else _NO_STEP
