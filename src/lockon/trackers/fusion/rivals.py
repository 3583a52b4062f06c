"""Look-alikes near the target, followed too, so that a crossing is settled by where each was heading."""

from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.trackers.trajectory import Trajectory

P = dict(gate=0.35, spread=0.25, seen=0.15, memory=0.5, strength=0.18, like=4.0, apart=0.45, trust=0.3)
_MAX_RIVALS = 4


@dataclass
class _Rival:
    trajectory: Trajectory
    strength: float
    seen_for: float = 0.0
    unseen_for: float = 0.0


class Rivals:
    """Peaks are (n, 2) centres in the frame. Distances are in units of the target's side."""

    def __init__(self) -> None:
        self._rivals: list[_Rival] = []

    def predict(self, motion: Array, elapsed: float) -> None:
        for rival in self._rivals:
            rival.trajectory.predict(motion, elapsed)
            rival.unseen_for += elapsed
        self._rivals = [rival for rival in self._rivals if rival.unseen_for <= min(P["memory"], rival.seen_for + 1.5 * elapsed)]

    def claims(self, peaks: Array, strengths: Array, side: float) -> Array:
        """For each peak, in 0..1, how well an established rival explains it."""
        claims = np.zeros(len(peaks))
        for rival in self._rivals:
            if rival.seen_for >= P["seen"]:
                near = np.exp(-np.square(peaks - rival.trajectory.box.centre).sum(axis=1) / (2 * (P["spread"] * side) ** 2))
                claims = np.maximum(claims, near * np.clip(P["like"] * rival.strength / np.maximum(strengths, 0.01), 0, 1) ** 2)
        return claims

    def observe(self, peaks: Array, strengths: Array, target: Box, elapsed: float) -> None:
        """Take the peaks that are not the target's, strongest first."""
        waiting = list(self._rivals)
        for peak, strength in zip(peaks.tolist(), strengths, strict=True):
            box = Box.around(*peak, target.w, target.h)
            distances = [np.hypot(*np.subtract(rival.trajectory.box.centre, peak)) / target.side for rival in waiting]
            if distances and min(distances) < P["gate"]:
                rival = waiting.pop(int(np.argmin(distances)))
                rival.trajectory.correct(box, elapsed, 1.0 if rival.seen_for > P["seen"] else 1.6)
                rival.strength = strength
                rival.seen_for, rival.unseen_for = rival.seen_for + elapsed, 0.0
            elif strength > P["strength"] and len(self._rivals) < _MAX_RIVALS and np.hypot(*np.subtract(target.centre, peak)) > P["apart"] * target.side:
                self._rivals.append(_Rival(Trajectory(box), strength))
