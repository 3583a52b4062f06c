"""The last seconds as the pages saw them, so that a choice made in an earlier frame can catch up with the present."""

import threading

import cv2
import numpy as np

from lockon.errors import UsageError
from lockon.frame import Frame

SPACING = 0.09  # seconds between the pictures that a tracker needs
_KEPT = 15.0  # seconds; longer than any drag, and some 60 MB of JPEG


class Replay:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pictures: dict[int, tuple[float, bytes]] = {}
        self.latest = -np.inf
        """The time of the newest."""

    def keep(self, index: int, time: float, jpeg: bytes) -> None:
        with self._lock:
            self._pictures[index], self.latest = (time, jpeg), max(self.latest, time)
            while self._pictures[oldest := next(iter(self._pictures))][0] < self.latest - _KEPT:
                del self._pictures[oldest]

    def picture(self, index: int, size: tuple[int, int]) -> Frame:
        """Enlarged again to the source's `size`."""
        with self._lock:
            if index not in self._pictures:
                raise UsageError("that picture is too old by now: choose again")
            time, jpeg = self._pictures[index]
        pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
        assert pixels is not None
        return Frame(cv2.resize(pixels, size), index=index, time=time)

    def after(self, time: float) -> list[int]:
        """The numbers of later pictures, about `SPACING` apart."""
        with self._lock:
            later = sorted((index, when) for index, (when, _) in self._pictures.items() if when > time)
        chosen = []
        for index, when in later:
            if when - time >= SPACING:
                chosen.append(index)
                time = when
        return chosen
