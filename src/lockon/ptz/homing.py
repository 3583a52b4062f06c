"""The way back to the home view, and where that view lies in the present picture."""

import math
from collections.abc import Callable
from concurrent.futures import Future

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame
from lockon.ptz.controller import Controller
from lockon.ptz.response import MAX_DELAY

type SendHome = Callable[[str | None], Future[None]]

_AT_REST = 0.25  # seconds of a still picture that end a journey
_LONGEST_JOURNEY = 15.0  # seconds
_BLUR = 6  # grey levels by which the typical pixel changes in a move too fast to measure


class Homing:
    """Arrival is seen in the picture, since many cameras misreport whether they move."""

    def __init__(self, controller: Controller, send_home: SendHome | None) -> None:
        self._controller, self._send_home = controller, send_home
        self.from_home: Array = np.eye(3)
        """The transform from the home view to the latest frame. It drifts while away, and is exact again on return."""
        self.fault: str | None = None
        self.travelling = False
        """Whether the camera is on its own way home, so that any command would interrupt it."""
        self._reckoning = False  # steered home by us, for want of a preset
        self._request: Future[None] | None = None
        self._since_start = self._since_movement = 0.0
        self._before: Array | None = None

    @property
    def under_way(self) -> bool:
        return self.travelling or self._reckoning

    def set_off(self, preset: str | None) -> None:
        if self._send_home:
            self.cancel()
            self._request, self.travelling, self.fault = self._send_home(preset), True, None
            self._since_start, self._since_movement, self._before = 0.0, math.inf, None

    def cancel(self) -> None:
        self._controller.cancel_centring()
        self.travelling = self._reckoning = False

    def update(self, frame: Frame, motion: Array, elapsed: float) -> None:
        moving = self._controller.calibration.moving
        if moving and self._send_home:  # noise would add up over hours at rest
            self.from_home = motion @ self.from_home
        self._reckoning &= self._controller.centring
        if not (self.travelling and self._request and self._request.done()):
            return
        if self._request.cancelled():
            self.cancel()
        elif refusal := self._request.exception():
            self.fault, self.travelling, self._reckoning = f"{refusal}; it is steered home instead", False, True
            self._controller.return_to(frame.bounds.carried(self.from_home))
        elif self._has_arrived(self._changes(frame) or moving, elapsed):
            self.from_home, self.travelling = np.eye(3), False
            self._controller.calibration.note_home()

    def in_picture(self, zone: Box, frame: Frame) -> Box:
        """Of a zone given in shares of the home view."""
        return Box(*np.multiply(zone, frame.bounds[2:] * 2).tolist()).carried(self.from_home)

    def _changes(self, frame: Frame) -> bool:
        before, self._before = self._before, frame.overview
        return before is not None and bool(np.median(cv2.absdiff(before, frame.overview)) > _BLUR)

    def _has_arrived(self, moving: bool, elapsed: float) -> bool:
        """What moves before the delay is over belongs to earlier commands. If nothing does, it was home already."""
        self._since_start += elapsed
        shown = moving and self._since_start > self._controller.calibration.delay + _AT_REST
        self._since_movement = 0.0 if shown else self._since_movement + elapsed
        begun = math.isfinite(self._since_movement) or self._since_start > MAX_DELAY + _AT_REST
        return (begun and self._since_movement > _AT_REST) or self._since_start > _LONGEST_JOURNEY
