"""Maximum likelihood with a ridge on the standardised cues, and with each weight's sign fixed where that is plain."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from lockon.arrays import Array


class Choice(NamedTuple):
    """Some alternatives beside "none", or a single yes or no. The probabilities that are `wanted` sum to at most 1."""

    cues: Mapping[str, Array]
    wanted: Array
    share: Array | float


def fit(
    choices: list[Choice], signs: Mapping[str, int], *, ridge: float, exclusive: bool, least_spread: float = 0.0
) -> dict[str, float]:
    """A softmax within each choice if its rows are `exclusive`, and else a logistic regression. A sign of 0 is free.

    No cue is standardised by less than `least_spread`, or one that seldom varies would get a wild weight.
    """
    names = list(signs)
    values, wanted, shares = stacked(choices, names)
    sizes = np.array([len(choice.wanted) for choice in choices]) if exclusive else np.ones(len(wanted), int)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    shares = shares / (shares / sizes[groups]).sum()
    free = np.array(names) != "bias"
    mean, scale = values.mean(axis=0) * free, np.where(values.std(axis=0) > 1e-9, values.std(axis=0), 1.0)
    scale = np.maximum(scale, least_spread)
    design = (values - mean) / scale

    def cost(weights: Array) -> tuple[float, Array]:
        odds = design @ weights
        totals = 1 + np.bincount(groups, np.exp(odds))[groups]
        loss = shares @ (np.log(totals) / sizes[groups] - wanted * odds) + ridge * free @ weights**2 / 2
        return loss, (shares * (np.exp(odds) / totals - wanted)) @ design + ridge * free * weights

    bounds = [{0: (None, None), -1: (None, 0), 1: (0, None)}[sign] for sign in signs.values()]
    weights = minimize(cost, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x / scale
    weights[~free] -= weights @ mean
    return {name: weight for name, weight in zip(names, weights.round(3).tolist(), strict=True) if weight}


def stacked(choices: list[Choice], names: list[str]) -> tuple[Array, Array, Array]:
    """Of all rows: the cues, which are 0 where they are not given, what is wanted, and the shares."""
    return (
        np.vstack([np.column_stack([each.cues.get(name, 0 * each.wanted) for name in names]) for each in choices]),
        np.hstack([each.wanted for each in choices]),
        np.hstack([np.broadcast_to(each.share, each.wanted.shape) for each in choices]),
    )
