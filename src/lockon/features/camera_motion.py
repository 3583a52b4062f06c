"""The camera's own motion from one frame to the next."""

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
    turn, shift, agreeing = _consensus(points[kept], moved.view(np.complex64).ravel()[kept])
    return (turn, shift) if agreeing >= _MIN_POINTS and 1 / _MAX_ZOOM < abs(turn) < _MAX_ZOOM else _NO_STEP


@kernel
def _spread_corners(grey: Array) -> Array:
    """The best corner of each grid cell that has one, as x + iy, among blocks of 4×4 pixels."""
    rows, columns = (grey.shape[0] - 2 * _MARGIN) // 4, (grey.shape[1] - 2 * _MARGIN) // 4
    if rows < _GRID[1] or columns < _GRID[0]:
        return np.empty(0, np.complex64)
    strengths = np.full(_GRID[0] * _GRID[1], _MIN_CORNER)
    points = np.empty(len(strengths), np.complex64)
    xx, yy, xy = np.empty(4 * columns, np.float32), np.empty(4 * columns, np.float32), np.empty(4 * columns, np.float32)
    for row in range(rows):
        xx[:] = yy[:] = xy[:] = 0
        for y in range(_MARGIN + 4 * row, _MARGIN + 4 * row + 4):
            left, right = grey[y, _MARGIN - 1 :], grey[y, _MARGIN + 1 :]
            above, below = grey[y - 1, _MARGIN:], grey[y + 1, _MARGIN:]
            for x in range(4 * columns):
                dx, dy = np.float32(right[x]) - np.float32(left[x]), np.float32(below[x]) - np.float32(above[x])
                xx[x], yy[x], xy[x] = xx[x] + dx * dx, yy[x] + dy * dy, xy[x] + dx * dy
        for column in range(columns):
            a = b = c = 0.0
            for x in range(4 * column, 4 * column + 4):
                a, b, c = a + xx[x], b + yy[x], c + xy[x]
            least = (a + b - np.sqrt((a - b) ** 2 + 4 * c * c)) / 2
            cell = row * _GRID[1] // rows * _GRID[0] + column * _GRID[0] // columns
            if least > strengths[cell]:
                strengths[cell], points[cell] = least, complex(_MARGIN + 4 * column + 1.5, _MARGIN + 4 * row + 1.5)
    return points[strengths > _MIN_CORNER]


@kernel
def _consensus(before: Array, after: Array) -> tuple[complex, complex, int]:
    """The best of the similarities through fixed pairs of points, refitted to those that agree, and their number."""
    count = len(before)
    turn, shift, best = 1 + 0j, 0j, -1.0
    for trial in range(2 * count):
        first = trial // 2
        second = (first + count // (2 + trial % 2)) % count
        if first != second:
            tried = (after[first] - after[second]) / (before[first] - before[second])
            moved, support = after[first] - tried * before[first], 0.0
            for i in range(count):
                miss = tried * before[i] + moved - after[i]
                support += max(1 - (miss.real**2 + miss.imag**2) / _TOLERANCE**2, 0.0)
            if support > best:
                turn, shift, best = tried, moved, support
    for _ in range(2):
        agreeing, old, new, cross, power = 0, 0j, 0j, 0j, 0j
        for i in range(count):
            point = np.complex128(before[i])
            if abs(turn * point + shift - after[i]) < _TOLERANCE:
                agreeing, old, new = agreeing + 1, old + point, new + after[i]
                cross, power = cross + after[i] * point.conjugate(), power + point * point.conjugate()
        if agreeing < 2:
            break
        turn = (cross - new * old.conjugate() / agreeing) / (power - old * old.conjugate() / agreeing)
        shift = (new - turn * old) / agreeing
    return turn, shift, agreeing
