"""Weights for the cues, by maximum likelihood with a ridge on the standardised cues."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from recording import Recording
from regression import Choice, fit
from replay import RIGHT, verdicts

from lockon.locking.survey import judged
from lockon.weights import Weights

# Good enough for a first round to keep tracks, and to know where to look closely.
_ROUGHLY = {"bias": -4.0, "objectness": 5.0, "change": 3.0, "presence": 1.0}
FIRST_GUESS = Weights({"bias": 2.0, "overlap": 4.0, "shift": -3.0, "resize": -2.0}, _ROUGHLY, _ROUGHLY, {})

# The clips are too few to be trusted with the sign of a cue, where that is plain.
_AGAINST = {
    "mahalanobis",
    "shift",
    "nearest",
    "resize",
    "smeared",
    "holder",
    "change_around",
    "flow_around",
    "scenery",
    "drift",
}
_AGAINST |= {"off_centre", "off_centre_now", "off_centre_still", "at_edge", "lateness", "company", "crowd", "touched"}
_EITHER_WAY = {"bias", "spread", "unseen", "size", "speck", "clutter"}
# These say who is meant, and nothing of what is a subject.
_FRAMING = {"intent", "drift", "off_centre", "off_centre_now", "off_centre_still", "persistence", "lateness", "subject"}
_FRAMING |= {"change_share", "flow_share"}

_CLEAN = 0.25  # overlap with somebody else from which a box is a poor start for a tracker
_SETTLED = 0.5  # seconds before which a look says too little to learn from
_SHARPNESS = 10.0  # of two boxes on the target, one that overlaps it by 0.1 more is e times as wanted
_FOLDS = 7  # as many as there are people who are followed in the simulated clips
# How much each kind of trial counts in all. Real follows matter most, and are the most varied.
_SHARES = {"real": 1.0, "follow": 0.6, "staying": 0.12, "corner": 0.3, "thing": 0.1}
_SHARES |= {"standing": 0.06, "parked": 0.06, "empty": 0.06}


def fit_weights(recordings: list[Recording], without: str = "") -> Weights:
    """Each stage takes what the stages before it make of the recordings. `without` names a cue to leave out."""
    counts = Counter(map(_kind, recordings))
    shared = [(each, _SHARES[_kind(each)] / counts[_kind(each)]) for each in recordings]
    names = [name for name in recordings[0].looks[0].cues if name != without]
    weights = Weights(_association(shared), _subject(shared, [name for name in names if name not in _FRAMING]), {}, {})
    weights = replace(weights, meant=_meant(shared, names, weights))
    return replace(weights, ready=_ready(shared, weights))


def folds(recordings: list[Recording]) -> list[int]:
    followed = {each.trial.group for each in recordings if each.trial.kind == "follow"}
    groups = sorted({each.trial.group for each in recordings}, key=lambda group: (group not in followed, group))
    return [groups.index(each.trial.group) % _FOLDS for each in recordings]


def _kind(recording: Recording) -> str:
    return "real" if recording.trial.real else recording.trial.kind


def _association(shared: list[tuple[Recording, float]]) -> dict[str, float]:
    choices = [Choice(each.pairs, each.same, share / len(each.same)) for each, share in shared if len(each.same)]
    return _fit(choices, choices[0].cues, ridge=1e-4, exclusive=False)


def _subject(shared: list[tuple[Recording, float]], names: list[str]) -> dict[str, float]:
    """Where only the target has a box, a track away from it may be a subject or not, and counts for less."""
    choices = []
    for recording, share in shared:
        for look in recording.looks:
            fits = np.maximum(look.target, look.others)
            known = np.where(recording.trial.everybody | (fits > 0), 1.0, 0.3) * ((fits > 0.45) | (fits < RIGHT))
            choices.append(Choice(look.cues, fits > 0.45, known * share / len(recording.looks)))
    return _fit(choices, names, ridge=1e-3, exclusive=False)


def _meant(shared: list[tuple[Recording, float]], names: list[str], weights: Weights) -> dict[str, float]:
    """Taught to prefer the box that fits the target best."""
    choices = []
    for recording, share in shared:
        for look in (look for look in recording.looks if look.time >= _SETTLED and look.tracks):
            judged(look.tracks, cues := dict(look.cues), weights)
            merit = np.exp(_SHARPNESS * look.target) * (look.target >= np.maximum(RIGHT, look.others))
            choices.append(Choice(cues, merit / max(merit.sum(), 1), share / len(recording.looks)))
    return _fit(choices, names, ridge=4e-3, exclusive=True)


def _ready(shared: list[tuple[Recording, float]], weights: Weights) -> dict[str, float]:
    choices = [
        Choice(
            verdict.cues,
            np.array([overlap > 0 and look.others[look.tracks.index(verdict.favourite)] < _CLEAN]),
            share / len(recording.looks),
        )
        for recording, share in shared
        for look, verdict, overlap in verdicts(recording, weights)
        if look.time >= 2 * _SETTLED and not verdict.favourite.unseen_for
    ]
    return _fit(choices, choices[0].cues, ridge=1e-3, exclusive=False)


def _fit(choices: list[Choice], cues: Iterable[str], *, ridge: float, exclusive: bool) -> dict[str, float]:
    signs = {name: 0 if name in _EITHER_WAY else -1 if name in _AGAINST else 1 for name in cues}
    return fit(choices, signs, ridge=ridge, exclusive=exclusive)
