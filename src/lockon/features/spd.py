"""The affine-invariant geometry of 7×7 symmetric positive definite matrices (Pennec, Fillard and Ayache, 2006)."""

import numpy as np
from numpy.typing import ArrayLike

from lockon.arrays import Array
from lockon.features.spectra import PACKED, SIZE, packed_logarithms, whitened_log_norms

_ROWS, _COLUMNS = np.tril_indices(SIZE)
_PLACES = np.zeros((SIZE, SIZE), np.intp)
_PLACES[_ROWS, _COLUMNS] = _PLACES[_COLUMNS, _ROWS] = np.arange(PACKED)
_STRETCH = np.where(_ROWS == _COLUMNS, 1, np.sqrt(2))
_PROGRESS, _BACK_OFF = 0.8, 0.7  # a round that shrinks the gradient less than this has overshot; the step is cut so


def pack(matrices: Array) -> Array:
    """(..., 7, 7) to lower triangles (..., 28)."""
    return np.ascontiguousarray(matrices[..., _ROWS, _COLUMNS], float)


def unpack(packed: Array) -> Array:
    """Rows that start with a lower triangle, to symmetric matrices (..., 7, 7)."""
    return packed[..., _PLACES]


def whiteners(matrices: Array) -> Array:
    """For each A, the packed triangular W with W A Wᵀ = I: the form in which `distances_from` takes references."""
    return pack(np.linalg.inv(np.linalg.cholesky(matrices)))


def distances_from(references: Array, packed: Array, chosen: Array, *, tolerance: float = 1e-6) -> Array:
    """(n, m) distances from each of m `references`, given as `whiteners`, to the rows `chosen[n, m]` of `packed`.

    A distance is √Σ ln² λ, over the eigenvalues λ of A⁻¹B.
    `tolerance` is roughly the error allowed; a looser one is faster.
    """
    distances = np.empty(chosen.size, np.float32)
    whitened_log_norms(packed, chosen.ravel(), references, tolerance**0.5, distances)
    return distances.reshape(chosen.shape)


def intrinsic_mean(
    matrices: Array,
    weights: ArrayLike | None = None,
    *,
    start: Array | None = None,
    rounds: int = 50,
    tolerance: float = 1e-4,
) -> Array:
    """The M that minimises Σ w ρ²(M, C) over the first axis of `matrices`, (n, ..., 7, 7).

    `weights` is (n,) or (n, ...), of any sum. From `start`, or else the arithmetic mean, M = L Lᵀ moves to
    L exp(ν J) Lᵀ, where J = Σ w log(L⁻¹ C L⁻ᵀ), until ‖J‖ < `tolerance`. The step ν starts at 1.
    """
    shares = np.ones(len(matrices)) if weights is None else np.asarray(weights, float)
    shares = (shares / shares.sum(axis=0)).reshape(shares.shape + (1,) * (matrices.ndim - shares.ndim))
    mean = (shares * matrices).sum(axis=0) if start is None else start
    step, previous = 1.0, np.inf
    for _ in range(rounds):
        root = np.linalg.cholesky(mean)
        inverse = np.linalg.inv(root)
        direction = (shares * _logarithm(inverse @ matrices @ inverse.mT.copy())).sum(axis=0)
        length = np.linalg.norm(direction, axis=(-2, -1)).max()
        if length < tolerance:
            break
        if length > _PROGRESS * previous:
            step *= _BACK_OFF
        previous = length
        values, vectors = np.linalg.eigh(direction)
        half = root @ (vectors * np.exp(step * values / 2)[..., None, :])
        mean = half @ half.mT
    return np.asarray(mean)


def _logarithm(matrices: Array) -> Array:
    packed = pack(matrices)
    logarithms = np.empty(packed.shape, np.float32)
    packed_logarithms(packed.reshape(-1, PACKED), logarithms.reshape(-1, PACKED))
    return unpack(logarithms / _STRETCH)
