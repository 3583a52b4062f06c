"""What each part of the fusion tracker is worth: its scores, without a session, with one part off at a time."""

import numpy as np

import lockon
from benchmarks.accuracy.scores import Scores, mean, show_per_clip
from benchmarks.clips import Clip, boxes_of
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.features.camera_motion import CameraMotion
from lockon.trackers.fusion import FusionSettings

FRAMES = 60
VARIANTS = {
    "Everything": {},
    "Size filters in place of the box head": {"network": False},
    "Neither": {"network": False, "scale_gain": 0, "aspect_gain": 0},
    "No colour": {"colour_channel": 0, "colour_score": 0},
    "No momentum of size": {"momentum": 0},
    "No weight on the prediction": {"prior": 0},
}


def fusion_parts(run: Run) -> Tables:
    sets: dict[str, Scores] = {name: on_all_cores(_aucs, run.clips(name)) for name in ("sequences", "follow")}
    for name, scores in sets.items():
        show_per_clip(run, name, scores)
    rows = [(variant, *(mean(run, scores, variant) for scores in sets.values())) for variant in VARIANTS]
    return {"fusion-parts": [("AUC", *(f"`{name}`" for name in sets)), *rows]}


def _aucs(clip: Clip) -> dict[str, float]:
    trackers = [lockon.create_tracker("fusion", settings=FusionSettings(**changes)) for changes in VARIANTS.values()]
    camera, first, boxes = CameraMotion(), clip.truth()[0], []
    for frame in clip.frames(FRAMES):
        motion = camera.update(frame)
        results = [each.update(frame, motion=motion) if boxes else each.init(frame, first) for each in trackers]
        boxes.append(boxes_of(results))
    return dict(zip(VARIANTS, map(clip.auc, np.swapaxes(boxes, 0, 1)), strict=True))
