"""Tracking both ways: with no box, and with a scripted user who corrects the track."""

from functools import partial

import numpy as np

import lockon
from benchmarks.accuracy.scores import GROUP_HEADINGS, mean, show_per_clip
from benchmarks.clips import GROUPS, Clip, boxes_of
from benchmarks.run import Run, made_once
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.box import MIN_SIDE

STAGES = ("`wild`, from the first box, both ways", "After one more mark", "After two", "After three")


def both_ways(run: Run) -> Tables:
    rows = [("AUC", *GROUP_HEADINGS)]
    for name, kind, work in ("followed", "lock", partial(_unaided, run)), ("wild", "track", _corrected):
        scores = on_all_cores(work, run.clips(name, kind))
        show_per_clip(run, name, scores)
        rows += [(title, *(mean(run, scores, title, group) for group in GROUPS)) for title in run.scorer.means(scores)]
    return {"both-ways": rows}


def unaided_boxes(run: Run, clip: Clip) -> np.ndarray:
    """Both ways, with no box."""
    path = run.scratch / f"both-ways/{clip.place}.npy"
    return np.load(made_once(path, lambda new: np.save(new, boxes_of(lockon.track(clip.video, both_ways=True)))))


def _unaided(run: Run, clip: Clip) -> dict[str, float]:
    return {
        "`followed`, no box, causal": clip.auc(boxes_of(lockon.track(clip.video))),
        "The same, both ways": clip.auc(unaided_boxes(run, clip)),
    }


def _corrected(clip: Clip) -> dict[str, float]:
    """The user gives the first true box, and then marks the true box at the least confident frame that has one."""
    truth, scores = clip.truth(), {}
    markable, frame, marks = (truth[:, 2:] >= MIN_SIDE).all(axis=1), 0, []
    for stage in STAGES:
        marks.append((frame, 1, truth[frame]))
        markable[frame] = False
        results = list(lockon.track(clip.video, marks=marks, both_ways=True))
        scores[stage] = clip.auc(boxes_of(results))
        frame = int(np.where(markable, [result.confidence for result in results], np.inf).argmin())
    return scores | {"The same four marks, causal": clip.auc(boxes_of(lockon.track(clip.video, marks=marks)))}
