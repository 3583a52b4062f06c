"""Our trackers and OpenCV's behind one call, so that a benchmark runs and times them alike."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import lockon
from benchmarks.clips import Clip
from benchmarks.meters import timed
from benchmarks.run import Run
from lockon.frame import Frame
from lockon.media.marks import read_marks
from lockon.trackers.fusion import FusionSettings
from lockon.tracks.settings import TrackingSettings
from lockon.weights import ConfidenceWeights

type Marks = dict[int, np.ndarray]
"""Boxes by id."""

# Those with a network, and the setting and published name of each of their files.
NEURAL = {
    "NanoTrack": {"backbone": "nanotrack_backbone_sim.onnx", "neckhead": "nanotrack_head_sim.onnx"},
    "VitTrack": {"net": "object_tracking_vittrack_2023sep.onnx"},
}
PEERS = (*NEURAL, "CSRT", "KCF", "MIL")


class Ours:
    """A session. `no-backbone` and `held-out` are `fusion`, changed; the second takes its `weights`."""

    def __init__(self, name: str, weights: ConfidenceWeights | None = None) -> None:
        tracker = name
        if name in ("no-backbone", "held-out"):
            settings = FusionSettings(weights=weights, network=name != "no-backbone")
            tracker = lockon.create_tracker("fusion", settings=settings)
        self._session = lockon.Session(tracker=tracker, tracking=TrackingSettings(weights=weights))

    def update(self, frame: Frame, marks: Marks) -> tuple[list[lockon.Result], float]:
        """Each target's result, and the seconds of CPU time."""
        _, seconds = timed(self._session.update, frame, marks=marks)
        return list(self._session.results), seconds


class Theirs:
    """A tracker for each target. None is charged for the conversion to BGR. A reported failure counts as lost."""

    def __init__(self, name: str, models: Path | None = None) -> None:
        kind, self._settings, self._trackers = f"Tracker{name.removesuffix('Track')}", [], {}
        if not hasattr(cv2, kind):
            raise RuntimeError(f"{name} needs OpenCV's contrib package, which `make bench-env` puts in .venv-bench")
        self._kind = getattr(cv2, kind)
        if name in NEURAL:
            self._settings = [getattr(cv2, f"{kind}_Params")()]
            for setting, file in NEURAL[name].items():
                if not (models and (models / file).exists()):
                    raise FileNotFoundError(f"{name} needs {file} in the folder that --models names")
                setattr(self._settings[0], setting, str(models / file))
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)

    def update(self, frame: Frame, marks: Marks) -> tuple[list[lockon.Result], float]:
        bgr, results, total = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR), [], 0.0
        self._trackers |= {id: self._kind.create(*self._settings) for id in marks}
        for id, tracker in self._trackers.items():
            if id in marks:
                start = [round(value) for value in lockon.Box(*marks[id]).clipped(frame.width, frame.height)]
                (found, box), seconds = (True, marks[id]), timed(tracker.init, bgr, start)[1]
            else:
                (found, box), seconds = timed(tracker.update, bgr)
            result = lockon.Result(frame.index, frame.time, lockon.State.LOST, id=id)
            if found:
                result = replace(result, state=lockon.State.TRACKING, box=lockon.Box(*box), confidence=1.0)
            results.append(result)
            total += seconds
        return results, total


def follower(run: Run, name: str, clip: Clip | None = None) -> Ours | Theirs:
    if name in PEERS:
        return Theirs(name, run.models)
    if name != "held-out":
        return Ours(name)
    if not run.weights:
        raise ValueError("held-out needs --weights")
    own = json.loads(run.weights.read_bytes()).get(clip.place)  # a clip that was never fitted on has none
    return Ours(name, ConfidenceWeights.from_json(own) if own else None)


def marks_of(clip: Clip) -> dict[int, Marks]:
    """By frame: the first true box, or a crowd's marks."""
    return {0: {1: clip.truth()[0]}} if clip.has_truth else read_marks(clip.folder / "marks.csv")


def update_seconds(tracker: Ours | Theirs, frames: Iterable[Frame], *boxes: np.ndarray) -> list[float]:
    """The CPU time of each frame's update, from boxes in the first."""
    return [tracker.update(frame, {} if count else dict(enumerate(boxes, 1)))[1] for count, frame in enumerate(frames)]
