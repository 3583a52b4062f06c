"""How much of the picture's colours is new in each frame. A pan keeps most of them, and a cut does not."""

import cv2

from lockon.arrays import Array
from lockon.frame import Frame


class Cuts:
    def __init__(self) -> None:
        self._previous: Array | None = None

    def update(self, frame: Frame) -> float:
        """The squared Hellinger distance from the previous frame's histogram, in 0..1."""
        sample = cv2.resize(frame.overview, (48, 32), interpolation=cv2.INTER_NEAREST)
        previous, self._previous = self._previous, cv2.calcHist([sample], [0, 1, 2], None, [6] * 3, [0, 256] * 3)
        return 0.0 if previous is None else cv2.compareHist(previous, self._previous, cv2.HISTCMP_HELLINGER) ** 2
