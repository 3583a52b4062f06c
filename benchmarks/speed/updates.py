"""The time of an update on real clips, beside the peers: CPU time on one thread, with camera motion, not decoding."""

from collections.abc import Sequence

import numpy as np

import lockon
from benchmarks.clips import Clip
from benchmarks.followers import follower, update_seconds
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most
from lockon.evaluation.runs import WARM_UP

SLOWEST_GOAL = 2


def take_turns(run: Run, trackers: Sequence[str], clips: list[Clip], frames: int | None = None) -> list[np.ndarray]:
    """The seconds of each tracker's updates. They take turns on each clip, so that a busy spell slows them alike."""
    lockon.set_threads(1)
    limit, seconds = run.size(frames, quick=20), [[] for _ in trackers]
    for name in set(trackers):  # loads or compiles the code that only later frames reach
        update_seconds(follower(run, name), clips[0].frames(limit), clips[0].truth()[0])
    for clip in clips:
        for name, own in zip(trackers, seconds, strict=True):
            own += update_seconds(follower(run, name), clip.frames(limit), clip.truth()[0])[WARM_UP:]
    return [np.array(own) for own in seconds]


def slowest_update(run: Run) -> Tables:
    csrt, *ours = take_turns(run, ["CSRT", *["active-basis"] * 3], run.clips("follow"))
    figures = [(each.mean(), np.percentile(each, 99.9), each.max()) for each in ours]
    mean, rare, slowest = np.median(figures, axis=0) / csrt.mean()
    rows = [
        ("In mean CSRT updates", "Mean", "99.9th percentile", f"Slowest (goal {SLOWEST_GOAL})"),
        ("`active-basis` on `follow`", f"{mean:.2f}", f"{rare:.2f}", at_most(SLOWEST_GOAL, slowest)),
    ]
    return {"slowest-update": rows}
