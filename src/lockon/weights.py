"""The fitted weights of the cues. `training/cues.py` and `training/confidence.py` write the files that hold them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lockon.arrays import Array
from lockon.perceptron import Perceptron

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
CONFIDENCE_FILE = Path(__file__).with_name("confidence.json")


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


@dataclass(frozen=True)
class ConfidenceWeights:
    """Each gives the log-odds that a box is on the target. They differ in what is known of the box."""

    match: Mapping[str, float]
    """From the `fusion` tracker's cues alone."""
    correction: Perceptron
    """Not quite that: the log-odds of the share of the box head's correction that it takes."""
    held: Perceptron
    """For the box that continues a track. This and the next have footage enough to fit a hidden layer."""
    found: Perceptron
    """For any other."""
    recognised: Mapping[str, float]
    """For a saved target, which has no course and no tracker yet."""
    recognised_by_colour: Mapping[str, float]
    """The same if the network has never seen it."""
    emerged: Mapping[str, float]
    """For an object that may have been behind what a first box mostly showed."""
    shortlist: Mapping[str, float]
    """Before a close look."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> ConfidenceWeights:
        layered: dict[str, Any] = {name: Perceptron(**fields[name]) for name in ("correction", "held", "found")}
        return cls(**fields | layered)


@cache
def confidence_weights(*, network: bool) -> ConfidenceWeights:
    return ConfidenceWeights.from_json(json.loads(CONFIDENCE_FILE.read_bytes())["network" if network else "plain"])


def weighted_sum(cues: Mapping[str, Array | float], weights: Mapping[str, float]) -> Array:
    """A cue that is not given counts for nothing."""
    return np.asarray(sum((weight * cues.get(name, 0) for name, weight in weights.items()), 0 * cues["bias"]))


def probability(odds: Array | float) -> Array:
    return np.asarray(0.5 + np.tanh(odds / 2) / 2)


def chances(odds: Array) -> Array:
    """A softmax over some alternatives and "none of them", whose log-odds are 0."""
    return np.asarray(np.exp(odds - np.logaddexp.reduce(odds, initial=0.0)))
