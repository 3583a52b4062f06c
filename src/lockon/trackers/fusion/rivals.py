"""Look-alikes near the target, followed too, so that a crossing is settled by where each was heading."""

import math
from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.trackers.trajectory import Trajectory

# Distances are in sides of the target, and strengths in shares of its usual peak.
_MAX_RIVALS = 4
_MIN_STRENGTH = 0.18
_APART = 0.45  # a peak nearer to the target than this may be part of it
_GATE = 0.35  # a peak this near to a rival's prediction is that rival
_SPREAD = 0.25  # the error of that prediction
_ESTABLISHED = 0.15  # seconds for which a rival must be seen before its course counts
_MEMORY = 0.5  # seconds for which it may then go unseen
_SWELL = 4.0  # how much a rival's peak can grow as it nears the middle of the window
_EAGER = 1.6  # a new rival's velocity is learned this much faster


@dataclass
class _Rival:
    trajectory: Trajectory
    strength: float
    seen_for: float = 0.0
    unseen_for: float = 0.0


class Rivals:
    """Peaks are (n, 2) centres in the frame."""

    def __init__(self) -> None:
        self._rivals: list[_Rival] = []

    def predict(self, motion: Array, elapsed: float) -> None:
        self._rivals = [rival for rival in self._rivals if rival.unseen_for <= min(_MEMORY - elapsed, rival.seen_for)]
        for rival in self._rivals:
            rival.trajectory.predict(motion, elapsed)
            rival.unseen_for += elapsed

    def claims(self, peaks: Array, strengths: Array, side: float) -> Array:
        """For each peak, in 0..1, how well a rival explains it."""
        claims = np.zeros(len(peaks))
        for rival in self._rivals:
            if rival.seen_for >= _ESTABLISHED:
                misses = np.square(peaks - rival.trajectory.box.centre).sum(axis=1) / (_SPREAD * side) ** 2
                able = _SWELL * rival.strength
                claims = np.maximum(claims, np.exp(-misses / 2) * (able / np.maximum(strengths, able)) ** 2)
        return claims

    def observe(self, peaks: list[tuple[list[float], float]], target: Box, elapsed: float) -> None:
        """Take the centre and strength of each peak that is not the target's, strongest first."""
        waiting, side = list(self._rivals), target.side
        for centre, strength in peaks:
            distances = [math.dist(rival.trajectory.box.centre, centre) for rival in waiting]
            box = Box.around(centre[0], centre[1], target.w, target.h)
            if distances and min(distances) < _GATE * side:
                rival = waiting.pop(distances.index(min(distances)))
                rival.trajectory.correct(box, elapsed, 1.0 if rival.seen_for > _ESTABLISHED else _EAGER)
                rival.strength, rival.seen_for, rival.unseen_for = max(strength, 1e-3), rival.seen_for + elapsed, 0.0
            elif (
                strength > _MIN_STRENGTH
                and len(self._rivals) < _MAX_RIVALS
                and math.dist(target.centre, centre) > _APART * side
            ):
                self._rivals.append(_Rival(Trajectory(box), strength))
