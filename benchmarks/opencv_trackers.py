"""OpenCV's trackers and ours behind one call, so that a benchmark runs and times them alike."""

import time
from pathlib import Path

import cv2
import numpy as np
from harness import timed

import lockon
from lockon.frame import Frame

# Those with a network, and the setting and published name of each of their files.
NEURAL = {
    "NanoTrack": {"backbone": "nanotrack_backbone_sim.onnx", "neckhead": "nanotrack_head_sim.onnx"},
    "VitTrack": {"net": "object_tracking_vittrack_2023sep.onnx"},
}
PEERS = ("CSRT", "KCF", "MIL", *NEURAL)
NEEDS_CONTRIB = "OpenCV's trackers need opencv-contrib-python-headless, in an environment of its own: make bench-env"


def has_peers() -> bool:
    return hasattr(cv2, "TrackerCSRT")


class Ours:
    def __init__(self, name: str, box: np.ndarray) -> None:
        self._session = lockon.Session(tracker=name)
        self._session.select(box)

    def timed_update(self, frame: Frame) -> tuple[lockon.Result, float]:
        return timed(self._session.update, frame)


class Peer:
    """It is not charged for the conversion to BGR. A frame in which it reports failure counts as lost."""

    def __init__(self, name: str, box: np.ndarray, models: Path | None = None) -> None:
        kind, settings = f"Tracker{name.removesuffix('Track')}", []
        if not hasattr(cv2, kind):
            raise SystemExit(NEEDS_CONTRIB)
        if name in NEURAL:
            settings = [getattr(cv2, f"{kind}_Params")()]
            for setting, file in NEURAL[name].items():
                if not (models and (models / file).exists()):
                    raise SystemExit(f"{name} needs {file} in the folder that --models names")
                setattr(settings[0], setting, str(models / file))
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._tracker = getattr(cv2, kind).create(*settings)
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
