"""Finding out whether an axis works: test pulses before it is measured, and noticing when it does not answer."""

import math

from lockon.ptz.calibration import MAX_DELAY

_PULSE = 0.4  # seconds
_GROWTH = 4.0  # from one pulse to the next
_PULSES = 3
_PATIENCE = 2.5  # seconds without an answer; well over the longest delay
_CLEAR_DEMAND = 0.2  # seconds at full command; less may be too slow to see
_CLEAR_ANSWER = 0.1  # seconds of unbroken movement; less may be noise


class Probe:
    """Pulses that start too weak to lose a target at full zoom, each followed by a wait for its effect."""

    def __init__(self, first: float) -> None:
        self._first = first
        self.restart()

    def restart(self) -> None:
        self._began, self._count, self._direction, self._strength = -math.inf, 0, 0.0, 0.0

    def command(self, wanted: float, applied: float, time: float) -> float:
        """`wanted` gives the direction, or is 0 if there is no need to move."""
        if applied and self._strength and math.isclose(applied, self._direction * self._strength):
            self._count = max(self._count, round(math.log(self._strength / self._first, _GROWTH)) + 1)
        if wanted and time - self._began > _PULSE + MAX_DELAY:
            if wanted * self._direction < 0 and self._count == _PULSES:
                self._count = 0  # the other way may have been an end stop
            if self._count < _PULSES:
                self._began, self._direction = time, math.copysign(1, wanted)
                self._strength = self._first * _GROWTH**self._count
        return self._direction * min(self._strength, 1.0) if time - self._began < _PULSE - 1e-6 else 0.0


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
