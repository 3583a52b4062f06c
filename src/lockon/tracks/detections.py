"""Boxes from the caller's own detector."""

from collections.abc import Iterable

import numpy as np

from lockon.appearance.view import Objects
from lockon.errors import UsageError

type Detections = Iterable[Iterable[float]]

_UNSTATED_SCORE = 0.9
_BEST_SCORE = 0.75  # about what the object head gives a plain subject, on whose scale the weights are fitted


def checked_detections(detections: Detections) -> Objects:
    """A caller's rows of x, y, w, h and an optional score."""
    wanted = "detections are rows of x, y, w, h, each with or without a score in 0..1"
    try:
        rows = [[float(value) for value in row] for row in detections]
        table = np.array([[*row, _UNSTATED_SCORE] if len(row) == 4 else row for row in rows]).reshape(len(rows), 5)
    except TypeError, ValueError:
        raise UsageError(wanted) from None
    if not (np.isfinite(table).all() and (table[:, 2:] >= 0).all() and (table[:, 4] <= 1).all()):
        raise UsageError(f"{wanted}, but one has a negative size or a number out of range")
    return Objects(table[:, :4], _BEST_SCORE * table[:, 4], np.full(len(table), 0.5))
