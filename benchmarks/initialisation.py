"""How the covariance tracker's start affects it: section 6.4 of the MIL localisation paper, with numbers.

    python benchmarks/initialisation.py DATA/follow

The paper compares one given box, the manifold mean of five, and the automatic lock. The lock comes later than the
given boxes, so it has had less time to drift. Two more runs remove that advantage: they are given the true box on the
frame of the lock, or on the five frames up to it.
"""

from pathlib import Path

import numpy as np
from harness import NO_BOX, boxes_of, names, parser_for
from script_clips import Clip, list_clips, load_scorer

import lockon
from lockon.trackers.covariance import CovarianceTracker

VIEWS = 5
AUTOMATIC = "automatic lock"
FROM_THE_START = ("one box, first frame", "mean of the first five", AUTOMATIC)


def from_given_boxes(frames: list, truth: np.ndarray, last: int, count: int) -> np.ndarray:
    """The boxes of a tracker that is given the truth on the `count` frames up to `last`."""
    given = [index for index in range(max(last - count + 1, 0), last + 1) if np.isfinite(truth[index]).all()]
    boxes = np.full((len(frames), 4), np.nan)
    if given:
        tracker, start = CovarianceTracker(), given[-1]
        boxes[start] = tracker.init_from_views((frames[index], truth[index]) for index in given).box
        for index in range(start + 1, len(frames)):
            boxes[index] = tracker.update(frames[index]).box or NO_BOX
    return boxes


def run_clip(clip: Clip) -> tuple[dict[str, np.ndarray], int | None]:
    """Each start's boxes, and the frame of the lock."""
    frames, truth, session = list(clip.frames()), clip.truth(), lockon.Session(tracker="covariance")
    automatic = boxes_of(map(session.update, frames))
    starts = from_given_boxes(frames, truth, 0, 1), from_given_boxes(frames, truth, VIEWS - 1, VIEWS), automatic
    runs = dict(zip(FROM_THE_START, starts, strict=True))
    locked = np.flatnonzero(np.isfinite(automatic[:, 0]))
    if not len(locked):
        return runs, None
    runs["one box, at the lock"] = from_given_boxes(frames, truth, locked[0], 1)
    runs["mean of five, at the lock"] = from_given_boxes(frames, truth, locked[0], VIEWS)
    return runs, int(locked[0])


def report(title: str, scored: list[dict[str, dict]]) -> None:
    """Means over clips, and each start's difference in AUC from the automatic lock with its standard error."""
    print(f"{title}: {len(scored)} clips")
    for name in scored[0] if len(scored) > 1 else ():
        auc, at_end = (np.mean([clip[name][key] for clip in scored]) for key in ("auc", "on_target_at_end"))
        gaps = np.array([clip[name]["auc"] - clip[AUTOMATIC]["auc"] for clip in scored])
        gap = "" if name == AUTOMATIC else f"  {gaps.mean():+.3f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}"
        print(f"  {name:26} AUC {auc:.3f}  on target at the end {at_end:.3f}{gap}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--clips", type=names, metavar="A,B", help="only these clips")
    options = parser.parse_args()
    lockon.set_threads(1)
    scorer = load_scorer(options.set)
    whole, after_any_lock, after_right_lock = [], [], []
    for clip in list_clips(options.set, options.clips):
        if not clip.has_truth or not np.isfinite(truth := clip.truth()).any():
            continue
        runs, lock = run_clip(clip)
        whole.append({name: scorer.track_scores(runs[name][VIEWS:], truth[VIEWS:]) for name in FROM_THE_START})
        if lock is None or not np.isfinite(truth[lock + 1 :]).any():
            continue
        scores = {name: scorer.track_scores(boxes[lock + 1 :], truth[lock + 1 :]) for name, boxes in runs.items()}
        after_any_lock.append(scores)
        if not scorer.lock_scores(runs[AUTOMATIC], None, clip.folder)["wrong"]:
            after_right_lock.append(scores)
    report("All frames after the fifth, where searching counts as a miss", whole)
    report("Frames after the lock", after_any_lock)
    report("Frames after a lock on the right target", after_right_lock)


if __name__ == "__main__":
    main()
