"""One track between two marks, from a leg that leaves each. `training/stitching.py` fits the weights."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from lockon.arrays import Array
from lockon.box import iou
from lockon.editing.legs import BOX, CONFIDENCE
from lockon.tracks.selected import ELSEWHERE
from lockon.weights import probability

WEIGHTS_FILE = Path(__file__).with_name("stitching.json")
_SETTLING = 0.1  # seconds
_SUREST = 0.99


def stitched(ahead: Array, back: Array, times: Array) -> Array:
    """Each leg has a row for every frame from one mark to the other, in the video's order."""
    odds = sum(_weights()[name] * cue for name, cue in cues(ahead, back, times).items())
    boxed, known = (~np.isnan([ahead[:, column], back[:, column]]) for column in (0, CONFIDENCE))
    share = np.where(boxed[0] == boxed[1], probability(odds), boxed[0])
    share = np.where(known.all(axis=0), share, known[0])
    # Boxes on different things have no mean.
    share = np.where(iou(ahead[:, BOX], back[:, BOX]) > ELSEWHERE, share, share > 0.5)[:, None]
    rows = np.where(share == 1, ahead, np.where(share == 0, back, share * ahead + (1 - share) * back))
    rows[0] = ahead[0]
    return rows


def cues(ahead: Array, back: Array, times: Array) -> dict[str, Array]:
    """What speaks for the forward leg's box being the better, in each frame."""
    forwards, backwards = _merits(ahead, times, back[-1]), _merits(back[::-1], times[::-1], ahead[0])
    return {name: forwards[name] - backwards[name][::-1] for name in forwards}


def _merits(rows: Array, times: Array, other_mark: Array) -> dict[str, Array]:
    confidence = np.clip(rows[:, CONFIDENCE], 1 - _SUREST, _SUREST)
    return {
        "confidence": np.log(confidence / (1 - confidence)),
        "age": np.log(np.abs(times - times[0]) + _SETTLING),
        # A leg that arrives at the other mark has probably been right all the way.
        "arrival": np.full(len(rows), np.nan_to_num(iou(rows[-1, BOX], other_mark[BOX]))),
    }


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
