"""How the covariance tracker's start affects it: section 6.4 of the MIL localisation paper, with numbers.

The paper compares one given box, the manifold mean of five, and the automatic lock. The lock comes later than the
given boxes, so it has had less time to drift. Two more runs remove that advantage: they are given the true box on the
frame of the lock, or on the five frames up to it.
"""

import numpy as np

import lockon
from benchmarks.clips import NO_BOX, Clip, boxes_of
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.trackers.covariance import CovarianceTracker

VIEWS = 5
AUTOMATIC = "Automatic lock"
FROM_THE_START = ("One box, first frame", "Mean of the first five", AUTOMATIC)
FROM_THE_LOCK = {"One box, at the lock frame": 1, "Mean of five, at the lock frame": VIEWS}


def initialisation(run: Run) -> Tables:
    whole, later = zip(*on_all_cores(_aucs, run.clips("follow")).values(), strict=True)
    later = [clip for clip in later if clip]
    rows = [("AUC, by start", "All frames", "After the lock", "Less the automatic lock's, ± its standard error")]
    for name in *FROM_THE_START, *FROM_THE_LOCK:
        gaps = np.array([clip[name] - clip[AUTOMATIC] for clip in later])
        gap = "" if name == AUTOMATIC else f"{gaps.mean():+.3f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}"
        overall = f"{np.mean([clip[name] for clip in whole]):.3f}" if name in FROM_THE_START else ""
        rows.append((name, overall, f"{np.mean([clip[name] for clip in later]):.3f}", gap))
    return {"initialisation": rows}


def _from_given_boxes(frames: list, truth: np.ndarray, last: int, count: int) -> np.ndarray:
    """The boxes of a tracker that is given the truth on the `count` frames up to `last`."""
    given = [index for index in range(max(last - count + 1, 0), last + 1) if np.isfinite(truth[index]).all()]
    boxes = np.full((len(frames), 4), np.nan)
    if given:
        tracker, start = CovarianceTracker(), given[-1]
        boxes[start] = tracker.init_from_views((frames[index], truth[index]) for index in given).box
        for index in range(start + 1, len(frames)):
            boxes[index] = tracker.update(frames[index]).box or NO_BOX
    return boxes


def _aucs(clip: Clip) -> tuple[dict[str, float], dict[str, float]]:
    """Each start's AUC on all frames after the fifth, where searching is a miss; and after the lock, if any."""
    frames, truth, session = list(clip.frames()), clip.truth(), lockon.Session(tracker="covariance")
    automatic = boxes_of(map(session.update, frames))
    starts = _from_given_boxes(frames, truth, 0, 1), _from_given_boxes(frames, truth, VIEWS - 1, VIEWS), automatic
    runs = dict(zip(FROM_THE_START, starts, strict=True))
    whole = {name: clip.auc(boxes[VIEWS:], VIEWS) for name, boxes in runs.items()}
    locked = np.flatnonzero(np.isfinite(automatic[:, 0]))
    if not len(locked) or not np.isfinite(truth[(after := locked[0] + 1) :]).any():
        return whole, {}
    runs |= {name: _from_given_boxes(frames, truth, locked[0], count) for name, count in FROM_THE_LOCK.items()}
    return whole, {name: clip.auc(boxes[after:], after) for name, boxes in runs.items()}
