"""The first place where a run goes wrong, with a picture of it."""

from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.evaluation.metrics import clearly_absent, overlaps
from lockon.frame import Frame
from lockon.media.thumbnails import GREEN, MAGENTA, thumbnail
from lockon.result import Result

_OFF_TARGET = 0.1  # overlap
_LASTING = 5  # frames in a row; a shorter slip is not worth a look


@dataclass(frozen=True)
class Failure:
    frame: int
    cause: str
    jpeg: bytes


class FailureWatch:
    """Give it each frame of a run. `first` is then the start of the first lasting failure, if there was one."""

    def __init__(self, truth: Array, start: int) -> None:
        self.first: Failure | None = None
        self._truth, self._absent, self._start = truth, clearly_absent(truth), start
        self._streak: list[tuple[Frame, Result, str]] = []

    def add(self, frame: Frame, result: Result) -> None:
        if self.first is not None:
            return
        cause = self._cause(result)
        self._streak = [*self._streak, (frame, result, cause)] if cause else []
        if len(self._streak) == _LASTING:
            frame, result, cause = self._streak[0]
            picture = compared(frame, self._truth[result.frame - self._start], result.box)
            self.first = Failure(result.frame, cause, picture)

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
