"""Small matrix products that, unlike those of BLAS, round alike for any number of threads."""

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel


def real_product(matrix: Array, rows: Array) -> Array:
    """(m, k) times (blocks, k, n), in `float32`."""
    product = np.zeros((rows.shape[0], matrix.shape[0], rows.shape[2]), np.float32)
    _add_product(matrix, rows, product)
    return product


@kernel
def _add_product(matrix: Array, rows: Array, product: Array) -> None:
    """The inner loop runs along the long rows, and so vectorises."""
    for block in range(rows.shape[0]):
        for i in range(matrix.shape[0]):
            total = product[block, i]
            for k in range(matrix.shape[1]):
                weight, row = matrix[i, k], rows[block, k]
                for j in range(len(total)):
                    total[j] += weight * row[j]


def real_form(matrix: Array) -> Array:
    """The real matrix that does to stacked real and imaginary parts what `matrix` does to complex numbers."""
    return np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]]).astype(np.float32, order="C")
