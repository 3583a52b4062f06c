"""Reframing to 9:16: whether the subject stays in the crop, and how steady that is.

Acceleration is the mean absolute second difference of the crop's place, in pixels, over all clips' frames. It is
compared with that of a crop centred on each of our boxes (both ways, no box given), and on each true box.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

import lockon
from benchmarks.accuracy.both_ways import unaided_boxes
from benchmarks.accuracy.scores import show_per_clip
from benchmarks.clips import HALVES, Clip, within
from benchmarks.run import Run
from benchmarks.tables import Tables, at_least
from benchmarks.workers import on_all_cores

GOAL = 0.98
NOTHING, BOX, ROWS = "Nothing", "The first box", "The true rows"


def reframing(run: Run) -> Tables:
    inside = f"True centre in the crop (goal {GOAL:.0%})", "Tune", "Check"
    rows = [("Given", "Clips", *inside, "Acceleration, over our boxes'", "Over the true boxes'")]
    for given in NOTHING, BOX, ROWS:
        clips = run.clips("followed", "lock" if given == NOTHING else "track")
        measures = on_all_cores(partial(measure, run, given), clips)
        show_per_clip(run, "followed", {clip: {given: each["inside"].mean()} for clip, each in measures.items()})
        whole, halves = pooled(measures.values()), [pooled(within(half, measures).values()) for half in HALVES]
        shares = (
            at_least(GOAL, whole["inside"].mean()),
            *(f"{each['inside'].mean():.1%}" if each else "" for each in halves),
        )
        ratios = (whole["ours"].sum() / max(whole[name].sum(), 1e-9) for name in ("on our boxes", "on true boxes"))
        rows.append((given, len(clips), *shares, *(f"{ratio:.3f}" for ratio in ratios)))
    return {"reframing": rows}


def pooled(measures: Iterable[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    measures = list(measures)
    return {name: np.concatenate([each[name] for each in measures]) for name in (measures[0] if measures else ())}


def accelerations(places: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(places, 2))


def centred(boxes: np.ndarray, crop: float, width: int) -> np.ndarray:
    """A frame with no box keeps the nearest earlier one, or the first."""
    seen = np.flatnonzero(~np.isnan(boxes[:, 0]))
    if not len(seen):
        return np.zeros(len(boxes))
    held = boxes[seen[np.maximum(np.searchsorted(seen, np.arange(len(boxes)), "right") - 1, 0)]]
    return np.clip(held[:, 0] + (held[:, 2] - crop) / 2, 0, width - crop)


def measure(run: Run, given: str, clip: Clip) -> dict[str, np.ndarray]:
    truth, width = clip.truth(), next(clip.frames(1)).width
    subject = {NOTHING: {}, BOX: {"box": truth[0]}, ROWS: {"rows": clip.folder / "truth.csv"}}[given]
    _, crops, _ = lockon.reframe(clip.video, run.folder() / "out.mp4", preset="ultrafast", **subject)
    centres = (truth[:, 0] + truth[:, 2] / 2 - crops[:, 0])[~np.isnan(truth[:, 0])] / crops[0, 2]
    return {
        "inside": (centres >= 0) & (centres <= 1),
        "ours": accelerations(crops[:, 0]),
        "on our boxes": accelerations(centred(unaided_boxes(run, clip), crops[0, 2], width)),
        "on true boxes": accelerations(centred(truth, crops[0, 2], width)),
    }
