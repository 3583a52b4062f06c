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
_LEAST_SHARE = 0.02  # of a box; a nod or a gesture changes more


class Stirring:
    """How long ago each pixel last changed, since the camera came to rest."""

    def __init__(self) -> None:
        self._before: Array = np.empty(0)
        self._unchanged_for: Array = np.empty((0, 0))
        self._scale, self._at_rest_for = 1.0, 0.0

    def update(self, frame: Frame, elapsed: float, *, camera_moves: bool) -> None:
        now = frame.overview
        self._at_rest_for = 0.0 if camera_moves else self._at_rest_for + elapsed
        if self._at_rest_for < _CREEP or now.shape != self._before.shape:
            self._before, self._scale = now.copy(), now.shape[1] / frame.width
            self._unchanged_for = np.full(now.shape[:2], math.inf, np.float32)
            return
        changed = cv2.inRange(cv2.absdiff(now, self._before), np.zeros(3), np.full(3, _CHANGE, float)) == 0
        self._before[changed] = now[changed]  # only there, so that a slow sway adds up
        self._unchanged_for += elapsed
        self._unchanged_for[changed] = 0

    def shows_life(self, box: Box) -> bool:
        left, top, right, bottom = np.maximum(box.scaled(self._scale).int_corners, 0)
        inside = self._unchanged_for[top:bottom, left:right]
        return bool(np.count_nonzero(inside < _LATELY) > _LEAST_SHARE * inside.size)
