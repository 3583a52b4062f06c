"""A first box can show mostly what is in front of the target, such as a post. Then the target walks out of it."""

import math

from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.tracks.confidence import Cues
from lockon.tracks.track import Sighting, Track

_OPEN = 3.0  # seconds after a mark for which that is considered
_WHOLE = 0.4  # objectness times overlap


class Origin:
    """The place of a mark in the scene, and what has become of it."""

    def __init__(self, box: Box) -> None:
        self._marked = self._place = box
        self._age = self._travel = self._objectness = 0.0

    @property
    def in_question(self) -> bool:
        """Until the box has moved by its own width, it may be on scenery."""
        return self._age < _OPEN and self._travel < 1

    @property
    def still(self) -> bool:
        """Whether it is worth watching: the box keeps its place, and holds no whole object."""
        return self._travel < 0.5 and self._objectness < _WHOLE

    def advance(self, motion: Array, elapsed: float) -> None:
        self._place, self._age = self._place.carried(motion), self._age + elapsed

    def note_box(self, box: Box) -> None:
        self._travel = math.dist(box.centre, self._place.centre) / self._place.side

    def note_look(self, box: Box, sightings: list[Sighting]) -> None:
        self._objectness = max((each.objectness * float(iou(each.box, box)) for each in sightings), default=0.0)

    def cues(self, track: Track, box: Box | None) -> Cues:
        """That another track is who was meant, and not what is in `box`."""
        seen, place = track.latest.box, self._place
        way = complex(*seen.centre) - complex(*place.centre)
        velocity = complex(*track.kalman.velocity) * self._age
        shift, left = (math.dist(each.centre, self._marked.centre) / place.side for each in (seen, place))
        return {
            "bias": 1.0,
            "objectness": track.latest.objectness,
            "age": self._age,
            "travel": self._travel,
            "whole": self._objectness,
            "misfit": abs(math.log(seen.h / place.h)),
            "misshapen": abs(math.log(seen.w / place.w)),
            "distance": math.log1p(abs(way) / place.side),
            "nearest": math.log1p(abs(way - velocity) / place.side),  # where its course came from
            "speed": min(abs(velocity) / self._age / place.side, 1.0),
            "followed": math.tanh(left - shift),  # the camera went with it, and not with the place
            "new": float(track.sightings == 1),
            "tracked": float(iou(seen, box)) if box else 0.0,
        }
