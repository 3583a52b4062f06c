"""Tracking a recording forwards and backwards, so that every frame gets a row."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from lockon.editing.legs import BACKWARDS, FORWARDS, Leg, sweep
from lockon.editing.plan import Legs, Plan
from lockon.editing.subject import first_sighting
from lockon.media.footage import Footage
from lockon.media.marks import Marks
from lockon.progress import Progress
from lockon.result import Result
from lockon.session import Session
from lockon.trackers.base import Tracker
from lockon.tracks.target import Target

_BATCH = 16  # frames whose rows are worked out together


class BothWays:
    """Each of its methods gives the results of one frame after another, as soon as they are final."""

    def __init__(self, footage: Footage, frames: range, tracker: str | Tracker, progress: Progress) -> None:
        self._footage, self._frames, self._tracker, self._progress = footage, frames, tracker, progress
        self._last: Leg | None = None

    @property
    def target(self) -> Target | None:
        """What the leg from the last mark has learned so far."""
        return self._last.session.target if self._last and self._last.session else None

    def from_marks(self, marks: Marks, legs: Legs | None = None) -> Iterator[tuple[Result, ...]]:
        plan = Plan(marks, self._frames, self._footage.times, self._tracker, legs or {})
        back, ahead = plan.wanted(BACKWARDS), plan.wanted(FORWARDS)
        self._last = max(ahead, key=lambda leg: leg.frame, default=None)
        done, total = 0, sum(length - leg.done for leg, length in (back | ahead).items())
        given = final = self._frames.start
        for wanted in back, ahead:
            with closing(sweep(self._footage, wanted, self._close)) as steps:
                for count in steps:
                    self._progress("tracking", done := done + count, total)
                    while final < self._frames.stop and plan.is_final(final):
                        if (final := final + 1) == given + _BATCH:
                            yield from plan.results(range(given, final))
                            given = final
        for start in range(given, self._frames.stop, _BATCH):
            yield from plan.results(range(start, min(start + _BATCH, self._frames.stop)))

    def from_mark_without_id(self, marks: Marks, legs: Legs | None = None) -> Iterator[tuple[Result, ...]]:
        return (tuple(replace(result, id=None) for result in results) for results in self.from_marks(marks, legs))

    def from_search(self, session: Session) -> Iterator[tuple[Result, ...]]:
        """`session` is searching, or looking for a saved target."""
        unaided = session.target is None
        found, hindsight = first_sighting(self._footage, self._frames, session, self._progress)
        if found:
            legs = {(*found, step): Leg(*found, step, self._tracker, unaided=unaided) for step in (FORWARDS, BACKWARDS)}
            if session.results[0].box:
                legs[*found, FORWARDS].take_over(session)
            yield from self.from_mark_without_id({found.frame: {0: found.box}}, legs)
        elif nearest := hindsight.nearest:
            for frame in self._frames:
                time = float(self._footage.times[frame])
                yield (
                    nearest if frame == nearest.frame else Result(frame, time, nearest.state, reason=nearest.reason),
                )

    def _close(self, leg: Leg) -> None:
        if leg is not self._last:
            leg.session = None
