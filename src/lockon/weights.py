"""The fitted weights of the cues. `training/cues.py` writes the file that holds them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lockon.arrays import Array

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    """The log-odds that one unit of each cue is worth, by its name. A cue that is not named counts for nothing."""

    association: Mapping[str, float]
    """That a track and a sighting are one thing."""
    subject: Mapping[str, float]
    """That a track is on a whole subject, and not on a part, a shadow or scenery."""
    meant: Mapping[str, float]
    """That it is the one that the operator means, beside the others and beside nobody."""
    ready: Mapping[str, float]
    """That a lock on the favourite, in this frame, would be right."""


@cache
def fitted_weights(*, objects: bool) -> Weights:
    """With no objects to see, other cues must count for more, so that case has a fit of its own."""
    return Weights(**json.loads(WEIGHTS_FILE.read_bytes())["objects" if objects else "motion"])


def weighted_sum(cues: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    return np.asarray(sum((weight * cues[name] for name, weight in weights.items()), 0 * cues["bias"]))


def probability(odds: Array) -> Array:
    return np.asarray(0.5 + np.tanh(odds / 2) / 2)


def chances(odds: Array) -> Array:
    """A softmax over some rivals and "none of them", whose log-odds are 0."""
    return np.asarray(np.exp(odds - np.logaddexp.reduce(odds, initial=0.0)))
