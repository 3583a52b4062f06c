"""Weights for a template that has no negatives: each element's log-likelihood ratio against natural images."""

from functools import cache

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.features.gabor import Dictionary

_BINS = 30
_MAX_TILT = 9.0  # λ times the saturation. Beyond it λ soars with the mean, and a few images would be overconfident
_TILTS = 200
_SIDE = 256  # pixels of the background picture
_LEAVES = 6000  # enough to cover it several times
_LEAF_RADII = (2.0, 80.0)  # pixels


def likelihood_weights(means: Array, dictionary: Dictionary) -> tuple[Array, float]:
    """λ for each element, and the bias −Σ log Z.

    An element's response r has the density q(r) exp(λr) / Z, where q is the background's and λ gives the observed mean.
    """
    values, shares = _background(dictionary)
    tilts = np.linspace(0, _MAX_TILT / dictionary.saturation, _TILTS)
    tilted = shares * np.exp(tilts[:, None] * values)
    normalisers = tilted.sum(axis=1)
    expected = tilted @ values / normalisers
    weights = np.interp(means, expected, tilts).astype(np.float32)
    return weights, -float(np.interp(means, expected, np.log(normalisers)).sum())


@cache
def _background(dictionary: Dictionary) -> tuple[Array, Array]:
    """The histogram of responses to `_dead_leaves`: the middle of each bin, and its share."""
    counts, edges = np.histogram(dictionary.responses(_dead_leaves()), _BINS, (0, dictionary.saturation))
    return (edges[1:] + edges[:-1]) / 2, counts / counts.sum()


def _dead_leaves() -> Array:
    """Overlapping discs with radii of density 1/r³, a standard model of the statistics of natural images."""
    random = np.random.default_rng(0)
    picture = np.zeros((_SIDE, _SIDE), np.uint8)
    radii = random.uniform(_LEAF_RADII[1] ** -2, _LEAF_RADII[0] ** -2, _LEAVES) ** -0.5
    for radius, (x, y), grey in zip(
        radii, random.integers(_SIDE, size=(_LEAVES, 2)).tolist(), random.integers(256, size=_LEAVES), strict=True
    ):
        cv2.circle(picture, (x, y), round(radius), int(grey), cv2.FILLED, cv2.LINE_AA)
    return picture
