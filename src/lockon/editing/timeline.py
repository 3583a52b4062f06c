"""A track at a glance: how sure it is along the video, and where it is worth a second look."""

from typing import TypedDict

import numpy as np

from lockon.arrays import Array
from lockon.editing.legs import CONFIDENCE
from lockon.editing.plan import Plan
from lockon.result import DOUBT_JOINED, DOUBTFUL

_MOST_BINS = 1000
SURE, ABSENT, UNTRACKED, UNSURE, LOST = range(5)  # a bin shows the last of these that it holds


class Lane(TypedDict):
    """One target's. Each bin covers as many frames as any other, give or take one."""

    id: int
    states: list[int]
    confidences: list[float]
    """The lowest in each bin."""
    marks: list[tuple[int, bool]]
    """Each one's frame, and whether it has a box."""
    doubts: list[int]
    """The first frame of each doubtful stretch."""


def lanes(plan: Plan, times: Array) -> list[Lane]:
    return [_lane(plan, id, rows, times) for id, rows in zip(plan.ids, plan.table(plan.frames), strict=True)]


def _lane(plan: Plan, id: int, rows: Array, times: Array) -> Lane:
    confidence = rows[:, CONFIDENCE]
    states = np.select([np.isnan(confidence), np.isnan(rows[:, 0]), confidence < DOUBTFUL], [UNTRACKED, LOST, UNSURE])
    for stretch in plan.stretches[id]:
        if not stretch.wanted:
            states[stretch.frames.start : stretch.frames.stop] = ABSENT
    doubtful = np.flatnonzero(states >= UNSURE)
    first = (np.diff(times[doubtful], prepend=-np.inf) > DOUBT_JOINED) & (np.diff(doubtful, prepend=-2) > 1)
    bins = np.linspace(0, len(rows), min(len(rows), _MOST_BINS), endpoint=False).astype(int)
    return Lane(
        id=id,
        states=np.maximum.reduceat(states, bins).tolist(),
        confidences=np.nan_to_num(np.fmin.reduceat(confidence, bins)).round(2).tolist(),
        marks=sorted((frame, each[id] is not None) for frame, each in plan.marks.items() if id in each),
        doubts=doubtful[first].tolist(),
    )
