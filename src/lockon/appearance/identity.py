"""What tells one thing from the others: a linear model of colour and network features, fitted by MIL."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lockon.appearance.signature import LENGTH, signatures
from lockon.appearance.view import FEATURES, View
from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame
from lockon.models.mil import MILSettings, fit_mil

WIDTH = LENGTH + FEATURES  # of a descriptor
PARTS = COLOUR, NETWORK = np.s_[:LENGTH], np.s_[LENGTH:]
# A bag holds one target among several things, so its pooling is nearer to the maximum than the paper's.
_FIT = MILSettings(alpha=6.0, regularisation=0.3, max_iterations=20, restarts=0, tolerance=1e-2)


def describe(frame: Frame, view: View | None, boxes: Array) -> Array:
    """A descriptor for each of (n, 4) boxes. With no view of the whole frame, the network's part is zero."""
    features = np.zeros((len(boxes), FEATURES), np.float32) if view is None else view.features(boxes)
    return np.hstack([signatures(frame, [Box(*box) for box in boxes.tolist()]), features], dtype=np.float32)


def similarities(first: Array, second: Array) -> list[Array]:
    """For each of `PARTS`, the (n, m) products of two sets of descriptors. einsum sums alike on any threads."""
    return [np.einsum("nd,md->nm", first[:, part], second[:, part]) for part in PARTS]


@dataclass(frozen=True, eq=False)
class Identity:
    weights: Array
    bias: float

    def odds(self, descriptors: Array) -> Array:
        """The log-odds that each shows the target."""
        return np.asarray(np.einsum("nd,d->n", descriptors, self.weights) + self.bias)


def fit_identity(positives: Sequence[Array], negatives: Sequence[Array], prototypes: Array) -> Identity:
    """Each positive bag of descriptors holds the target, and no negative one does.

    Descriptors outnumber the instances in length, so the fit sees only their similarities to a few `prototypes`, as in
    MILES (Chen, Bi and Wang, 2006). That is still a linear model of the descriptors.
    """
    bags = [*positives, *negatives]
    embedded = np.hstack(similarities(np.concatenate(bags), prototypes))
    labels = [1] * len(positives) + [0] * len(negatives)
    model = fit_mil(np.split(embedded, np.cumsum([len(bag) for bag in bags[:-1]])), labels, _FIT)
    slopes = model.weights / model.scale
    by_part = zip(slopes.reshape(len(PARTS), -1), PARTS, strict=True)
    weights = np.concatenate([np.einsum("m,md->d", own, prototypes[:, part]) for own, part in by_part])
    return Identity(weights.astype(np.float32), float(model.bias - slopes @ model.mean))
