"""One mover's record since the follow began."""

import math
from dataclasses import dataclass, field

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.locking.appearance import Appearance
from lockon.trackers.fading import newest_share
from lockon.trackers.trajectory import Trajectory

_GROWTH = 0.15  # seconds over which a box takes on a larger measured size
_SHRINKAGE = 0.45  # and a smaller one: slower, since occlusion and low contrast only ever take parts away
_TRAVELLED = 0.4  # of its own side
_BENEFIT = 0.2  # seconds of absence assumed before it was first seen
_CUE_MEMORY = 0.6  # seconds
_PRESENCE_MEMORY = 1.5  # seconds
_CROWD_TRUST = 0.2  # how far a place in a shared blob changes a velocity, beside a blob of its own
_WHOLE_WIDTH, _WHOLE_HEIGHT = 0.8, 0.9  # a blob with these shares of a box is all of the mover; a stride varies width


@dataclass(eq=False)
class Contender:
    """Boxes and distances are in pixels of the reduced picture."""

    id: int
    trajectory: Trajectory
    mass: float
    """Its usual number of moving pixels."""
    origin: float
    """The probability that it has been in view since the follow began."""
    appearance: Appearance = field(default_factory=Appearance)
    surface: Array | None = None
    age: float = 0.0
    presence: float = 0.0
    """The recent share of time in which it was seen to move."""
    steadiness: float = 0.3
    """The recent overlap of its predicted box and its blob."""
    recognition: float = 0.0
    unseen_for: float = 0.0
    alone_for: float = 0.0
    alone_in_all: float = 0.0
    crowded_for: float = 0.0
    since_fit: float = math.inf
    travel: Array = field(default_factory=lambda: np.zeros(2))
    """Its displacement through the scene."""
    pan: Array = field(default_factory=lambda: np.zeros(2))
    """How far the camera has moved the scene around it in that time."""

    @property
    def box(self) -> Box:
        return self.trajectory.box

    @property
    def present_share(self) -> float:
        """`presence`, allowing for a short life."""
        return self.presence / newest_share(self.age + _BENEFIT, _PRESENCE_MEMORY)

    @property
    def has_travelled(self) -> bool:
        return math.hypot(*self.travel) > _TRAVELLED * self.box.side

    def predict(self, motion: Array, elapsed: float) -> None:
        self.pan += np.subtract(self.box.carried(motion).centre, self.box.centre)
        self.trajectory.predict(motion, elapsed)
        self.travel += np.multiply(self.trajectory.velocity, elapsed)
        self.age += elapsed
        self.since_fit += elapsed
        self.unseen_for += elapsed
        self.presence *= math.exp(-elapsed / _PRESENCE_MEMORY)

    def see_alone(self, seen: Box, mass: float, elapsed: float) -> None:
        """It has a blob to itself, which gives both its place and its size."""
        agreement = float(iou(self.box, seen))
        self.steadiness += (agreement - self.steadiness) * newest_share(elapsed, _CUE_MEMORY)
        width, height = _resized(self.box.w, seen.w, elapsed), _resized(self.box.h, seen.h, elapsed)
        self.mass = _resized(self.mass, mass, elapsed)
        self._move(_fitted(self.box, width, height, seen), elapsed, trust=1.0)
        self.alone_for, self.crowded_for = self.alone_for + elapsed, 0.0
        self.alone_in_all += elapsed

    def see_in_crowd(self, placed: Box, elapsed: float) -> None:
        """It shares a blob, which says little: it keeps its size, and mostly its velocity."""
        self._move(placed, elapsed, trust=_CROWD_TRUST)
        self.alone_for, self.crowded_for = 0.0, self.crowded_for + elapsed

    def recognise(self, lead: float, elapsed: float) -> None:
        """Note by how much its surface is higher on it than elsewhere."""
        self.recognition += (lead - self.recognition) * newest_share(elapsed, _CUE_MEMORY)

    def _move(self, box: Box, elapsed: float, trust: float) -> None:
        self.travel += np.subtract(box.centre, self.box.centre)
        self.trajectory.correct(box, elapsed, trust)
        self.presence += newest_share(elapsed, _PRESENCE_MEMORY)
        self.unseen_for = 0.0


def _resized(usual: float, measured: float, elapsed: float) -> float:
    return usual + (measured - usual) * newest_share(elapsed, _GROWTH if measured > usual else _SHRINKAGE)


def _fitted(expected: Box, width: float, height: float, seen: Box) -> Box:
    """A box of this size on `seen`. Where that is only a part, the box covers it and otherwise stays as expected."""
    (x, y), (seen_x, seen_y) = expected.centre, seen.centre
    slack_x, slack_y = max(_WHOLE_WIDTH * width - seen.w, 0) / 2, max(_WHOLE_HEIGHT * height - seen.h, 0) / 2
    x, y = min(max(x, seen_x - slack_x), seen_x + slack_x), min(max(y, seen_y - slack_y), seen_y + slack_y)
    return Box.around(x, y, width, height)
