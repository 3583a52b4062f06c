"""What commands do to the picture: direction, speeds and delay, measured as the camera is used.

Axes are pan, tilt and zoom. The view travels right and up in heights of the picture, and in by the natural logarithm
of its magnification. The axes share one delay and lag: the pair that fits them best.
"""

import math

import numpy as np

from lockon.arrays import Array
from lockon.ptz.response import DELAYS, LAGS, MEMORY, Response

_LEAST_RATE = np.array([0.015, 0.015, 0.03])  # per second; slower is within the noise of measured motion
_REFIT = 0.09  # seconds between fits
_NEAR_HOME = 0.3  # logarithm of the magnification within which speeds are those of the home view
_LEAST_MISFIT = 0.001  # keeps the vote of an axis that fits perfectly finite


def view_travel(motion: Array, size: tuple[int, int]) -> Array:
    """How far the view went on each axis, given the picture's 3×3 motion."""
    width, height = size
    x, y, _ = motion @ (width / 2, height / 2, 1.0)
    return np.array([(width / 2 - x) / height, (y - height / 2) / height, math.log(math.hypot(*motion[:2, 0]))])


class Calibration:
    def __init__(self) -> None:
        self.axes = tuple(Response(least) for least in _LEAST_RATE.tolist())
        self.delay = 0.0
        """Seconds from a command to its effect in the picture, the motors' lag included."""
        self._since_fit = 0.0
        self.carried = False
        """Set it while the camera moves by itself, as to a preset, which teaches nothing."""
        self._magnification, self._home_scales = math.inf, [1.0, 1.0]

    @property
    def gain(self) -> Array:
        """Travel per second at full command, at the present zoom. Negative if mirrored, and 0 until measured."""
        return np.array([axis.sign * axis.speeds[-1] for axis in self.axes])

    @property
    def moving(self) -> bool:
        return any(axis.moving for axis in self.axes)

    def update(self, command: Array, travel: Array, elapsed: float) -> None:
        """`command` was given, and the view was seen to `travel`, over the last `elapsed` seconds."""
        if abs(self._magnification) < _NEAR_HOME and not self.carried:
            self._home_scales = [axis.scale * math.exp(-self._magnification) for axis in self.axes[:2]]
        self._magnification += travel[2]
        for axis in self.axes[:2]:
            axis.rescale(math.exp(travel[2]))  # the longer the lens, the more a turn moves the picture
        zoom = self.axes[2]
        for axis, given, gone in zip(self.axes, command.tolist(), travel.tolist(), strict=True):
            disturbed = axis is not zoom and zoom.moving and axis.sign  # few lenses zoom exactly about the middle
            axis.update(given, gone / elapsed, elapsed, learn=not (self.carried or disturbed))
        self._since_fit += elapsed
        if self._since_fit > _REFIT and any(axis.stale for axis in self.axes):
            self._since_fit = 0.0
            self._fit()

    def note_home(self) -> None:
        """The zoom is the same at each return, whatever was measured on the way."""
        if math.isfinite(self._magnification):
            for axis, scale in zip(self.axes[:2], self._home_scales, strict=True):
                axis.rescale(scale / axis.scale)
        self._magnification = 0.0

    def _fit(self) -> None:
        for axis in self.axes:
            if axis.stale:
                axis.fit()
        # Each axis votes by the logarithm of its misfit, so that one that is disturbed cannot outvote a clean one.
        votes = [np.log(1 + _LEAST_MISFIT - axis.explained) * min(axis.moved_for, MEMORY) for axis in self.axes]
        lag, delay = best = divmod(int(np.sum(votes, axis=0).argmin()), len(DELAYS))
        self.delay = float(DELAYS[delay] + LAGS[lag])
        for axis in self.axes:
            axis.believe(best)
