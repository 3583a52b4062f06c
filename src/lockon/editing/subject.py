"""Who is meant in a recording, where nobody says: the first lock, or with hindsight the steady favourite."""

import logging
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from lockon.box import Box
from lockon.media.footage import Footage
from lockon.progress import Progress
from lockon.result import Result
from lockon.session import Session

_STEADY = 0.5  # a candidate's mean probability over the whole search

_log = logging.getLogger(__name__)


class Sighted(NamedTuple):
    frame: int
    box: Box


class Hindsight:
    """A lock waits, since a distractor may yet prove to be meant. At the video's end that is known."""

    def __init__(self) -> None:
        self._frames = 0
        self._totals: dict[int, float] = defaultdict(float)
        self._best: dict[int, tuple[float, Sighted]] = {}
        self.nearest: Result | None = None
        """The result that came nearest to a lock."""

    def add(self, result: Result) -> None:
        self._frames += 1
        for candidate in result.candidates:
            self._totals[candidate.id] += candidate.probability
            if candidate.probability > self._best.get(candidate.id, (0.0,))[0]:
                self._best[candidate.id] = candidate.probability, Sighted(result.frame, candidate.box)
        if self.nearest is None or _promise(result) > _promise(self.nearest):
            self.nearest = replace(result, surface=None, motion=None)

    def favourite(self, least: float) -> Sighted | None:
        """At its likeliest moment, if its mean probability exceeds `least`."""
        total, id = max(((total, id) for id, total in self._totals.items()), default=(0, -1))
        return self._best[id][1] if total > least * self._frames else None


def first_sighting(
    footage: Footage, frames: range, session: Session, progress: Progress
) -> tuple[Sighted | None, Hindsight]:
    """Run `session` until it has a box, or else to the end."""
    hindsight = Hindsight()
    with closing(footage.frames(frames)) as pictures:
        for frame in pictures:
            if (result := session.update(frame)).box:
                return Sighted(result.frame, result.box), hindsight
            hindsight.add(result)
            progress("searching", result.frame - frames.start + 1, len(frames))
    if favourite := hindsight.favourite(_STEADY):
        _log.warning("no lock was certain, so this follows the subject that was likeliest throughout")
    return favourite, hindsight


def _promise(result: Result) -> float:
    return sum(candidate.probability for candidate in result.candidates)
