"""Support vector machines on a template's responses. scikit-learn fits them; what is kept is plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lockon.arrays import Array
from lockon.errors import UsageError

KERNELS = ("linear", "rbf", "polynomial", "sigmoid")
_DEGREE = 3  # of the polynomial kernel
_TOLERANCE = 1e-3  # of the linear solver; a tighter one takes longer and ranks no differently


@dataclass(frozen=True)
class Calibration:
    """Platt's sigmoid, from margins to probabilities."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, margins: Array | float) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh((self.slope * np.asarray(margins, np.float64) + self.offset) / 2))


_UNCALIBRATED = Calibration()


@dataclass(frozen=True, eq=False)
class LinearSVM:
    weights: Array
    bias: float
    probability: Calibration = _UNCALIBRATED

    def margins(self, features: Array) -> Array:
        return np.asarray(features @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class KernelSVM:
    """`support` holds the support vectors less `centre`: on raw responses, all positive, a sigmoid kernel saturates."""

    kernel: str
    gamma: float
    centre: Array
    support: Array
    coefficients: Array
    bias: float
    probability: Calibration = _UNCALIBRATED

    def margins(self, features: Array) -> Array:
        gram = _gram(self.kernel, self.gamma, features - self.centre, self.support)
        return np.asarray(gram @ self.coefficients + self.bias)


def fit_linear(
    features: Array, labels: Array, *, cost: float, sample_weights: Array | None = None, folds: int = 0
) -> LinearSVM:
    """An L2-regularised SVM on (m, n) features, with both classes weighing the same. A label above 0 is the target.

    `cost` is the usual C. With `folds`, probabilities are calibrated on held-out margins, at one more fit a fold.
    """
    from sklearn.svm import LinearSVC

    def fit(samples: Array, positive: Array, weights: Array) -> LinearSVM:
        # liblinear penalises the bias too, which does no harm once the origin lies between the classes.
        centre = np.average(samples, axis=0, weights=weights)
        solver = LinearSVC(C=cost, dual=False, tol=_TOLERANCE, random_state=0)
        solver.fit(samples - centre, positive, sample_weight=weights)
        return LinearSVM(solver.coef_[0].astype(np.float32), float(solver.intercept_[0] - solver.coef_[0] @ centre))

    svm, calibration = _fit_and_calibrate(fit, features, labels, sample_weights, folds)
    return LinearSVM(svm.weights, svm.bias, calibration)


def fit_kernel(features: Array, labels: Array, *, kernel: str, cost: float, folds: int = 0) -> KernelSVM:
    """As `fit_linear`, with an `rbf`, `polynomial` or `sigmoid` kernel whose width follows the features' spread."""
    if kernel == "linear" or kernel not in KERNELS:
        raise UsageError(f"there is no re-scoring kernel {kernel!r}")
    from sklearn.svm import SVC

    def fit(samples: Array, positive: Array, weights: Array) -> KernelSVM:
        centre = np.average(samples, axis=0, weights=weights)
        centred = samples - centre
        gamma = 1 / (float(np.square(centred).sum(axis=1).mean()) or 1.0)
        solver = SVC(C=cost, kernel="precomputed")
        solver.fit(_gram(kernel, gamma, centred, centred), positive, sample_weight=weights)
        support, coefficients = centred[solver.support_], solver.dual_coef_[0]
        return KernelSVM(kernel, gamma, centre, support, coefficients, float(solver.intercept_[0]))

    svm, calibration = _fit_and_calibrate(fit, features, labels, None, folds)
    return KernelSVM(kernel, svm.gamma, svm.centre, svm.support, svm.coefficients, svm.bias, calibration)


def _gram(kernel: str, gamma: float, first: Array, second: Array) -> Array:
    products = gamma * (first @ second.T)
    if kernel == "rbf":
        lengths = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
        return np.asarray(np.exp(2 * products - gamma * lengths))
    return np.asarray(np.tanh(products) if kernel == "sigmoid" else (products + 1) ** _DEGREE)


def _fit_and_calibrate(
    fit: Callable[[Array, Array, Array], Any], features: Array, labels: Array, sample_weights: Array | None, folds: int
) -> tuple[Any, Calibration]:
    samples, positive = np.asarray(features, np.float64), np.asarray(labels) > 0
    rarer = min(int(positive.sum()), int((~positive).sum()))
    if rarer == 0:
        raise UsageError("an SVM needs both positive and negative samples")
    weights = _balanced(positive, np.ones(len(samples)) if sample_weights is None else np.asarray(sample_weights))
    svm = fit(samples, positive, weights)
    if not folds:
        return svm, _UNCALIBRATED
    margins = svm.margins(samples)
    if (folds := min(folds, rarer)) > 1:
        # Runs of neighbours are held out together, because neighbours are often near copies.
        runs = [np.array_split(np.flatnonzero(members), folds) for members in (positive, ~positive)]
        for held in map(np.concatenate, zip(*runs, strict=True)):
            rest = np.delete(np.arange(len(samples)), held)
            margins[held] = fit(samples[rest], positive[rest], weights[rest]).margins(samples[held])
    return svm, _platt(margins, positive, weights)


def _balanced(positive: Array, weights: Array) -> Array:
    """Scaled so that each class has half of the total."""
    return np.asarray(weights * weights.sum() / 2 / np.where(positive, weights @ positive, weights @ ~positive))


def _platt(margins: Array, positive: Array, weights: Array) -> Calibration:
    """Each sample counts a little for the other class too, which keeps the slope finite for separable classes."""
    from sklearn.linear_model import LogisticRegression

    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    labels, shares = np.repeat([1, 0], len(margins)), np.concatenate([weights * targets, weights * (1 - targets)])
    fitted = LogisticRegression(alpha=0, tol=1e-6).fit(np.tile(margins, 2)[:, None], labels, shares)
    return Calibration(max(fitted.coef_.item(), 0.0), fitted.intercept_.item())
