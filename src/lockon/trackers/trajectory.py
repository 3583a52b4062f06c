"""Where a thing should be next: its own velocity through the scene, plus the camera's motion."""

import math

from lockon.arrays import Array
from lockon.box import Box
from lockon.trackers.fading import newest_share

_VELOCITY_MEMORY = 0.35  # seconds over which measured steps are averaged
# Per second. A slower zoom is left to the tracker to see, since it may be a camera driving along with the target.
_SLOW_ZOOM = 1.5
_COAST_MEMORY = 1.5  # seconds over which an unconfirmed velocity fades


class Trajectory:
    """Call `predict` on every frame, and `correct` on those where the thing was seen."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self.velocity = (0.0, 0.0)  # pixels per second, with the camera's motion removed
        self._unseen_for = 0.0

    def predict(self, motion: Array, elapsed: float) -> Box:
        if self._unseen_for:
            fade = math.exp(-elapsed / _COAST_MEMORY)
            self.velocity = (self.velocity[0] * fade, self.velocity[1] * fade)
        carried = self.box.carried(motion)
        if not self._unseen_for and abs(math.log(carried.w / self.box.w)) < _SLOW_ZOOM * elapsed:
            carried = Box.around(*carried.centre, self.box.w, self.box.h)
        self._unseen_for += elapsed
        self.box = carried.shifted(self.velocity[0] * elapsed, self.velocity[1] * elapsed)
        return self.box

    def correct(self, seen: Box, elapsed: float, trust: float = 1.0) -> None:
        """Move to `seen`. `trust`, in 0..1, is how far the surprise should change the velocity."""
        span = max(self._unseen_for, elapsed)
        gain = trust * newest_share(span, _VELOCITY_MEMORY) / span
        (x, y), (expected_x, expected_y) = seen.centre, self.box.centre
        self.velocity = (self.velocity[0] + gain * (x - expected_x), self.velocity[1] + gain * (y - expected_y))
        self.box = seen
        self._unseen_for = 0.0
