"""What a template consists of."""

from dataclasses import dataclass

from lockon.arrays import Array
from lockon.features.gabor import Dictionary
from lockon.models.active_basis.lattice import Lattice
from lockon.models.active_basis.matching import Perturbation
from lockon.models.active_basis.svm import Calibration, KernelSVM


@dataclass(frozen=True, eq=False)
class Model:
    dictionary: Dictionary
    perturbation: Perturbation
    lattice: Lattice
    elements: Array
    """(n, 3): orientation, row, column."""
    means: Array
    """Each element's mean response in the images that it was learned from."""
    weights: Array
    bias: float
    probability: Calibration | None = None
    """Of the linear score. Likelihood weights have seen no negatives to calibrate on."""
    rescorer: KernelSVM | None = None
