"""Boxes from the object head: for a click, and to keep the box of a lock on the whole subject."""

import math

import numpy as np

from lockon.appearance.network import shared_network
from lockon.appearance.view import View, distinct
from lockon.box import MIN_SIDE, Box, iou
from lockon.clock import newest_share
from lockon.frame import Frame
from lockon.tracks.refinement import outlined

_SIDES = (0.7, 0.35, 0.17, 0.08)  # of the close-ups around a click, in sides of the frame
_PIXELS = 192
_CREDIBLE, _PLAIN = 0.25, 0.45
_MOST = 12
_OFF_CENTRE = 0.5  # what a click on an object's edge takes from its score, in log units
_OTHER_SIZE = 1.6  # the log of a ratio of areas that takes 1

_SPACING, _EASING = 0.25, 0.1  # seconds
_WARINESS = 4  # an outline counts by this power of its overlap: one that differs much is of something else


def object_at(frame: Frame, x: float, y: float, like: Box | None = None) -> Box | None:
    """The person, animal or vehicle at a point. With a box that it is `like`, that size serves if none is seen."""
    assumed = like and Box.around(x, y, like.w, like.h)
    if (network := shared_network()) is None:
        return assumed
    sides = [share * frame.bounds.side for share in _SIDES]
    views = [View.close_up(network, frame, Box.around(x, y, side, side), 1, _PIXELS) for side in sides]
    found = []
    for objects in (view.objects() for view in [View.whole(network, frame), *views]):
        halves = objects.boxes[:, 2:] / 2
        offsets = np.abs((x, y) - objects.boxes[:, :2] - halves) / halves
        scores = objects.scores * np.exp(-_OFF_CENTRE * np.square(offsets).sum(axis=1))
        if like:
            scores *= np.exp(-np.square(np.log(4 * halves.prod(axis=1) / like.area) / _OTHER_SIZE))
        under = np.flatnonzero(((offsets < 1) & (halves > MIN_SIDE)).all(axis=1))
        found.append(objects._replace(scores=scores).chosen(under))
    best = distinct(found, 1)
    if not np.any(best.scores > _CREDIBLE):
        return assumed
    box = Box(*best.boxes[0].tolist())
    return outlined(network, frame, box) or box


def objects_in(frame: Frame) -> list[Box]:
    """The people, animals and vehicles that are plain to see, from left to right."""
    if (network := shared_network()) is None:
        return []
    found = distinct([View.whole(network, frame).objects()], _MOST)
    return sorted((Box(*box) for box in found.boxes[found.scores > _PLAIN].tolist()), key=lambda box: box.centre)


class Outlining:
    """Nobody drew the box of a lock, so the subject is what the head outlines. A tracker slowly departs from that."""

    def __init__(self) -> None:
        self._latest = self._eased = np.zeros(4)  # corrections, in sizes of the box
        self._time = self._looked = -math.inf

    def corrected(self, frame: Frame, box: Box | None, time: float) -> Box | None:
        elapsed, self._time = max(time - self._time, 0), time
        if box is None or (network := shared_network()) is None:
            self._latest = self._eased = np.zeros(4)
            return box
        size = np.tile(box[2:], 2)
        if time - self._looked >= _SPACING - elapsed / 2:
            self._looked, outline = time, outlined(network, frame, box) or box
            self._latest = np.subtract(outline, box) / size * iou(outline, box) ** _WARINESS
        self._eased = self._eased + (self._latest - self._eased) * newest_share(elapsed, _EASING)
        return Box(*(box + self._eased * size).tolist())
