"""A first box can show mostly what is in front of the target, such as a post. Then the target walks out of it."""

import math

import cv2
import numpy as np

from lockon.appearance.identity import COLOUR
from lockon.appearance.signature import signatures
from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.frame import Frame
from lockon.tracks.confidence import Cues
from lockon.tracks.track import Sighting, Track

_OPEN = 4.0  # seconds after a mark for which that is considered
_WHOLE = 0.5  # objectness times overlap
_PIXELS = 24  # across a picture of the place
_PLAIN_CHANGE = 40  # grey levels


class Origin:
    """The place of a mark in the scene, and what has become of it."""

    def __init__(self, frame: Frame, box: Box, descriptor: Array) -> None:
        self._marked = self._place = box
        self._tracked: Box | None = box
        self._first_colours = self._colours = descriptor[COLOUR]
        self._first_picture = self._picture = frame.patch(box, _PIXELS, _PIXELS)
        self._age = self._travel = self._objectness = 0.0
        self._changes: Cues = {}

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

    def note_look(self, frame: Frame, tracked: Box | None, sightings: list[Sighting]) -> None:
        """Somebody who walks out from behind a post leaves the place changed, and then at rest."""
        self._tracked = tracked
        if tracked:
            self._objectness = max((each.objectness * float(iou(each.box, tracked)) for each in sightings), default=0)
        if self._place.share_inside(frame.width, frame.height) > 0.5:
            before, self._picture = self._picture, frame.patch(self._place, _PIXELS, _PIXELS)
            self._colours, changed = signatures(frame, [self._place])[0], _change(self._first_picture, self._picture)
            self._changes = {
                "stirred": self._changes.get("stirred", changed),
                "changed": changed,
                "stirring": _change(before, self._picture),
            }

    def cues(self, track: Track) -> Cues:
        """That another track is who was meant, and not what is being tracked."""
        seen, place, colours = track.latest.box, self._place, track.latest.descriptor[COLOUR]
        way = complex(*seen.centre) - complex(*place.centre)
        velocity = complex(*track.kalman.velocity) * self._age
        shift, left = (math.dist(each.centre, self._marked.centre) / place.side for each in (seen, place))
        like_mark, like_place = (float((colours * each).sum()) for each in (self._first_colours, self._colours))
        return self._changes | {
            "bias": 1.0,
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
            "tracked": float(iou(seen, self._tracked)) if self._tracked else 0.0,
            "unheld": float(self._tracked is None),
            "signature_first": like_mark,
            "signature_gone": like_mark - like_place,
        }


def _change(before: Array, after: Array) -> float:
    """About the root of the share that differs by more than a shift of one pixel would explain."""
    beyond = np.maximum(cv2.subtract(before, cv2.dilate(after, None)), cv2.subtract(cv2.erode(after, None), before))  # type: ignore[call-overload]
    return math.sqrt(np.minimum(beyond.max(axis=2) / _PLAIN_CHANGE, 1).mean())
