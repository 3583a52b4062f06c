"""What commands do to the picture: direction, gain and delay, measured as the camera is used.

Axes are pan, tilt and zoom. The view travels right and up in heights of the picture, and in by the natural logarithm
of its magnification. The model of each axis is  rate(t) = gain · lag(command)(t − delay),  with a first-order lag.
Every pair of delay and lag on a grid has its own least-squares gains, and the pair that fits best is believed.
"""

import math
from collections import deque

import numpy as np

from lockon.arrays import Array

MAX_DELAY = 1.3  # seconds
_DELAYS = np.arange(0.0, MAX_DELAY + 0.01, 0.025)
_LAGS = np.array([0.03, 0.12, 0.3])[:, None, None]  # seconds
_LEAST_RATE = np.array([0.015, 0.015, 0.03])  # per second; slower is within the noise of measured motion
_LEAST_COMMAND = 0.003
_GAIN_MEMORY = 1.5  # seconds of movement; short, since some cameras slow their motors as they zoom in
_DELAY_MEMORY = 20.0  # seconds of movement; long, since only changes of speed show a delay
_LEAST_MOVEMENT = 0.35  # seconds for which an axis must be seen to move before its gain is believed
_END_STOP = 0.5  # seconds of standing still, when movement is due, that show the end of the range
_LEAST_FIT = 0.7  # share of that movement's energy which the commands must explain
_LEAST_MISFIT = 0.001  # keeps the vote of an axis that fits perfectly finite


def view_travel(motion: Array, size: tuple[int, int]) -> Array:
    """How far the view went on each axis, given the picture's 3×3 motion."""
    width, height = size
    x, y, _ = motion @ (width / 2, height / 2, 1.0)
    return np.array([(width / 2 - x) / height, (y - height / 2) / height, math.log(math.hypot(*motion[:2, 0]))])


class Calibration:
    def __init__(self) -> None:
        self.gain: Array = np.zeros(3)
        """Travel per second at full command, at the present zoom. Negative if mirrored, and 0 until measured."""
        self.delay = 0.0
        """Seconds from a command to its effect in the picture, the motors' lag included."""
        self.moving: Array = np.zeros(3, bool)
        self._time = 0.0
        # Per frame: the time, and the integrals of the command through each lag and (last) through none.
        self._history: deque[tuple[float, Array]] = deque([(0.0, np.zeros((len(_LAGS) + 1, 3)))])
        self._lagged = np.zeros((len(_LAGS), 1, 3))
        grid = len(_LAGS), len(_DELAYS), 3
        self._shown = np.zeros(grid)  # the integral of the commands that the picture shows by now
        self._recent = np.zeros((3, *grid))  # sums of command², command · rate and rate²
        self._lasting = np.zeros((3, *grid))
        self._unanswered = np.zeros((2, *grid))  # command² while the picture stood still, forwards and backwards
        self._early = np.zeros(grid)
        self._moved_for = np.zeros(3)
        self._best = 0, 0
        self._blocked_for = np.zeros(3)
        self._futile = np.zeros(3)  # the integral of the commands up to the last that pushed against an end stop
        self._futile_at = np.full(3, -math.inf)

    @property
    def pending(self) -> Array:
        """The travel that past commands have yet to show."""
        spent = np.where(self._time - self._futile_at < self.delay, self._futile, self._shown[self._best])
        return np.asarray(self.gain * (self._history[-1][1][-1] - spent))

    def update(self, command: Array, travel: Array, elapsed: float) -> None:
        """`command` was given, and the view was seen to `travel`, over the last `elapsed` seconds."""
        expected, rate = self._expected(command, elapsed), travel / elapsed
        self.moving = np.abs(rate) > _LEAST_RATE
        answering = self.moving & (np.abs(expected).max(axis=(0, 1)) > _LEAST_COMMAND)
        self._follow_zoom(travel[2])
        self._note_waiting(expected, answering, elapsed)
        self._note_end_stops(command, expected[self._best], elapsed)
        if answering.any():
            # A still picture says nothing of the gain: the camera may be at the end of its range.
            weight = answering * elapsed
            products = np.stack(np.broadcast_arrays(expected**2, expected * rate, rate**2)) * weight
            self._recent = self._recent * np.exp(-weight / _GAIN_MEMORY) + products
            self._lasting = self._lasting * np.exp(-weight / _DELAY_MEMORY) + products
            self._early *= np.exp(-weight / _DELAY_MEMORY)
            self._moved_for += weight
            self._fit()

    def _expected(self, command: Array, elapsed: float) -> Array:
        """The mean command behind the latest frame's motion, for each lag and delay."""
        self._time += elapsed
        change = (command - self._lagged) * -np.expm1(-elapsed / _LAGS)
        self._lagged = self._lagged + change
        given = self._history[-1][1][-1] + command * elapsed
        self._history.append((self._time, np.vstack([given - (_LAGS * self._lagged)[:, 0], given])))
        while self._history[1][0] < self._time - MAX_DELAY:
            self._history.popleft()
        times, integrals = (np.array(column) for column in zip(*self._history, strict=True))
        before, self._shown = self._shown, np.empty_like(self._shown)
        for lag, axis in np.ndindex(len(_LAGS), 3):
            self._shown[lag, :, axis] = np.interp(self._time - _DELAYS, times, integrals[:, lag, axis])
        return np.asarray((self._shown - before) / elapsed)

    def _follow_zoom(self, zoom: float) -> None:
        """Restate what is known for the new magnification, by which a turn moves the picture more."""
        factor = np.exp([zoom, zoom, 0.0])
        powers = factor ** np.arange(3)[:, None, None, None]
        self.gain = self.gain * factor
        self._recent *= powers
        self._lasting *= powers

    def _note_waiting(self, expected: Array, answering: Array, elapsed: float) -> None:
        """Hold a wait against the delays too short to explain it, but only once movement shows it was no end stop."""
        both_ways = np.stack([np.maximum(expected, 0), np.minimum(expected, 0)])
        self._unanswered = self._unanswered * math.exp(-elapsed / MAX_DELAY) + both_ways**2 * ~self.moving * elapsed
        self._early += np.where(expected[0, 0] >= 0, *self._unanswered) * answering
        self._unanswered *= ~answering

    def _note_end_stops(self, command: Array, expected: Array, elapsed: float) -> None:
        blocked = ~self.moving & (np.abs(self.gain * expected) > 2 * _LEAST_RATE)
        self._blocked_for = (self._blocked_for + elapsed) * blocked
        futile = (self._blocked_for > _END_STOP) & (command * expected > 0)
        self._futile[futile], self._futile_at[futile] = self._history[-1][1][-1][futile], self._time

    def _fit(self) -> None:
        commands, common, rates = self._lasting
        explained = common**2 / np.maximum((commands + self._early) * rates, 1e-18)
        # Each axis votes by the logarithm of its misfit, so that one that is disturbed cannot outvote a clean one.
        votes = np.log(1 + _LEAST_MISFIT - explained) @ np.minimum(self._moved_for, _DELAY_MEMORY)
        lag, delay = self._best = divmod(int(votes.argmin()), len(_DELAYS))
        self.delay = float(_DELAYS[delay] + _LAGS[lag, 0, 0])
        commands, common, rates = self._recent[:, lag, delay]
        believed = (self._moved_for >= _LEAST_MOVEMENT) & (common**2 > _LEAST_FIT * commands * rates)
        self.gain = np.where(believed, common / np.maximum(commands, 1e-18), self.gain)
