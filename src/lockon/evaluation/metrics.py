"""Scores of one pass over a sequence. Boxes are (frames, 4), NaN where there is none."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from lockon.arrays import Array
from lockon.box import iou

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES = np.arange(51)  # pixels
_PRECISE = 20  # pixels
_ON_TARGET = 0.3  # mean overlap
_ENDING = 10  # frames in which the target is not known to be absent
_GRACE = 3  # frames around a visible stretch, where labels disagree on whether a sliver counts


@dataclass(frozen=True, eq=False)
class Scores:
    success_curve: Array
    """For each of `OVERLAPS`, the share of visible frames whose overlap is strictly greater."""
    precision_curve: Array
    """For each of `DISTANCES`, the share of visible frames whose centre is no further off."""
    f: float
    """The harmonic mean of the mean overlap over reported frames and that over visible frames."""
    on_target_at_end: float
    claimed_while_absent: float
    """NaN if the target is never absent."""

    @property
    def auc(self) -> float:
        return float(self.success_curve.mean())

    @property
    def precision(self) -> float:
        return float(self.precision_curve[_PRECISE])


def score(boxes: Array, truth: Array, labelled: Array | bool = True) -> Scores:
    """The curves come from benchmarks that know no loss, so for them a frame without a box repeats the last one."""
    reported, visible = ~np.isnan(boxes[:, 0]), ~np.isnan(truth[:, 0])
    held = boxes[np.maximum.accumulate(np.where(reported, np.arange(len(boxes)), 0))][visible]
    distance = np.linalg.norm(_centres(held) - _centres(truth[visible]), axis=1)
    overlap, absent = overlaps(boxes, truth), clearly_absent(truth) & labelled
    last = np.flatnonzero(visible)[-1]
    ending = np.flatnonzero((visible | ~np.asarray(labelled))[: last + 1])[-_ENDING:]
    return Scores(
        success_curve=(overlaps(held, truth[visible])[:, None] > OVERLAPS).mean(axis=0),
        precision_curve=(distance[:, None] <= DISTANCES).mean(axis=0),
        f=float(2 * overlap.sum() / ((reported & labelled).sum() + visible.sum())),
        on_target_at_end=float(overlap[ending[visible[ending]]].mean() >= _ON_TARGET),
        claimed_while_absent=float(reported[absent].mean()) if absent.any() else np.nan,
    )


def mean_scores(scores: Collection[Scores]) -> Scores:
    """Each figure averaged over the sequences that have it. Sequences weigh equally, whatever their length."""
    means: dict[str, Any] = {}
    for figure in fields(Scores):
        values = [getattr(each, figure.name) for each in scores]
        means[figure.name] = np.mean([value for value in values if not np.isnan(value).any()] or values, axis=0)
    return Scores(**means)


def overlaps(boxes: Array, truth: Array) -> Array:
    """Intersection over union, 0 where either box is missing."""
    return np.asarray(np.nan_to_num(iou(boxes, truth)).clip(0, 1))


def clearly_absent(truth: Array) -> Array:
    """For each frame, whether no true box is near it."""
    return np.asarray(np.convolve(~np.isnan(truth[:, 0]), np.ones(2 * _GRACE + 1))[_GRACE:-_GRACE] == 0)


def _centres(boxes: Array) -> Array:
    return np.asarray(boxes[:, :2] + boxes[:, 2:] / 2)
