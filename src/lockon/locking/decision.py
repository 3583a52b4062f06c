"""When the evidence is enough. A wrong lock is worse than none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.box import common_area, iou, nested
from lockon.settings import check_numbers
from lockon.tracks.track import Track
from lockon.weights import probability, weighted_sum

_SAME = 0.35  # overlap from which two tracks are competing outlines of one thing
_NESTED = 0.5  # share of the smaller box within the larger, from which they are not two things
_NEAR = 1.2  # growth of a box within which another touches it
_TOGETHER = 1.0  # seconds by which a companion may have come later
_COMPANY_MEMORY = 6.0  # seconds
_ATTENTION_MEMORY = 15.0  # seconds for which an earlier appearance counts towards the wait


@dataclass(frozen=True)
class DecisionSettings:
    certain: float = 0.9
    """The probability of being right that a lock needs."""
    enough: float = 0.7
    """What that falls to for somebody who is alone, since waiting pays only while a distractor may yet leave."""
    follow: float = 0.95
    """Seconds for which a subject must have been in view."""
    patience: float = 2.2
    """Seconds in view by which `enough` will do."""
    known: float = 0.2
    """Seconds for which the track itself must have lasted."""

    def __post_init__(self) -> None:
        check_numbers(self, shares="certain enough")


class Verdict(NamedTuple):
    favourite: Track
    cues: dict[str, Array]
    probability: float
    """That a lock on the favourite would be right."""
    reason: str | None
    """Why to wait; `None` to lock."""


class Decision:
    def __init__(self, settings: DecisionSettings) -> None:
        self._settings = settings
        self._attention = 0.0  # seconds for which anybody has seemed to be meant
        self._lately = np.zeros(3)
        self._before: dict[int, float] = {}

    def judge(
        self, tracks: list[Track], meant: Array, subject: Array, weights: Mapping[str, float], elapsed: float
    ) -> Verdict | None:
        """Take one look's tracks, with each one's probability of being meant and of being a subject."""
        self._attention *= math.exp(-elapsed / _ATTENTION_MEMORY)
        if meant.sum() > 0.5:
            self._attention += elapsed
        if not tracks:
            return None
        boxes = np.array([track.box for track in tracks])
        totals, before = pooled(boxes, meant), self._before
        self._before = dict(zip([track.id for track in tracks], _outlines(boxes) @ meant, strict=True))
        row = int(totals.argmax())
        favourite, areas = tracks[row], boxes[:, 2] * boxes[:, 3]
        apart = ~nested(favourite.box, boxes, _NESTED)
        # A distractor is another subject, not much smaller, who would have some chance if the favourite were away.
        alone = meant / (meant + max(1 - meant.sum(), 1e-4))
        others = subject * apart * np.minimum(2 * areas / areas[row], 1) * alone**0.25
        company = others * np.exp(-np.maximum([favourite.age - track.age for track in tracks], 0) / _TOGETHER)
        touched = others * (common_area(favourite.box.grown(_NEAR), boxes) > 0)
        # A companion who is no longer seen is more often hidden in the favourite's box than gone.
        now = np.array([company.max(), np.log1p(company.sum()), touched.max()])
        self._lately = np.maximum(now, self._lately * math.exp(-elapsed / _COMPANY_MEMORY))
        cues = {
            "bias": np.array(1.0),
            "thing": _log_odds(totals[row]),
            "place": _log_odds(meant[~apart].sum()),
            "outline": _log_odds(meant[row]),
            "before": _log_odds(before.get(favourite.id, 0.0)),
            **dict(zip(("company", "crowd", "touched"), self._lately, strict=True)),
        }
        chance = float(probability(weighted_sum(cues, weights)))
        return Verdict(favourite, cues, chance, self._reason(favourite, chance, self._lately[0], meant.sum()))

    def _reason(self, favourite: Track, chance: float, company: float, anybody: float) -> str | None:
        settings, watched = self._settings, max(favourite.age, self._attention)
        eased = float(np.interp(watched, (settings.follow, settings.patience), (0, 1))) * (1 - company)
        if chance < settings.certain + (settings.enough - settings.certain) * eased:
            if anybody < 0.5:
                return NOBODY
            return "several subjects are in view, and none is clearly followed" if company > 0.5 else _UNCLEAR
        if watched < settings.follow or favourite.age < settings.known or favourite.unseen_for:
            return "the likeliest subject was not in view for long enough"
        return None


NOBODY = "nothing in view is followed by the camera, or moves near the middle"
_UNCLEAR = "the likeliest subject does not stand out enough"


def pooled(boxes: Array, chances: Array) -> Array:
    """Each thing's probability, on the likeliest of its outlines. The others get 0."""
    totals, left, same = np.zeros(len(chances)), chances.copy(), _outlines(boxes)
    for row in np.argsort(-chances, kind="stable"):
        if left[row]:
            totals[row] = left[same[row]].sum()
            left[same[row]] = 0
    return totals


def _outlines(boxes: Array) -> Array:
    return iou(boxes[:, None], boxes) >= _SAME


def _log_odds(chance: float) -> Array:
    """Bounded, since the softmax's extremes are not to be believed."""
    return np.asarray(np.log((chance + 0.01) / (1.01 - chance)))
