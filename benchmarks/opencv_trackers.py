"""OpenCV's trackers and ours behind one call, so that a benchmark runs and times them alike."""

import time

import cv2
import numpy as np
from harness import timed

import lockon
from lockon.frame import Frame

PEERS = ("CSRT", "KCF", "MIL")
NEEDS_CONTRIB = "OpenCV's trackers need opencv-contrib-python-headless, in an environment of its own: make bench-env"


def has_peers() -> bool:
    return all(hasattr(cv2, f"Tracker{name}") for name in PEERS)


class Ours:
    def __init__(self, name: str, box: np.ndarray) -> None:
        self._session = lockon.Session(tracker=name)
        self._session.select(box)

    def timed_update(self, frame: Frame) -> tuple[lockon.Result, float]:
        return timed(self._session.update, frame)


class Peer:
    """It is not charged for the conversion to BGR. A frame in which it reports failure counts as lost."""

    def __init__(self, name: str, box: np.ndarray) -> None:
        self._tracker = getattr(cv2, f"Tracker{name}").create()
        self._first_box = box

    def timed_update(self, frame: Frame) -> tuple[lockon.Result, float]:
        bgr = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR)
        began = time.thread_time()
        if self._first_box is None:
            found, box = self._tracker.update(bgr)
        else:
            found, box, self._first_box = True, self._first_box, None
            self._tracker.init(bgr, [round(value) for value in lockon.Box(*box).clipped(frame.width, frame.height)])
        seconds = time.thread_time() - began
        if not found:
            return lockon.Result(frame.index, frame.time, lockon.State.LOST), seconds
        return lockon.Result(frame.index, frame.time, lockon.State.TRACKING, lockon.Box(*box), 1.0), seconds


def follower(name: str, box: np.ndarray) -> Ours | Peer:
    """The tracker called `name`, which starts from `box` in the first frame that it is given."""
    return (Peer if name in PEERS else Ours)(name, box)
