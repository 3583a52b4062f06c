"""Telling people from furniture, posters and statues, which a camera on its own would otherwise watch for ever."""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame

_CHANGE = 12  # levels of a colour; well over the noise of a reduced picture
_CREEP = 0.3  # seconds for which a camera that seems to have stopped still shifts the edges
_LATELY = 3.0  # seconds
_LEAST_SHARE = 0.02  # a nod or a gesture changes more


class Stirring:
    """How long ago each pixel last changed, since the camera came to rest."""

    def __init__(self) -> None:
        self._before: Array = np.empty(0)
        self._unchanged_for: Array = np.empty((0, 0))
        self._scale, self._at_rest_for, self._shaken_for = 1.0, 0.0, 0.0

    def update(self, frame: Frame, elapsed: float, *, camera_moves: bool, steered: bool) -> None:
        now = frame.overview
        self._at_rest_for = 0.0 if camera_moves else self._at_rest_for + elapsed
        self._shaken_for = 0.0 if steered or self._at_rest_for > _LATELY / 2 else self._shaken_for + elapsed
        if self._at_rest_for < _CREEP or now.shape != self._before.shape:
            self._before, self._scale = now.copy(), now.shape[1] / frame.width
            self._unchanged_for = np.full(now.shape[:2], math.inf, np.float32)
            return
        changed = cv2.inRange(cv2.absdiff(now, self._before), np.zeros(3), np.full(3, _CHANGE, float)) == 0
        self._before[changed] = now[changed]  # only there, so that a slow sway adds up
        self._unchanged_for += elapsed
        self._unchanged_for[changed] = 0

    def life_in(self, box: Box) -> float:
        """The share of its top half that changed lately; 0 if that may be noise, and 1 if the camera is too shaky.

        A lectern hides the lower half, and whoever passes in front crosses it.
        """
        if self._shaken_for > _LATELY:
            return 1.0
        left, top, right, bottom = np.maximum(box.scaled(self._scale).int_corners, 0)
        inside = self._unchanged_for[top : (top + bottom) // 2, left:right]
        share = float(np.count_nonzero(inside < _LATELY)) / max(inside.size, 1)
        return share if share > _LEAST_SHARE else 0.0
