"""The subject of a shot, for a crop. That is steady, so it needs only some of the boxes."""

import math
from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.editing.legs import CONFIDENCE, row_of
from lockon.editing.subject import Hindsight, Sighted
from lockon.frame import Frame
from lockon.result import Result, State
from lockon.session import Session
from lockon.tracks.settings import TrackingSettings

_LONGEST_REST = 0.11  # seconds
_STRIDE = 0.1  # sides of the box
_NEAR = 4  # frames among which a resting tracker has a box


class Spotter:
    """Takes a shot's frames from `start`, and puts the subject's rows in `seen`. It is in `box`, or else is sought.

    `recall` gives earlier frames again.
    """

    def __init__(self, recall: Callable[[range], Generator[Frame]], start: int, seen: Array, box: Box | None) -> None:
        self._recall, self._start, self._seen = recall, start, seen
        self._follower, self._hindsight = _Follower(seen, box), Hindsight()
        self._guesses: dict[int, tuple[float, ...]] = {}  # the likeliest candidate in each frame of the search
        self.found = box is not None
        """Whether the rows so far are final."""

    def take(self, frame: Frame) -> None:
        if self._follower.take(frame) and not self.found:
            self._hindsight.add(result := self._follower.session.results[0])
            for candidate in result.candidates[:1]:
                self._guesses[result.frame] = *candidate.box, candidate.probability
            if result.box:
                self._follow_back(Sighted(result.frame, result.box))

    def finish(self, stop: int) -> None:
        """For a crop, any guess is better than none."""
        if not self.found and (favourite := self._hindsight.favourite(0)):
            self._follow(favourite.box, range(favourite.frame, stop))
            self._follow_back(favourite)

    def _follow_back(self, sighted: Sighted) -> None:
        self._follow(sighted.box, range(sighted.frame, self._start - 1, -1))
        self.found = True
        # Going back, a tracker may slip where the search saw the subject well.
        tracked = np.nan_to_num(self._seen[self._start : max(self._guesses, default=0) + _NEAR, CONFIDENCE])
        for frame, guess in self._guesses.items():
            if guess[CONFIDENCE] > tracked[frame - self._start :][:_NEAR].max():
                self._seen[frame] = guess

    def _follow(self, box: Box, frames: range) -> None:
        follower = _Follower(self._seen, box, frames.step)
        with closing(self._recall(frames)) as pictures:
            for frame in pictures:
                follower.take(frame)


class _Follower:
    """A session that passes over frames while its target is sure and calm, and puts each box in `seen`."""

    def __init__(self, seen: Array, box: Box | None, step: int = 1) -> None:
        self.session, self._seen, self._step = Session(), seen, step
        self._due = -math.inf
        if box:
            self.session.select(box)

    def take(self, frame: Frame) -> bool:
        if (time := self._step * (frame.time or 0.0)) < self._due:
            return False
        before, result = self.session.results, self.session.update(frame, time)
        if result.box:
            self._seen[result.frame] = row_of(result)
        self._due = time + (_rest(before[0], result) if before else 0)
        return True


def _rest(before: Result, now: Result) -> float:
    """Seconds in which the box would go one stride, through the picture or through the scene."""
    if not (before.box and now.box and now.motion is not None):
        return _LONGEST_REST if now.state == before.state == State.LOST else 0.0
    way = max(math.dist(now.box.centre, box.centre) for box in (before.box, before.box.carried(now.motion)))
    rest = (now.time - before.time) * _STRIDE * now.box.side / max(way, 1e-6)
    return min(rest, _LONGEST_REST) if now.confidence >= TrackingSettings.sure else 0.0
