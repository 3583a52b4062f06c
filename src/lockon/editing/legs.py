"""A leg: one target, tracked one way from one mark.

It depends on nothing but that mark, so it stays good whatever is marked later, and can be cut short or resumed.
"""

import copy
import math
from array import array
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.editing.outlining import Outlining
from lockon.errors import SourceError
from lockon.frame import Frame
from lockon.media.footage import Footage, with_gaps
from lockon.result import Result
from lockon.session import Session
from lockon.trackers.base import Tracker

FORWARDS, BACKWARDS = 1, -1
BOX, CONFIDENCE = slice(4), 4  # the columns of a row. A lost target has no box, and an untracked frame nothing
NO_BOX = (math.nan,) * 4
UNTRACKED, LOST = (*NO_BOX, math.nan), (*NO_BOX, 0.0)


class Leg:
    """One thread may advance it while others read its rows. It is `unaided` if its mark is a lock."""

    def __init__(self, frame: int, box: Box, step: int, tracker: str | Tracker, *, unaided: bool = False) -> None:
        self._outlining = Outlining() if unaided else None
        self.frame, self.box, self.step, self._tracker = frame, box, step, tracker
        self.session: Session | None = None
        """While it can be resumed."""
        self._rows = array("d")

    @property
    def done(self) -> int:
        """Frames so far, the marked one included."""
        return len(self._rows) // len(UNTRACKED)

    @property
    def next(self) -> int:
        return self.frame + self.step * self.done

    def rows(self, frames: range) -> Array:
        """For `frames`, which run forwards and lie on its side of the mark."""
        first, last = sorted(abs(each - self.frame) for each in (frames[0], frames[-1]))
        known = np.reshape(self._rows[first * len(UNTRACKED) : (last + 1) * len(UNTRACKED)], (-1, len(UNTRACKED)))
        rows = np.full((len(frames), len(UNTRACKED)), np.nan)
        rows[: len(known)] = known
        return rows[:: self.step]

    def take_over(self, session: Session) -> None:
        """Go on with a session that has just arrived at the mark by itself."""
        self.session, self._rows = session, array("d", row_of(session.results[0]))

    def rewind_if_closed(self) -> None:
        if self.session is None:
            self._rows = array("d")

    def advance(self, frame: Frame | None) -> None:
        """Take the next frame, or pass one that cannot be read."""
        if frame is None:
            if not self.done:
                raise SourceError(f"frame {self.frame} is marked, and cannot be read")
            self._rows.extend(UNTRACKED)
            return
        self.session = self.session or Session(tracker=copy.deepcopy(self._tracker))
        marks = None if self.done else {0: self.box}
        result = self.session.update(frame, self.step * (frame.time or 0.0), marks=marks)
        if self._outlining and not marks:
            result = replace(result, box=self._outlining.corrected(frame, result.box, result.time))
        self._rows.extend(row_of(result))


def row_of(result: Result) -> tuple[float, ...]:
    return *(result.box or NO_BOX), result.confidence


def sweep(
    footage: Footage,
    wanted: Mapping[Leg, int],
    finished: Callable[[Leg], None],
    cancelled: Callable[[], bool] = bool,
) -> Generator[int]:
    """Bring legs of one direction to their `wanted` lengths in one pass. After each frame, gives how many took it."""
    short = [leg for leg, length in wanted.items() if leg.done < length]
    for leg in short:
        leg.rewind_if_closed()
    waiting = sorted(short, key=lambda leg: -leg.step * leg.next)
    while waiting and not cancelled():
        start, step = waiting[-1].next, waiting[-1].step
        stop, active = start, []
        for leg in reversed(waiting):  # as far as the legs join up; a gap is sought over
            if step * leg.next > step * stop:
                break
            stop = step * max(step * stop, step * leg.frame + wanted[leg])
        numbers = range(start, stop, step)
        with closing(footage.frames(numbers, cancelled=cancelled)) as frames:
            for number, frame in zip(numbers, with_gaps(numbers, frames, lambda each: each.index), strict=True):
                if cancelled():
                    return
                while waiting and waiting[-1].next == number:
                    active.append(waiting.pop())
                for leg in active:
                    leg.advance(frame)
                    if leg.done == wanted[leg]:
                        finished(leg)
                yield len(active)
                active = [leg for leg in active if leg.done < wanted[leg]]
