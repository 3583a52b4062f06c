"""Small moves there and back, for an installer to watch, and measured if there is a picture."""

import time
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame
from lockon.ptz.calibration import Calibration, view_travel
from lockon.ptz.camera import STILL, CameraError, Velocity
from lockon.ptz.drive import Drive
from lockon.ptz.response import MAX_DELAY

_NUDGES = ((0.3, 0.3), (0.8, 0.4))  # a command and its seconds; the second only if the first is not seen
_PAUSE = 0.3  # seconds
_TICK = 0.03  # seconds


class Nudger:
    def __init__(self, drive: Drive, frames: Iterator[Frame] | None) -> None:
        self._drive, self._frames = drive, frames
        self.calibration, self._motion = Calibration(), CameraMotion()
        self._time: float | None = None
        for frame in islice(frames or (), 3):  # so that compiling does not fall within a nudge
            self._measure(frame, STILL)

    def nudge(self, axis: str) -> float | None:
        """The picture's travel per second at full command: negative if mirrored, 0 if it stood, `None` if unseen."""
        known = self.calibration.axes[Velocity._fields.index(axis)]
        for command, seconds in _NUDGES:
            for way in (1, -1):
                self._hold(Velocity(**{axis: way * command}), seconds)
                self._hold(STILL, _PAUSE)
                if self._frames:
                    self._hold(STILL, self.calibration.delay or MAX_DELAY)
            if known.sign or not self._frames:
                break
        return known.sign * float(known.speeds[-1]) if self._frames else None

    def _hold(self, velocity: Velocity, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._drive.steer(velocity)
            if self._frames and (frame := next(self._frames, None)):
                self._measure(frame, velocity)
            else:
                self._frames = None
                time.sleep(_TICK)
            if self._drive.fault:
                raise CameraError(self._drive.fault, "Check the cable, and that nothing else is steering it")

    def _measure(self, frame: Frame, command: Velocity) -> None:
        travel, now = view_travel(self._motion.update(frame), (frame.width, frame.height)), frame.time or 0.0
        if self._time is not None:
            self.calibration.update(np.array(command), travel, now - self._time)
        self._time = now
