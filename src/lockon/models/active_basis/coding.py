"""One image as a sum of its deformed template's elements: I = Σ c B + ε."""

from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.features.gabor import Dictionary


@dataclass(frozen=True, eq=False)
class Coding:
    image: Array
    """Grey, on the template's lattice."""
    elements: Array
    """The deformed template, (n, 3): orientation, row, column."""
    coefficients: Array
    """Complex, (n,): the real part multiplies the element's even kernel, and the imaginary part its odd one."""
    reconstruction: Array
    """The sum. Kernels have zero mean, so it holds edges and no shading."""

    @property
    def residual(self) -> Array:
        return np.asarray(self.image - self.reconstruction)


def encode(grey: Array, elements: Array, dictionary: Dictionary) -> Coding:
    """Projects what is still unexplained on each element in turn, so that overlapping ones count no edge twice."""
    half, image = dictionary.half, grey.astype(np.float32)
    residual = np.pad(image, half, mode="edge")
    coefficients = np.empty(len(elements), np.complex64)
    for index, (orientation, row, column) in enumerate(elements):
        kernel = dictionary.kernels[orientation]
        window = residual[row : row + len(kernel), column : column + len(kernel)]
        coefficients[index] = (window * kernel).sum()
        window -= (coefficients[index].conjugate() * kernel).real
    return Coding(image, elements, coefficients, image - residual[half:-half, half:-half])
