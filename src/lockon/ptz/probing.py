"""Finding out whether an axis works: test pulses before it is measured, and noticing when it does not answer."""

import math

from lockon.ptz.response import LEVELS, MAX_DELAY

SHORTEST_PULSE = 0.06  # seconds; just over the least time between two requests to a camera
# The first is strong enough for most dead bands, and short enough not to lose a target at full zoom or a fixed speed.
_PULSES = ((LEVELS[-4], SHORTEST_PULSE), (LEVELS[-2], 0.13), (LEVELS[-1], 0.2))
_PATIENCE = 2.5  # seconds without an answer; well over the longest delay
_CLEAR_DEMAND = 0.2  # seconds at full command; less may be too slow to see
_CLEAR_ANSWER = 0.1  # seconds of unbroken movement; less may be noise


class Probe:
    """Ever larger pulses, each followed by a wait for its effect."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._ends, self._count, self._command, self._counted = -math.inf, 0, 0.0, True

    def command(self, wanted: float, applied: float, time: float) -> float:
        """`wanted` gives the direction, or is 0 if there is no need to move."""
        if not self._counted and applied * self._command > 0:
            self._count, self._counted = self._count + 1, True
        if wanted and time > self._ends + MAX_DELAY:
            if wanted * self._command < 0 and self._count == len(_PULSES):
                self._count = 0  # the other way may have been an end stop
            if self._count < len(_PULSES):
                level, seconds = _PULSES[self._count]
                self._ends, self._command, self._counted = time + seconds, math.copysign(level, wanted), False
        return self._command if time < self._ends - 1e-6 else 0.0


class Silence:
    """Whether an axis has been told clearly to move, and the picture has not."""

    def __init__(self) -> None:
        self._demand = self._waited = self._moved_for = 0.0

    @property
    def lasting(self) -> bool:
        return self._demand > _CLEAR_DEMAND and self._waited > _PATIENCE

    def update(self, command: float, moving: bool, measured: bool, elapsed: float) -> None:
        self._moved_for = self._moved_for + elapsed if moving else 0.0
        if self._moved_for >= _CLEAR_ANSWER or (measured and not command):
            self._demand = self._waited = 0.0
        else:
            self._demand += abs(command) * elapsed
            self._waited += elapsed if self._demand > _CLEAR_DEMAND / 2 else 0.0
