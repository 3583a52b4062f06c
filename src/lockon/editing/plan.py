"""What a set of marks asks for: the legs to track, and the rows that they add up to."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.editing.legs import BACKWARDS, BOX, CONFIDENCE, FORWARDS, LOST, NO_BOX, UNTRACKED, Leg
from lockon.editing.stitching import stitched
from lockon.media.marks import Marks
from lockon.result import Result, State
from lockon.trackers.base import Tracker
from lockon.tracks.following import ONE_PLACE
from lockon.tracks.settings import TrackingSettings

type Legs = dict[tuple[int, Box, int], Leg]
"""By the frame and the box of the mark, and the direction."""


class Stretch:
    """One target's frames from a mark to just before its next, or from the video's start to its first."""

    def __init__(self, frames: range, ahead: Leg | None, back: Leg | None, times: Array) -> None:
        self.frames, self.ahead, self.back, self._times = frames, ahead, back, times
        length = len(frames) + (back is not None)
        self.wanted = {leg: length for leg in (ahead, back) if leg}
        """How long each leg must be."""
        self._stitched: tuple[list[int], Array] | None = None

    def is_final(self, frame: int) -> bool:
        if self.ahead and not self.back:
            return frame < self.ahead.next
        return all(leg.done >= length for leg, length in self.wanted.items())

    def rows(self, frames: range) -> Array:
        if self.ahead and self.back:
            done = [min(leg.done, length) for leg, length in self.wanted.items()]
            if not (known := self._stitched) or known[0] != done:
                whole = range(self.frames.start, self.frames.stop + 1)
                times = self._times[whole.start : whole.stop]
                known = self._stitched = done, stitched(self.ahead.rows(whole), self.back.rows(whole), times)
            rows = known[1][frames.start - self.frames.start : frames.stop - self.frames.start].copy()
        else:
            leg = self.ahead or self.back
            rows = leg.rows(frames) if leg else np.tile(LOST, (len(frames), 1))
        if self.ahead and frames.start == self.ahead.frame and np.isnan(rows[0, CONFIDENCE]):
            rows[0] = *self.ahead.box, 1.0
        return rows


class Plan:
    """`marks` lie within `frames`. Legs are taken from `legs` if they are there, and else added to it."""

    def __init__(self, marks: Marks, frames: range, times: Array, tracker: str | Tracker, legs: Legs) -> None:
        self.marks, self.frames, self._times, self._tracker, self._legs = marks, frames, times, tracker, legs
        self.ids = sorted({id for each in marks.values() for id in each})
        self.stretches = {id: list(self._stretches(id)) for id in self.ids}

    def wanted(self, step: int) -> dict[Leg, int]:
        """The legs of one direction, each with its length."""
        wanted: dict[Leg, int] = {}
        for stretches in self.stretches.values():
            for leg, length in (pair for stretch in stretches for pair in stretch.wanted.items()):
                if leg.step == step:
                    wanted[leg] = max(length, wanted.get(leg, 0))
        return wanted

    def is_final(self, frame: int) -> bool:
        return all(stretches[_place(stretches, frame)].is_final(frame) for stretches in self.stretches.values())

    def table(self, frames: range) -> Array:
        """(ids, frames, 5). Where two targets are in one place, the less sure is lost."""
        table = np.full((len(self.ids), len(frames), len(UNTRACKED)), np.nan)
        marked = np.zeros(table.shape[:2], bool)
        for rows, fixed, stretches in zip(table, marked, self.stretches.values(), strict=True):
            for stretch in stretches[_place(stretches, frames[0]) : _place(stretches, frames[-1]) + 1]:
                part = range(max(frames.start, stretch.frames.start), min(frames.stop, stretch.frames.stop))
                rows[part.start - frames.start : part.stop - frames.start] = stretch.rows(part)
                fixed[part.start - frames.start] = stretch.ahead is not None and stretch.ahead.frame == part.start
        displaced, sureness = np.zeros_like(marked), table[..., CONFIDENCE] + marked
        for first, second in combinations(range(len(table)), 2):
            together = iou(table[first, :, BOX], table[second, :, BOX]) >= ONE_PLACE
            displaced[first] |= together & (sureness[first] < sureness[second])
            displaced[second] |= together & (sureness[first] >= sureness[second])
        table[displaced & ~marked] = *NO_BOX, TrackingSettings.lost
        return table

    def results(self, frames: range) -> Iterator[tuple[Result, ...]]:
        """For each frame, those of the targets that have been tracked there."""
        for frame, rows in zip(frames, self.table(frames).swapaxes(0, 1).tolist(), strict=True):
            time = float(self._times[frame])
            yield tuple(
                Result(frame, time, State.LOST, None, confidence, id=id)
                if np.isnan(box[0])
                else Result(frame, time, State.TRACKING, Box(*box), confidence, id=id)
                for id, (*box, confidence) in zip(self.ids, rows, strict=True)
                if not np.isnan(confidence)
            )

    def _stretches(self, id: int) -> Iterator[Stretch]:
        own = sorted((frame, each[id]) for frame, each in self.marks.items() if id in each)
        (first, box), start = own[0], self.frames.start
        if first > start:
            yield Stretch(range(start, first), None, self._leg(first, box, BACKWARDS), self._times)
        for (start, box), (stop, later) in zip(own, [*own[1:], (self.frames.stop, None)], strict=True):
            back = self._leg(stop, later, BACKWARDS) if box and stop > start + 1 else None
            yield Stretch(range(start, stop), self._leg(start, box, FORWARDS), back, self._times)

    def _leg(self, frame: int, box: Box | None, step: int) -> Leg | None:
        return box and self._legs.setdefault((frame, box, step), Leg(frame, box, step, self._tracker))


def _place(stretches: list[Stretch], frame: int) -> int:
    return bisect_right(stretches, frame, key=lambda stretch: stretch.frames.start) - 1
