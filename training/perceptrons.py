"""A perceptron that carries over to other clips: the mean of several small ones, each fitted to noisy cues."""

import warnings

import numpy as np
from regression import Choice, stacked
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from lockon.arrays import Array
from lockon.perceptron import Perceptron

_MEMBERS, _UNITS, _DRAWS = 4, 16, 400_000
_NOISE = 0.7  # in standard deviations; without it a clip is recognised by its cues
_LEAST_SPREAD = 0.05
_TAIL = 0.001  # the share of a cue's values, at either end, that is clipped


def fit_perceptron(choices: list[Choice], names: list[str]) -> Perceptron:
    values, wanted, shares = stacked(choices, names)
    ranges = np.quantile(values, (_TAIL, 1 - _TAIL), axis=0)
    values = values.clip(*ranges)
    mean, scale = values.mean(axis=0), np.maximum(values.std(axis=0), _LEAST_SPREAD)
    design = np.float32((values - mean) / scale)
    members = [_member(design, wanted, shares, seed) for seed in range(_MEMBERS)]
    hidden = np.hstack([each.coefs_[0] for each in members]) / scale[:, None]
    hidden = hidden.round(3)
    offsets = np.hstack([each.intercepts_[0] for each in members]) - mean @ hidden
    output = np.hstack([np.float64(each.coefs_[1][:, 0]) for each in members]) / _MEMBERS
    alive = abs(output) * np.linalg.norm(hidden * scale[:, None], axis=0) > 1e-3
    return Perceptron(
        ranges=dict(zip(names, ranges.T.round(3).tolist(), strict=True)),
        hidden=dict(zip(names, hidden[:, alive].tolist(), strict=True)),
        offsets=offsets[alive].round(3).tolist(),
        output=output[alive].round(4).tolist(),
        bias=round(float(np.mean([each.intercepts_[1] for each in members])), 3),
    )


def _member(design: Array, wanted: Array, shares: Array, seed: int) -> MLPClassifier:
    """One pass over rows that are drawn by their shares, each with noise of its own."""
    random = np.random.default_rng(seed)
    drawn = random.choice(len(design), _DRAWS, p=shares / shares.sum())
    noisy = design[drawn] + _NOISE * random.standard_normal((_DRAWS, design.shape[1]), np.float32)
    member = MLPClassifier(
        (_UNITS,), alpha=0.7, batch_size=512, learning_rate_init=0.006, max_iter=1, shuffle=False, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return member.fit(noisy, random.random(_DRAWS) < wanted[drawn])
