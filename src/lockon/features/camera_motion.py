"""The camera's own motion from one frame to the next."""

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.frame import Frame

WORKING_AREA = 240 * 180  # pixels of the reduced copy on which motion is measured
_GRID = (10, 8)  # one point in each cell, so that a mover or a caption can never hold most of the votes
_MIN_CORNER = 1e-4  # least eigenvalue, in OpenCV's units, below which a cell is blank
_MIN_POINTS = 8
_TOLERANCE = 0.5  # reduced pixels by which a point may miss the model and still count as background
_MAX_ZOOM = 1.25  # per frame; more is a failed fit


class CameraMotion:
    """Follows corners from frame to frame and fits the similarity that most of them agree on."""

    def __init__(self) -> None:
        self._previous: Array | None = None
        self._last_step = np.eye(2, 3)

    def update(self, frame: Frame) -> Array:
        """The 3×3 transform from the previous frame's pixels to this one's; the identity where none can be seen."""
        grey = cv2.cvtColor(frame.reduced(WORKING_AREA), cv2.COLOR_RGB2GRAY)
        previous, self._previous = self._previous, grey
        step = None
        if previous is not None and previous.shape == grey.shape:
            step = _fit_similarity(previous, grey, self._last_step)
        self._last_step = np.eye(2, 3) if step is None else step
        if step is None:
            return np.eye(3)
        to_reduced = frame_to_indices(frame, grey)
        return np.asarray(np.linalg.inv(to_reduced) @ np.vstack([step, (0, 0, 1)]) @ to_reduced)


def frame_to_indices(frame: Frame, reduced: Array) -> Array:
    """The 3×3 map from a frame's coordinates to the column and row indices of a reduced copy."""
    return np.array([[reduced.shape[1] / frame.width, 0, -0.5], [0, reduced.shape[0] / frame.height, -0.5], [0, 0, 1]])


def _fit_similarity(previous: Array, grey: Array, guess: Array) -> Array | None:
    points = _spread_corners(previous)
    if len(points) < _MIN_POINTS:
        return None
    expected = (points @ guess[:, :2].T + guess[:, 2]).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        previous,
        grey,
        points,
        expected,
        winSize=(9, 9),
        maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    kept = found.ravel() > 0
    if kept.sum() < _MIN_POINTS:
        return None
    step, agreeing = cv2.estimateAffinePartial2D(
        points[kept], moved[kept], ransacReprojThreshold=_TOLERANCE, maxIters=100, refineIters=2
    )
    if step is None or agreeing.sum() < _MIN_POINTS or not 1 / _MAX_ZOOM < np.hypot(*step[0, :2]) < _MAX_ZOOM:
        return None
    return np.asarray(step)


def _spread_corners(grey: Array) -> Array:
    """The best corner of each grid cell that has one, as (n, 2) `float32`."""
    columns, rows = _GRID
    margin = 2
    cell_h, cell_w = (grey.shape[0] // 2 - 2 * margin) // rows, (grey.shape[1] // 2 - 2 * margin) // columns
    if min(cell_h, cell_w) < 1:
        return np.empty((0, 2), np.float32)
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 3)[margin:, margin:][: rows * cell_h, : columns * cell_w]
    cells = strength.reshape(rows, cell_h, columns, cell_w).swapaxes(1, 2).reshape(rows * columns, -1)
    best, cell = cells.argmax(axis=1), np.arange(rows * columns)
    x, y = cell % columns * cell_w + best % cell_w, cell // columns * cell_h + best // cell_w
    return np.asarray(2 * (np.column_stack([x, y])[cells[cell, best] > _MIN_CORNER] + margin), np.float32)
