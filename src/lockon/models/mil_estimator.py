"""Multiple-instance logistic regression as a scikit-learn estimator."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.models.mil import MILModel, MILSettings, fit_mil


class SoftmaxMIL(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies bags, each an (instances, d) array. A bag is positive if at least one of its instances is.

    The labels are any two values; as elsewhere in scikit-learn the greater, `classes_[1]`, is the positive one.
    With `warm_start`, each later `fit` continues from the model so far, `model_`, and keeps its standardisation.

    The other parameters are those of `MILSettings`, with the same defaults but one: the published `regularisation` of
    0.01 overfits data with more features than bags.
    """

    def __init__(
        self,
        *,
        alpha: float = MILSettings.alpha,
        regularisation: float = 3.0,
        tolerance: float = MILSettings.tolerance,
        max_iterations: int = MILSettings.max_iterations,
        restarts: int = MILSettings.restarts,
        seed: int = MILSettings.seed,
        inertia: float = MILSettings.inertia,
        warm_start: bool = False,
    ) -> None:
        self.alpha = alpha
        self.regularisation = regularisation
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.restarts = restarts
        self.seed = seed
        self.inertia = inertia
        self.warm_start = warm_start

    def fit(self, bags: Iterable[ArrayLike], labels: ArrayLike) -> SoftmaxMIL:
        settings = MILSettings(**{field.name: getattr(self, field.name) for field in fields(MILSettings)})
        arrays, labels = _as_arrays(bags), np.asarray(labels)
        if labels.shape != (len(arrays),):
            raise UsageError(f"there are {len(arrays)} bags, but the labels have shape {labels.shape}")
        start: MILModel | None = getattr(self, "model_", None) if self.warm_start else None
        classes = np.unique(labels if start is None else np.append(self.classes_, labels))
        if len(classes) != 2 or (classes != classes).any():
            raise UsageError(f"labels must take exactly two values, not {classes[:5].tolist()}")
        self.model_ = fit_mil(arrays, labels == classes[1], settings, start=start)
        self.classes_: Array = classes
        self.n_features_in_ = len(self.model_.weights)
        return self

    def predict(self, bags: Iterable[ArrayLike]) -> Array:
        """The more probable label of each bag."""
        choices = self.predict_proba(bags).argmax(axis=1)
        return np.asarray(self.classes_[choices])

    def predict_proba(self, bags: Iterable[ArrayLike]) -> Array:
        """(bags, 2): the probability of each of `classes_`."""
        check_is_fitted(self)
        positive = self.model_.bag_probabilities(_as_arrays(bags))
        return np.column_stack([1 - positive, positive])

    def predict_instance_proba(self, bags: Iterable[ArrayLike]) -> list[Array]:
        """For each bag, the probability that each of its instances is positive."""
        check_is_fitted(self)
        return [self.model_.instance_probabilities(bag) for bag in _as_arrays(bags)]


def _as_arrays(bags: Iterable[ArrayLike]) -> list[Array]:
    try:
        return [np.asarray(bag, float) for bag in bags]
    except (TypeError, ValueError) as error:
        raise UsageError(f"bags must be a list of (instances, features) arrays of numbers: {error}") from None
