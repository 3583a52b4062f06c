"""Who is meant in a recording, where nobody says: the first lock, or with hindsight the steady favourite."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from lockon.box import Box
from lockon.result import Result

_STEADY = 0.5  # a candidate's mean probability over the whole search


class Sighted(NamedTuple):
    frame: int
    box: Box


class Hindsight:
    """A lock waits, since a rival may yet prove to be meant. At the end of the video there is nothing to wait for."""

    def __init__(self) -> None:
        self._frames = 0
        self._totals: Counter[int] = Counter()
        self._best: dict[int, tuple[float, Sighted]] = {}
        self.nearest: Result | None = None
        """The result that came nearest to a lock."""

    def add(self, result: Result) -> None:
        self._frames += 1
        for candidate in result.candidates:
            self._totals[candidate.id] += candidate.probability  # type: ignore[assignment]
            if candidate.probability > self._best.get(candidate.id, (0.0,))[0]:
                self._best[candidate.id] = candidate.probability, Sighted(result.frame, candidate.box)
        if self.nearest is None or _promise(result) > _promise(self.nearest):
            self.nearest = replace(result, surface=None, motion=None)

    def favourite(self, least: float = _STEADY) -> Sighted | None:
        """At its likeliest moment."""
        for id, total in self._totals.most_common(1):
            if total >= least * self._frames:
                return self._best[id][1]
        return None


def _promise(result: Result) -> float:
    return sum(candidate.probability for candidate in result.candidates)
