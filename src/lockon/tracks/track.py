"""One thing, from its first sighting on."""

from collections import deque
from typing import NamedTuple

from lockon.appearance.identity import NETWORK
from lockon.arrays import Array
from lockon.box import Box
from lockon.trackers.kalman import STEADY_NOISE, Kalman

_HISTORY = 16  # sightings kept
_RECENT_LOOKS = 5  # sightings over which the usual descriptor is averaged
_BLOB_NOISE = 0.2  # of a measured box, in sides, at an objectness of 0


class Sighting(NamedTuple):
    """A proposal: something that may be a subject, in one frame."""

    box: Box
    objectness: float
    """0 for a blob of motion that the object head did not see."""
    alive: float
    smeared: bool
    """Whether it is a region of flow, whose outline is vague."""
    descriptor: Array

    @property
    def colours(self) -> Array:
        """Its descriptor less the network's part, since that of a wide view cannot be compared with a close one's."""
        colours = self.descriptor.copy()
        colours[NETWORK] = 0
        return colours

    @property
    def noise(self) -> float:
        return _BLOB_NOISE + (STEADY_NOISE - _BLOB_NOISE) * min(2 * self.objectness, 1)


class Track:
    def __init__(self, id: int, first: Sighting) -> None:
        self.id = id
        self.kalman = Kalman.first(first.box, first.noise)
        self.history = deque([first], maxlen=_HISTORY)
        self.descriptor = first.descriptor
        """The mean of the recent ones."""
        self.sightings = 1
        self.age = self.unseen_for = 0.0
        self.step = self.pan = 0j
        """How far it, and the scene around it, have moved in the picture since the previous look, as x + iy."""

    @property
    def box(self) -> Box:
        return self.kalman.box

    @property
    def latest(self) -> Sighting:
        return self.history[-1]

    def predict(self, motion: Array, elapsed: float) -> None:
        before = self.box
        self.kalman = self.kalman.predicted(motion, elapsed)
        self.step = _way(before, self.box)
        self.pan = _way(before, before.carried(motion))
        self.age += elapsed
        self.unseen_for += elapsed

    def correct(self, sighting: Sighting) -> None:
        expected = self.box
        self.kalman = self.kalman.corrected(sighting.box, sighting.noise)
        self.step += _way(expected, self.box)
        self.history.append(sighting)
        self.sightings += 1
        self.descriptor = self.descriptor + (sighting.descriptor - self.descriptor) / min(self.sightings, _RECENT_LOOKS)
        self.unseen_for = 0.0


class Selection(NamedTuple):
    """What a lock hands on: nothing that was learned while searching is thrown away."""

    track: Track
    others: list[Track]


def _way(start: Box, end: Box) -> complex:
    return complex(*end.centre) - complex(*start.centre)
