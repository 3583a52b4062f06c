"""What is measured of a frame. Every frame passes through, but only a few a second are looked at."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from lockon.appearance.network import Network
from lockon.appearance.view import View
from lockon.arrays import Array
from lockon.clock import DUE
from lockon.features.camera_motion import to_indices
from lockon.features.flow import Flow, unexplained_flow
from lockon.features.movers import Movement, Movers, MoverSettings, Reference
from lockon.frame import Frame

_FLOW_SPAN = 0.09  # seconds: long enough for a slow subject to move, and short enough for a fast one to be matched


@dataclass(frozen=True)
class Observation:
    frame: Frame
    movement: Movement
    flow: Flow
    network: Network | None
    view: View | None
    """The whole frame's, if there is a network."""


class Observer:
    """`background` is a picture of the empty scene."""

    def __init__(self, settings: MoverSettings, background: Frame | None) -> None:
        self._movers = Movers(settings, background)
        self._recent: deque[Reference] = deque()

    def advance(self, frame: Frame, motion: Array, elapsed: float) -> bool:
        """Take the next frame, which costs next to nothing. False if it repeats the last, as converted video does."""
        self._movers.advance(frame, motion, elapsed)
        grey = cv2.cvtColor(frame.overview, cv2.COLOR_RGB2GRAY)
        step = to_indices(motion, frame, grey)
        for past in self._recent:
            past.to_present, past.age = step @ past.to_present, past.age + elapsed
        if new := not self._recent or not np.array_equal(grey, self._recent[-1].picture):
            self._recent.append(Reference(grey, np.eye(3)))
        while len(self._recent) > 1 and self._recent[1].age - self._recent[-1].age >= DUE * _FLOW_SPAN:
            self._recent.popleft()
        return new

    def look(self, frame: Frame, network: Network | None) -> Observation:
        """Measure the frame last given to `advance`."""
        earlier, later = self._recent[0], self._recent[-1]
        flow = unexplained_flow(earlier.picture, later.picture, earlier.to_present)
        view = None if network is None else View.whole(network, frame)
        return Observation(frame, self._movers.look(frame), flow, network, view)
