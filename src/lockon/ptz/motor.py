"""Commands for one axis, whatever its motor: smooth where it can be, and pulses where it cannot go slowly enough."""

import math
from typing import NamedTuple

import numpy as np

from lockon.ptz.probing import SHORTEST_PULSE, Probe
from lockon.ptz.response import LEVELS, Response

_LEAD = 0.3  # seconds before a target leaves the dead zone at which the motor starts
_WORTH_A_PULSE = 0.7  # share of the shortest pulse's travel; at half, it would only swap the error's side
_UNDER_WAY = 1.0  # seconds after a pulse has shown for which a move may go on the same way
_GOING_ON = 0.4  # share of the dead zone that is left meanwhile
_USEFUL = 1.3  # times the least rate that can be seen
_LEAP = 3  # levels, a factor of 4, by which a command may lie beyond those that were tried
_STEP_DOWN = 2  # levels from one trial of a slower speed to the next
_FEEBLE = 0.3  # share of the speed in proportion, under which a trial is taken to have done nothing
_FLAT = 0.75  # share of the speed that is left after a leap down, from which there is no slower one
_TRIAL = 0.2  # seconds for which a lower level is tried
_VERDICT = 0.35  # seconds after the delay by which a command has been answered
_DEAD_FOR = 15.0  # seconds after which the highest level that did nothing gets another chance
_WIDEST_BAND = 0.4  # a stronger command that does nothing has met an end stop


class Demand(NamedTuple):
    error: float
    """The travel that will still be wanted once past commands have shown."""
    speed: float
    """The target's own."""
    dead_zone: float
    response: float


class _Trial(NamedTuple):
    level: int
    trusted: int  # the least that is known to work, until the verdict
    began: float


class Motor:
    def __init__(self, known: Response) -> None:
        self.probe, self._known = Probe(), known
        self._time = self._elapsed = self._delay = 0.0
        self._way, self._last_way = 0, 0  # 0 at rest
        self._switched = -math.inf
        self._dead, self._dead_at = -1, -math.inf  # the highest level that does nothing
        self._trial: _Trial | None = None
        self._silent_since, self._ignored, self._kick = math.inf, 0.0, -math.inf
        self._applied = 0.0

    @property
    def least(self) -> int:
        """The lowest level that is known to move the picture."""
        known = self._known
        lowest = self._trial.trusted if self._trial else known.tried.argmax()
        alive = np.arange(len(LEVELS)) >= max(self._dead + 1, lowest)
        useful = np.flatnonzero(alive & (known.speeds > _USEFUL * known.least_rate))
        return int(useful[0]) if len(useful) else len(LEVELS) - 1

    def observe(self, applied: float, delay: float, time: float) -> None:
        """Call on every frame, with the command that the camera has had since the last."""
        self._elapsed, self._time, self._delay, self._applied = time - self._time, time, delay, applied
        if time - self._dead_at > _DEAD_FOR and self._dead >= 0:
            self._dead, self._dead_at = self._dead - 1, time
        if self._trial and time - self._trial.began > _TRIAL + delay + _VERDICT:
            (level, trusted, _), gains = self._trial, self._known.speeds / LEVELS
            if not self._known.tried[level] or gains[level] < _FEEBLE * gains[trusted]:
                self._dead, self._dead_at = level, time
            self._trial = None
        self._watch_silence(applied)

    def rest(self) -> float:
        self._way, self._trial = 0, None
        return 0.0

    def command(self, demand: Demand) -> float:
        known, ahead = self._known, demand.error + demand.speed * _LEAD
        if not known.sign:
            return self.probe.command(ahead * (abs(ahead) > demand.dead_zone), self._applied, self._time)
        least = self.least
        slowest, wanted = float(known.speeds[least]), demand.speed + demand.error / demand.response
        if self._way and self._has_arrived(demand, wanted, slowest):
            self._last_way, self._way, self._switched = self._way, 0, self._time
        if not self._way and self._should_start(demand, ahead, slowest):
            self._way, self._switched = int(math.copysign(1, ahead)), self._time
        if not self._way:
            return 0.0
        level = self._level(self._way * wanted, least)
        if self._time - self._kick < SHORTEST_PULSE:
            level = max(level, float(LEVELS[min(_place(self._ignored) + 2, len(LEVELS) - 1)]))
        return known.sign * self._way * level

    def _has_arrived(self, demand: Demand, wanted: float, slowest: float) -> bool:
        """A motor that is too fast for a walker runs a little ahead of them, so that its pulses are few."""
        beyond = _GOING_ON * demand.dead_zone * (self._way * demand.speed > slowest / 3)
        done = self._way * wanted < slowest and self._way * demand.error + beyond < slowest * self._elapsed / 2
        return done and self._time - self._switched >= SHORTEST_PULSE

    def _should_start(self, demand: Demand, ahead: float, slowest: float) -> bool:
        pulse = slowest * self._elapsed * math.ceil(SHORTEST_PULSE / max(self._elapsed, 1e-3))
        going_on = self._time - self._switched < self._delay + _UNDER_WAY and self._last_way * ahead > 0
        gap, band = (self._last_way * demand.error, _GOING_ON) if going_on else (abs(ahead), 1)
        wanted = gap > max(_WORTH_A_PULSE * pulse, band * demand.dead_zone)
        return wanted and self._time - self._switched >= SHORTEST_PULSE

    def _level(self, speed: float, least: int) -> float:
        speeds = self._known.speeds
        if speed >= speeds[least]:
            top = min(int(np.flatnonzero(self._known.tried)[-1]) + _LEAP, len(LEVELS) - 1)
            span = slice(least, max(top, least) + 1)
            return math.exp(np.interp(math.log(speed), np.log(speeds[span]), np.log(LEVELS[span])))
        self._trial = self._trial or self._new_trial(speed, least)
        trying = self._trial and self._time - self._trial.began < _TRIAL
        return float(LEVELS[self._trial.level if self._trial and trying else least])

    def _new_trial(self, speed: float, least: int) -> _Trial | None:
        """A lower level can be no faster than the least that is known, so a pulse may safely use it instead."""
        known, slowest = self._known, self._known.speeds[least]
        if least + _LEAP < len(LEVELS) and slowest > _FLAT * known.speeds[least + _LEAP]:
            return None
        hoped = max(speed / 2, 2 * known.least_rate)
        level = max(_place(LEVELS[least] * hoped / slowest), least - _STEP_DOWN, self._dead + 1)
        level = max(level, (self._dead + least + 1) // 2) if self._dead >= 0 else level
        return _Trial(level, least, self._time) if level < least and not known.tried[level] else None

    def _watch_silence(self, applied: float) -> None:
        """A weak command that goes unanswered gets a stronger pulse. If that is answered, it was in a dead band."""
        time, wait = self._time, self._delay + _VERDICT
        answered = self._known.moving and not self._known.blocked
        if answered or applied * self._ignored < 0:
            if answered and time - self._kick < wait:
                self._dead, self._dead_at = max(self._dead, _place(self._ignored)), time
            self._silent_since, self._ignored, self._kick = math.inf, 0.0, -math.inf
        elif time - self._silent_since > wait:
            if self._way and abs(self._ignored) < _WIDEST_BAND:
                self._kick, self._silent_since = time, math.inf
        elif applied and self._way and not self._trial and time - self._kick > wait:
            self._silent_since = min(self._silent_since, time)
            self._ignored = max(self._ignored, applied, key=abs)


def _place(command: float) -> int:
    """The nearest level."""
    return int(np.abs(np.log(LEVELS / max(abs(command), LEVELS[0]))).argmin())
