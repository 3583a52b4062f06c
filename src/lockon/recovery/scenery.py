"""Noticing that the box has stuck to scenery, as it does when the first box is drawn on somebody behind a post.

The signs: the box stands still, something has left it, and the camera has gone after a mover of those colours.
"""

import math

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area, iou
from lockon.features.movers import Movement
from lockon.frame import Frame

# Distances are in sides of the box.
_STILL = 0.15  # a box that keeps this near to one point of the scene stands still
_MIN_PAN = 0.4
_TOP_SPEED = 3.0  # per second
_WATCH = (0.35, 3.5)  # seconds of standing still between which a departure is looked for
_CONFIRMATION = 0.09  # seconds of video
_SAME = 0.3  # overlap of one mover's boxes in consecutive frames
_THUMBNAIL = 24  # pixels each way
_CHANGED = 40  # grey levels
_DEPARTED = (0.08, 0.6)  # share of the box that has changed: something has left, and the rest is as it was
_MAX_SHARE = 0.08  # of the picture that may be the box, or be moving; beyond it the camera's motion is in doubt
_MIN_FILL = 0.25  # share of a mover's box that must be moving
_HEIGHTS = (0.65, 1.4)  # of the mover, as shares of the box's
_MAX_WIDTH = 1.6
_MIN_LIKENESS = 0.6  # Bhattacharyya coefficient between the colours that left and the mover's


class SceneryWatch:
    _anchor: Box  # where the box stopped, carried along with the scene
    _mover: Box | None
    _seen_for: float

    def __init__(self, frame: Frame, box: Box) -> None:
        self._origin, self._age = box, 0.0
        self.stuck_from_the_start = True
        self._settle(frame, box)

    def suspects(self, frame: Frame, box: Box, motion: Array, elapsed: float) -> bool:
        """Take each tracked frame. True if the box has stood still while the camera moved on."""
        self._anchor = self._anchor.carried(motion)
        self._origin, self._age = self._origin.carried(motion), self._age + elapsed
        self.stuck_from_the_start &= math.dist(box.centre, self._origin.centre) < box.side and self._age < _WATCH[1]
        self._still_for += elapsed
        if math.dist(box.centre, self._anchor.centre) > _STILL * box.side:
            self._settle(frame, box)
        panned = math.dist(self._anchor.centre, self._home) > _MIN_PAN * box.side
        small = box.area < _MAX_SHARE * frame.bounds.area
        return panned and small and _WATCH[0] <= self._still_for <= _WATCH[1]

    def departed(self, frame: Frame, movement: Movement, elapsed: float) -> Box | None:
        """The mover that has walked out of the box, once it has been seen for long enough to be no flicker."""
        mover, last = self._leaver(frame, movement), self._mover
        self._seen_for = elapsed + (self._seen_for if mover and last and iou(mover, last) >= _SAME else 0.0)
        self._mover = mover
        return mover if self._seen_for >= _CONFIRMATION else None

    def _leaver(self, frame: Frame, movement: Movement) -> Box | None:
        now = frame.patch(self._anchor, _THUMBNAIL, _THUMBNAIL)
        changed = cv2.absdiff(cv2.blur(now, (3, 3)), cv2.blur(self._before, (3, 3))).max(axis=2) > _CHANGED
        if not _DEPARTED[0] < changed.mean() < _DEPARTED[1] or movement.mask.mean() > _MAX_SHARE:
            return None
        gone = _colours(self._before[changed])
        labels, boxes, masses = movement.blobs
        solid = np.flatnonzero(masses > _MIN_FILL * boxes[:, 2] * boxes[:, 3])
        movers = {blob: movement.outline(blob).scaled(1 / movement.scale) for blob in solid.tolist()}
        fitting = [
            box
            for blob, box in movers.items()
            if self._could_have_left(box) and gone @ _colours(movement.picture[labels == blob + 1]) > _MIN_LIKENESS
        ]
        nearest = min(fitting, key=lambda box: math.dist(box.centre, self._home), default=None)
        return nearest and Box.around(*nearest.centre, self._anchor.w, self._anchor.h).clipped(
            frame.width, frame.height
        )

    def _could_have_left(self, mover: Box) -> bool:
        anchor = self._anchor
        walked, panned = np.subtract(mover.centre, anchor.centre), np.subtract(self._home, anchor.centre)
        return bool(
            _HEIGHTS[0] < mover.h / anchor.h < _HEIGHTS[1]
            and mover.w < _MAX_WIDTH * anchor.w
            and common_area(mover, anchor) < 0.35 * mover.area
            and np.hypot(*walked) < _TOP_SPEED * anchor.side * self._still_for
            and walked @ panned > 0.7 * np.hypot(*walked) * np.hypot(*panned)
        )

    def _settle(self, frame: Frame, box: Box) -> None:
        self._anchor = box
        self._home: tuple[float, float] = box.centre  # where in the picture it stopped
        self._still_for: float = 0.0
        self._mover = None
        self._seen_for = 0.0
        self._before = frame.patch(box, _THUMBNAIL, _THUMBNAIL)


def _colours(pixels: Array) -> Array:
    """The square root of a coarse histogram of (n, 3) pixels."""
    return np.asarray(np.sqrt(np.bincount((pixels >> 6) @ (16, 4, 1), minlength=64) / len(pixels)))
