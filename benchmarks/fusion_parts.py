"""What each part of the fusion tracker is worth: its scores, without a session, with one part off at a time.

python benchmarks/fusion_parts.py DATA/sequences DATA/follow --frames 200
"""

from pathlib import Path

import numpy as np
from harness import boxes_of, parser_for
from script_clips import Clip, list_clips, load_scorer

import lockon
from lockon.features.camera_motion import CameraMotion
from lockon.trackers.fusion import FusionSettings

VARIANTS = {
    "everything": {},
    "size filters in place of the box head": {"network": False},
    "neither": {"network": False, "scale_gain": 0, "aspect_gain": 0},
    "no colour": {"colour_channel": 0, "colour_score": 0},
    "no momentum of size": {"momentum": 0},
    "no weight on the prediction": {"prior": 0},
}


def run_clip(clip: Clip, limit: int | None) -> list[float]:
    """The AUC of each variant."""
    truth = clip.truth()[:limit]
    trackers = [lockon.create_tracker("fusion", settings=FusionSettings(**changes)) for changes in VARIANTS.values()]
    camera, boxes = CameraMotion(), []
    for frame in clip.frames(limit):
        motion = camera.update(frame)
        results = [each.update(frame, motion=motion) if boxes else each.init(frame, truth[0]) for each in trackers]
        boxes.append(boxes_of(results))
    scorer = load_scorer(clip.folder.parent)
    return [scorer.track_scores(track, truth)["auc"] for track in np.swapaxes(boxes, 0, 1)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", type=Path, nargs="+", metavar="DATA/SET")
    parser.add_argument("--frames", type=int, metavar="N", help="only the first N frames of each clip")
    options = parser.parse_args()
    lockon.set_threads(1)
    means = [
        np.mean([run_clip(clip, options.frames) for clip in list_clips(folder) if clip.has_truth], axis=0)
        for folder in options.sets
    ]
    for name, row in zip(VARIANTS, np.transpose(means), strict=True):
        print(f"{name:40}", *(f"{auc:.3f}" for auc in row))


if __name__ == "__main__":
    main()
