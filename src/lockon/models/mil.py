"""Multiple-instance logistic regression: learn which instances matter from labels on whole bags.

An instance x is the target with probability t = sigmoid(w·x + b), and a bag holds the target with probability
p = Σ t e^(αt) / Σ e^(αt). The fit maximises the log likelihood of the bags' labels less λ/2 |w|².
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.jit import kernel, subroutine
from lockon.models.bfgs import minimise
from lockon.settings import check_numbers

_TINY = 1e-30  # keeps the logarithm finite for a bag that the model rules out
_CONSTANT = 1e-6  # a feature whose spread is below this share of its size is only rounding error


@dataclass(frozen=True)
class MILSettings:
    """How a model is fitted. The first three defaults are the published constants."""

    alpha: float = 3.0  # 0 makes a bag the mean of its instances; large values make it their maximum
    regularisation: float = 0.01  # λ, on the weights of standardised features; the bias is free
    tolerance: float = 1e-5  # the fit ends when no weight changes by more than this
    max_iterations: int = 200  # BFGS steps for each start
    restarts: int = 2  # random starts tried after the one from zero, since the objective is not convex
    seed: int = 0  # of the random starts
    inertia: float = 0.0  # like λ, but on the distance from a warm start, so that new bags do not erase old ones

    def __post_init__(self) -> None:
        check_numbers(self)


@dataclass(frozen=True, eq=False)
class MILModel:
    """A fitted model. `weights` apply to standardised features, (x − mean) / scale."""

    weights: Array
    bias: float
    mean: Array
    scale: Array
    alpha: float = MILSettings.alpha

    def instance_scores(self, x: Array) -> Array:
        """The logit of each instance: (..., d) to (...)."""
        x = np.asarray(x)
        _check_width(x, len(self.weights))
        slopes = self.weights / self.scale
        # einsum, unlike BLAS, sums in one order for any number of threads, and makes no float64 copy of x.
        return np.asarray(np.einsum("...d,d->...", x, slopes) + (self.bias - (slopes * self.mean).sum()))

    def instance_probabilities(self, x: Array) -> Array:
        """The probability that each instance is the target: (..., d) to (...)."""
        return np.asarray(np.exp(-np.logaddexp(0.0, -self.instance_scores(x))))

    def bag_probabilities(self, bags: Sequence[Array]) -> Array:
        """The probability that each bag holds the target."""
        return self._label_probabilities(bags, np.ones(len(bags), bool))

    def log_likelihood(self, bags: Sequence[Array], labels: ArrayLike) -> Array:
        """For each bag, the log probability of its label."""
        return np.asarray(np.log(self._label_probabilities(bags, _checked_labels(labels, len(bags))) + _TINY))

    def _label_probabilities(self, bags: Sequence[Array], positive: Array) -> Array:
        instances, edges = _stacked(bags)
        scores = np.split(self.instance_scores(instances), edges[1:-1])
        pairs = zip(scores, positive, strict=True)
        return np.array([_pool_one(bag, label, float(self.alpha), np.empty_like(bag)) for bag, label in pairs])


def fit_mil(
    bags: Sequence[Array],
    labels: ArrayLike,
    settings: MILSettings = MILSettings(),
    *,
    start: MILModel | None = None,
) -> MILModel:
    """Fit to `bags`, each (instances, d), whose `labels` are 1 where a bag holds the target and 0 where not.

    With `start`, the fit continues from that model, keeps its standardisation and tries no other start.
    """
    instances, edges = _stacked(bags)
    positive = _checked_labels(labels, len(bags))
    width = instances.shape[1]
    if start is None:
        mean, scale = instances.mean(0, dtype=float), instances.std(0, dtype=float)
        scale[scale <= _CONSTANT * np.abs(mean)] = 1.0
        origins = np.zeros((1 + settings.restarts, width + 1))
        # Dividing by √d keeps the first logits near 1, where the sigmoid still has a slope.
        origins[1:] = np.random.default_rng(settings.seed).uniform(-1, 1, origins[1:].shape) / math.sqrt(width)
    else:
        _check_width(instances, len(start.weights))
        mean, scale = start.mean, start.scale
        origins = np.append(start.weights, start.bias)[None]
    design = _design_matrix(instances, mean, scale)
    terms = (float(settings.alpha), float(settings.regularisation), 0.0 if start is None else float(settings.inertia))
    problem = design, edges, positive, terms, *np.empty((2, len(instances)))
    limits = settings.tolerance, settings.max_iterations
    fits = [minimise(_objective, origin, (origin, *problem), *limits) for origin in origins]
    best, _ = min(fits, key=lambda fit: fit[1])
    return MILModel(best[:-1], float(best[-1]), mean, scale, settings.alpha)


def _stacked(bags: Sequence[Array]) -> tuple[Array, Array]:
    """All the instances in one array, and the rows at which bags begin and end."""
    if len(bags) == 0:
        raise UsageError("there are no bags")
    edges = [0]
    for index, bag in enumerate(bags):
        if bag.ndim != 2 or bag.size == 0:
            raise UsageError(f"bag {index} must be a non-empty (instances, features) array, not of shape {bag.shape}")
        if bag.shape[1] != bags[0].shape[1]:
            raise UsageError(f"bag {index} has {bag.shape[1]} features, but bag 0 has {bags[0].shape[1]}")
        edges.append(edges[-1] + len(bag))
    instances = np.concatenate(bags)
    if not np.isfinite(instances).all():
        index = next(index for index, bag in enumerate(bags) if not np.isfinite(bag).all())
        raise UsageError(f"bag {index} holds NaN or infinity")
    return instances, np.array(edges)


def _checked_labels(labels: ArrayLike, count: int) -> Array:
    given = np.asarray(labels)
    if given.shape != (count,) or not set(given.tolist()) <= {0, 1}:
        raise UsageError(f"labels must be a 0 or a 1 for each of the {count} bags")
    return given.astype(bool)


def _check_width(instances: Array, width: int) -> None:
    if instances.shape[-1:] != (width,):
        raise UsageError(f"the model has {width} features, but the instances have shape {instances.shape}")


def _design_matrix(instances: Array, mean: Array, scale: Array) -> Array:
    """Standardised features and a row of ones, (d + 1, n): the long axis is innermost, so that loops vectorise."""
    design = np.ones((len(mean) + 1, len(instances)))
    np.divide((instances - mean).T, scale[:, None], out=design[:-1])
    return design


@subroutine
def _pool(scores: Array, positive: bool, alpha: float, slopes: Array) -> float:
    """The probability of one bag's label, from its logits. Fills `slopes` with ∂(−log probability)/∂logit.

    It pools u, each instance's own probability of that label, so that no 1 − p loses precision. Overwrites `scores`.
    """
    sign = 1.0 if positive else -1.0
    peak = -1.0
    for j in range(len(scores)):
        scores[j] = 1.0 / (1.0 + math.exp(-sign * scores[j]))
        peak = max(peak, sign * scores[j])
    total = pooled = 0.0
    for j in range(len(scores)):
        slopes[j] = math.exp(alpha * (sign * scores[j] - peak))
        total += slopes[j]
        pooled += slopes[j] * scores[j]
    pooled /= total
    factor = -sign / (total * (pooled + _TINY))
    for j in range(len(scores)):
        u = scores[j]
        slopes[j] *= factor * (1.0 + sign * alpha * (u - pooled)) * u * (1.0 - u)
    return pooled


_pool_one = kernel(_pool)


@kernel
def _objective(
    point: Array,
    gradient: Array,
    origin: Array,
    design: Array,
    edges: Array,
    positive: Array,
    terms: tuple[float, float, float],
    scores: Array,
    slopes: Array,
) -> float:
    """The penalised negative log likelihood at `point` (the weights, then the bias). Fills in its `gradient`."""
    alpha, regularisation, inertia = terms
    size, count = design.shape
    for j in range(count):
        scores[j] = point[size - 1]
    for k in range(size - 1):
        weight = point[k]
        for j in range(count):
            scores[j] += weight * design[k, j]
    loss = 0.0
    for bag in range(len(positive)):
        first, last = edges[bag], edges[bag + 1]
        loss -= math.log(_pool(scores[first:last], positive[bag], alpha, slopes[first:last]) + _TINY)
    for k in range(size):
        shrinkage, moved = (regularisation if k < size - 1 else 0.0), point[k] - origin[k]
        loss += 0.5 * (shrinkage * point[k] * point[k] + inertia * moved * moved)
        total = shrinkage * point[k] + inertia * moved
        for j in range(count):
            total += slopes[j] * design[k, j]
        gradient[k] = total
    return loss
