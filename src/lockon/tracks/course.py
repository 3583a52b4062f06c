"""Where a target is, where it is going and where the camera keeps it, and how well a box fits all that."""

import math

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.clock import newest_share
from lockon.frame import Frame
from lockon.trackers.kalman import STEADY_NOISE, Kalman
from lockon.tracks.confidence import LATELY, USUALLY, Cues

_MOVING = 0.2  # sides a second through the scene
_LEAST_VARIANCE = 0.1  # in areas of the box; real targets swerve more than the filter expects


class Course:
    def __init__(self) -> None:
        self.kalman: Kalman | None = None
        """A saved target has none until it is found."""
        self.box: Box | None = None
        """`None` while lost."""
        self.last: Box | None = None
        self.motion, self.elapsed = np.eye(3), 0.0
        """Since the latest step, for a repeated picture makes none."""
        self.unseen_for = self.age = 0.0
        self._framing = self._pan = 0j  # its usual place in the picture, and the scene's velocity there

    def wait(self, motion: Array, elapsed: float) -> None:
        self.motion, self.elapsed = motion @ self.motion, self.elapsed + elapsed

    def predict(self) -> None:
        if self.kalman:
            box = self.kalman.box
            pan = (complex(*box.carried(self.motion).centre) - complex(*box.centre)) / self.elapsed
            self._pan += (pan - self._pan) * newest_share(self.elapsed, LATELY)
            self.kalman = self.kalman.ahead(self.motion, self.elapsed, coasting=self.box is None)
        self.unseen_for, self.age = self.unseen_for + self.elapsed, self.age + self.elapsed

    def restart(self, box: Box, other: Kalman | None = None) -> None:
        """For a box that does not continue this course. It may bring an `other` with it."""
        self.kalman = other or Kalman.first(box, STEADY_NOISE)

    def move_to(self, box: Box) -> None:
        assert self.kalman is not None
        share = newest_share(self.elapsed, USUALLY) if self.last else 1
        self._framing += (complex(*box.centre) - self._framing) * share
        self.kalman, self.box, self.last, self.unseen_for = self.kalman.placed(box), box, box, 0.0

    def end_step(self) -> None:
        self.motion, self.elapsed = np.eye(3), 0.0

    def intent(self, kalman: Kalman) -> float:
        """Up to 1 for something that the camera goes with, and down to -1 for what it leaves behind."""
        velocity = complex(*kalman.velocity)
        return math.tanh((abs(velocity) - abs(velocity + self._pan)) / kalman.box.side)

    def pace(self) -> Cues:
        """How fast the target and the camera go, and whether they go together."""
        assert self.kalman is not None
        side = self.kalman.box.side
        return {
            "speed": math.tanh(math.hypot(*self.kalman.velocity) / side),
            "pan": math.tanh(abs(self._pan) / side),
            "kept": self.intent(self.kalman),
        }

    def cues(self, box: Box, frame: Frame, size: tuple[float, float], *, placed: bool = True) -> Cues:
        """How well a box has the usual `size` and, if `placed`, continues the course. A loss widens the gate."""
        cues = {
            "bias": 1.0,
            "misshapen": abs(math.log(box.w * size[1] / (box.h * size[0]))),
            "misfit": abs(math.log(box.area / math.prod(size))) / 2,
            "outside": 1 - box.share_inside(frame.width, frame.height),
        }
        expected, last = self.kalman, self.last
        if not (placed and expected and last):
            return cues
        variance = min(expected.place_variance + _LEAST_VARIANCE * last.area, frame.bounds.area)
        miss, shift = (math.dist(box.centre, other.centre) ** 2 for other in (expected.box, last))
        return cues | {
            "mahalanobis": math.log1p(miss / variance),
            # A followed subject keeps its place in the picture, even where the camera's motion is misjudged.
            "nearest": math.log1p(min(miss, shift) / variance),
            "distance": math.log1p(math.sqrt(min(miss, shift) / last.area)),
            "unframed": abs(complex(*box.centre) - self._framing) / frame.bounds.side,
            "resize": abs(math.log(box.w / last.w)) + abs(math.log(box.h / last.h)),
            "gone": 1 - expected.box.share_inside(frame.width, frame.height),
        }


def is_moving(kalman: Kalman | None) -> bool:
    return kalman is not None and math.hypot(*kalman.velocity) > _MOVING * kalman.box.side
