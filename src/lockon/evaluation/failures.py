"""The longest stretch in which a run goes wrong, with a picture of its start."""

from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.evaluation.metrics import clearly_absent, overlaps
from lockon.frame import Frame
from lockon.media.pages import GREEN, MAGENTA, thumbnail
from lockon.result import Result

_OFF_TARGET = 0.1  # overlap
_LASTING = 5  # frames; a shorter slip is not worth a look


@dataclass(frozen=True)
class Failure:
    frame: int
    cause: str
    jpeg: bytes


class FailureWatch:
    """Give it each frame of a run. `longest` is then the start of the longest failure, if one lasted.

    A failure goes on until the box is back on the target. An unlabelled frame counts like the labelled one before it.
    """

    def __init__(self, truth: Array, labelled: Array, start: int) -> None:
        self.longest: Failure | None = None
        self._truth, self._labelled, self._absent, self._start = truth, labelled, clearly_absent(truth), start
        self._onset: tuple[Frame, Result] | None = None
        self._failing, self._length, self._record = False, 0, _LASTING - 1

    def add(self, frame: Frame, result: Result) -> None:
        place = result.frame - self._start
        if self._labelled[place]:
            self._failing = bool(self._cause(result))
            if not self._failing and not np.isnan(self._truth[place, 0]):
                self._onset, self._length = None, 0
        if not self._failing:
            return
        self._onset = frame, result = self._onset or (frame, result)
        self._length += 1
        if self._length > self._record and not (self.longest and self.longest.frame == result.frame):
            picture = compared(frame, self._truth[result.frame - self._start], result.box)
            self.longest = Failure(result.frame, self._cause(result), picture)
        self._record = max(self._record, self._length)

    def _cause(self, result: Result) -> str:
        place = result.frame - self._start
        truth = self._truth[place]
        if np.isnan(truth[0]):
            return "claimed while absent" if result.box and self._absent[place] else ""
        if result.box is None:
            return "lost while in view"
        return "off target" if overlaps(np.array(result.box), truth) < _OFF_TARGET else ""


def compared(frame: Frame, truth: Array, reported: Box | None) -> bytes:
    """A small JPEG with the true box and the reported one."""
    return thumbnail(frame, [(None if np.isnan(truth[0]) else Box(*truth), GREEN), (reported, MAGENTA)])
