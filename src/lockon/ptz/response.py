"""What commands do to one axis of the picture.

The model is  rate(t) = lag(speed(command))(t − delay),  with a first-order lag. `speed` is a table over `LEVELS` of the
command, since few motors are proportional. Every pair of delay and lag on a grid has its own least-squares table.
"""

import math
from collections import deque

import numpy as np

from lockon.arrays import Array

MAX_DELAY = 1.3  # seconds
LEVELS = 10 ** (np.arange(-12, 1) / 5)  # commands from 0.004 to 1
DELAYS = np.arange(0.0, MAX_DELAY + 0.01, 0.025)
LAGS = np.array([0.03, 0.1, 0.18, 0.3])  # seconds
_GRID = len(LAGS), len(DELAYS)
_LEAST_COMMAND = 0.001
_SCALE_MEMORY = 1.5  # seconds of movement; short, since some cameras slow their motors as they zoom in
MEMORY = 20.0  # seconds of movement; long, since only changes of speed show a delay
_LEAST_MOVEMENT = 0.3  # seconds for which an axis must be seen to move, unless it has come to rest again
_TRIED = 0.003  # seconds at a level, after the lag, from which its speed is known: a fifth of the shortest pulse
_STIFFNESS = (
    0.0003,
    0.03,
)  # of the pull towards proportion: in seconds, and as a share of what two levels have in common
_BLOCKED = 0.12  # share of the due movement under which an axis is not answering
_END_STOP = 0.5  # seconds of standing still, when movement is due, that show the end of the range
_LEAST_FIT = 0.7  # share of the movement's energy which the commands must explain


class _Commands:
    """One axis's past commands, shared between their two nearest levels, as they show through each lag and delay."""

    def __init__(self) -> None:
        self.time = 0.0
        self.given = np.zeros(len(LEVELS))
        """The integral of them all."""
        self.shown = np.zeros((*_GRID, len(LEVELS)))
        """The part of that which the picture shows by now."""
        self._lagged = np.zeros((len(LAGS), len(LEVELS)))
        self._history: deque[tuple[float, Array]] = deque([(-MAX_DELAY, self._lagged), (0.0, self._lagged)])

    def add(self, command: float, elapsed: float) -> Array:
        """Returns the mean command behind the latest frame's motion."""
        place = np.interp(math.log(abs(command) or 1.0), np.log(LEVELS), range(len(LEVELS)))
        shared = command * np.maximum(1 - np.abs(np.arange(len(LEVELS)) - place), 0)
        self.time, self.given = self.time + elapsed, self.given + shared * elapsed
        self._lagged = self._lagged + (shared - self._lagged) * -np.expm1(-elapsed / LAGS[:, None])
        self._history.append((self.time, self.given - LAGS[:, None] * self._lagged))
        while self._history[1][0] < self.time - MAX_DELAY:
            self._history.popleft()
        times, integrals = (np.array(column) for column in zip(*self._history, strict=True))
        part, row = np.modf(np.interp(self.time - DELAYS, times, range(len(times))))
        early, late = (integrals[np.minimum(row.astype(int) + step, len(times) - 1)].swapaxes(0, 1) for step in (0, 1))
        before, self.shown = self.shown, early + part[:, None] * (late - early)
        return np.asarray((self.shown - before) / elapsed)


class Response:
    """What is known of one axis."""

    def __init__(self, least_rate: float) -> None:
        self.least_rate = least_rate
        self.sign = 0
        """-1 if mirrored, and 0 until measured."""
        self.speeds: Array = np.zeros(len(LEVELS))
        """Travel per second at each level, at the present zoom. Below all that were tried, the most that it can be."""
        self.tried: Array = np.zeros(len(LEVELS), bool)
        self.moving = False
        self.blocked = False
        """Whether it stood still when it should have moved, and has not moved freely since."""
        self.scale = 1.0
        """By how much the speeds have changed since the start."""
        self.moved_for = 0.0
        self.explained: Array = np.zeros(_GRID)
        """The share of the movement that each lag and delay accounts for."""
        self.stale = False
        self._commands, self._way, self._best = _Commands(), 0, (0, 0)
        # Sums, while it moves, of command · command, command · rate and rate².
        self._gram, self._cross = np.zeros((*_GRID, len(LEVELS), len(LEVELS))), np.zeros((*_GRID, len(LEVELS)))
        self._energy = 0.0
        self._gains: Array = np.zeros_like(self._cross)
        self._unanswered = np.zeros((2, *_GRID))  # command² while the picture stood still, forwards and backwards
        self._early = np.zeros(_GRID)
        self._blocked_for = self._pushed = 0.0
        self._futile, self._futile_at = self._commands.given, -math.inf  # up to the last that pushed an end stop

    def pending(self, delay: float) -> float:
        """The travel that past commands have yet to show."""
        commands = self._commands
        spent = self._futile if commands.time - self._futile_at < delay else commands.shown[self._best]
        return self._effect(commands.given - spent)

    def rescale(self, factor: float) -> None:
        self.scale, self.speeds = self.scale * factor, self.speeds * factor
        self._cross, self._gains, self._energy = self._cross * factor, self._gains * factor, self._energy * factor**2

    def update(self, command: float, rate: float, elapsed: float, *, learn: bool) -> None:
        expected = self._commands.add(command, elapsed)
        totals, due = expected.sum(axis=-1), self._effect(expected[self._best] * self.tried)
        self._way = int(command < 0) if command else self._way
        was_moving, self.moving = self.moving, abs(rate) > max(self.least_rate, _BLOCKED * abs(due))
        self.stale |= was_moving and not self.moving
        self._blocked_for = self._blocked_for + elapsed if not self.moving and abs(due) > 2 * self.least_rate else 0.0
        self.blocked = self._blocked_for > _END_STOP or (self.blocked and not _is_free(rate, due, self._pushed))
        self._pushed = due if self._blocked_for > _END_STOP else self._pushed
        if self.blocked and command * totals[self._best] > 0:
            self._futile, self._futile_at = self._commands.given, self._commands.time
        # A still picture says nothing of speeds: the camera may be at the end of its range. It counts against the
        # delays too short to explain it, but only once movement the same way shows that it was no end stop.
        self._unanswered *= math.exp(-elapsed / MAX_DELAY)
        if not self.moving:
            self._unanswered += np.square([np.maximum(totals, 0), np.minimum(totals, 0)]) * elapsed
        elif learn and not self.blocked and np.abs(totals).max() > _LEAST_COMMAND:
            self._follow_scale(rate, due, self._effect(expected[self._best]), elapsed)
            self._note_movement(expected, rate, elapsed)

    def fit(self) -> None:
        """Each level's speed over its command, with a pull towards its neighbour's, for every lag and delay."""
        below, above = np.arange(len(LEVELS) - 1), np.arange(1, len(LEVELS))
        pull = _STIFFNESS[0] * LEVELS[:-1] * LEVELS[1:] + _STIFFNESS[1] * np.abs(self._gram[..., below, above])
        matrix = self._gram + np.diag(1e-9 * LEVELS**2)
        for row, column, sign in ((below, below, 1), (above, above, 1), (below, above, -1), (above, below, -1)):
            matrix[..., row, column] += sign * pull
        self._gains = np.linalg.solve(matrix, self._cross[..., None])[..., 0]
        commands = self._gram.sum(axis=(-1, -2))
        explained = (self._gains * self._cross).sum(axis=-1) * commands
        self.explained, self.stale = explained / np.maximum(self._energy * (commands + self._early), 1e-18), False

    def believe(self, best: tuple[int, int]) -> None:
        self._best = best
        gains, cross = self._gains[best], self._cross[best]
        tried = np.diag(self._gram[best]) > _TRIED * LEVELS**2
        seen = self.moved_for >= (_LEAST_MOVEMENT if self.moving else _LEAST_MOVEMENT / 3)
        if seen and tried.any() and gains @ cross > _LEAST_FIT * self._energy:
            self.sign, self.tried = int(math.copysign(1, cross.sum())), tried
            known = np.log(np.maximum(self.sign * gains * LEVELS, self.least_rate / 10))[tried]
            beyond = np.maximum(LEVELS / LEVELS[tried][-1], 1)
            speeds = np.exp(np.interp(np.log(LEVELS), np.log(LEVELS[tried]), known)) * beyond
            self.speeds = np.maximum.accumulate(speeds)

    def _effect(self, commands: Array) -> float:
        return self.sign * float(commands @ (self.speeds / LEVELS))

    def _follow_scale(self, rate: float, due: float, at_most: float, elapsed: float) -> None:
        """Where tried levels give another speed than they did, all the others have changed with them."""
        if due * rate > 0 and math.isclose(due, at_most, rel_tol=0.1) and self.moved_for > _SCALE_MEMORY:
            self.rescale(math.exp((rate - due) * (rate + due) / (rate**2 + due**2) * elapsed / _SCALE_MEMORY))

    def _note_movement(self, expected: Array, rate: float, elapsed: float) -> None:
        kept = math.exp(-elapsed / MEMORY)
        self._gram *= kept
        self._gram += np.einsum("...i,...j", expected * elapsed, expected)
        self._cross = self._cross * kept + expected * rate * elapsed
        self._energy = self._energy * kept + rate**2 * elapsed
        self._early = self._early * kept + self._unanswered[self._way]
        self._unanswered[:] = 0
        self.moved_for, self.stale = self.moved_for + elapsed, True


def _is_free(rate: float, due: float, pushed: float) -> bool:
    """Of an axis that was blocked the way of `pushed`. Creeping along an end stop, as the zoom changes, is not."""
    return due * pushed < 0 or (due * rate > 0 and abs(rate) > abs(due) / 2)
