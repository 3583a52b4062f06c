"""Logarithms of, and distances between, many 7×7 covariance matrices at once.

Matrices come packed, as rows that start with the lower triangle in `numpy.tril_indices(7)` order. Each is factored
as L Lᵀ in float64, then the columns of L are rotated until they are orthogonal (one-sided Jacobi), which leaves
eigenvectors times the roots of their eigenvalues. L has the root of the matrix's condition number, so float32 is
enough for the rotations. A block of matrices lies side by side in the innermost axis, one to a SIMD lane.
"""

import math

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel, subroutine

SIZE = 7
PACKED = SIZE * (SIZE + 1) // 2

_LANES = 64  # a block stays in the first-level cache
_COLUMN = SIZE * _LANES
_MAX_SWEEPS = 12  # real patches need four to six
_COSINE = np.float32(2e-5)  # between columns that count as orthogonal for a logarithm
_LEAST_PIVOT = 1e-12  # keeps a matrix that rounding made indefinite from giving NaN


@kernel
def packed_logarithms(matrices: Array, logarithms: Array) -> None:
    """Write each matrix's logarithm, packed, with off-diagonals times √2 so that lengths are Frobenius norms."""
    lower = np.empty(PACKED * _LANES, np.float64)
    columns = np.empty((SIZE, _COLUMN), np.float32)
    weights = np.empty(_COLUMN, np.float32)
    entry = np.empty(_LANES, np.float32)
    for first in range(0, len(matrices), _LANES):
        for lane in range(_LANES):
            _load(matrices, min(first + lane, len(matrices) - 1), lane, lower)
        _factor(lower, columns)
        _orthogonalise(columns, _COSINE, weights)
        for k in range(_COLUMN):
            weights[k] = math.log(weights[k]) / weights[k]
        for i in range(SIZE):
            for j in range(i + 1):
                stretch = np.float32(1.0 if i == j else math.sqrt(2.0))
                row_i, row_j = np.uint64(i * _LANES), np.uint64(j * _LANES)
                for lane in range(_LANES):
                    total = np.float32(0)
                    for k in range(SIZE):
                        scaled = weights[k * _LANES + lane] * columns[k, row_i + np.uint64(lane)]
                        total += scaled * columns[k, row_j + np.uint64(lane)]
                    entry[lane] = total * stretch
                for lane in range(min(_LANES, len(matrices) - first)):
                    logarithms[first + lane, i * (i + 1) // 2 + j] = entry[lane]


@kernel
def whitened_log_norms(matrices: Array, chosen: Array, whiteners: Array, cosine: float, norms: Array) -> None:
    """Write ‖log W C Wᵀ‖ for each C = `matrices[chosen[n]]`, with the packed triangular `whiteners` W in turn.

    Columns count as orthogonal within `cosine`; a norm's error is about its square.
    """
    lower = np.empty(PACKED * _LANES, np.float64)
    columns = np.empty((SIZE, _COLUMN), np.float32)
    squares = np.empty(_COLUMN, np.float32)
    count = len(whiteners)
    repeated = np.empty((PACKED, count + _LANES), np.float32)
    for k in range(PACKED):
        for n in range(count + _LANES):
            repeated[k, n] = whiteners[n % count, k]
    for first in range(0, len(chosen), _LANES):
        for lane in range(_LANES):
            _load(matrices, chosen[min(first + lane, len(chosen) - 1)], lane, lower)
        _factor(lower, columns)
        phase = np.uint64(first % count)
        for j in range(SIZE):
            for i in range(SIZE - 1, j - 1, -1):  # upwards, so that no entry is overwritten before it is used
                for lane in range(_LANES):
                    squares[lane] = 0
                for k in range(j, i + 1):
                    row, entry = np.uint64(k * _LANES), i * (i + 1) // 2 + k
                    for lane in range(_LANES):
                        squares[lane] += repeated[entry, phase + np.uint64(lane)] * columns[j, row + np.uint64(lane)]
                row = np.uint64(i * _LANES)
                for lane in range(_LANES):
                    columns[j, row + np.uint64(lane)] = squares[lane]
        _orthogonalise(columns, np.float32(cosine), squares)
        for lane in range(min(_LANES, len(chosen) - first)):
            total = np.float32(0)
            for k in range(SIZE):
                total += math.log(squares[k * _LANES + lane]) ** 2
            norms[first + lane] = math.sqrt(total)


@subroutine
def _load(matrices: Array, row: int, lane: int, lower: Array) -> None:
    for k in range(PACKED):
        lower[np.uint64(k * _LANES + lane)] = matrices[row, k]


@subroutine
def _factor(lower: Array, columns: Array) -> None:
    """Cholesky factors of the packed block `lower`, in place and as `columns[j, i * lanes + lane]`."""
    total = np.empty(_LANES, np.float64)
    inverse_pivot = np.empty(_LANES, np.float64)
    for j in range(SIZE):
        for k in range(j * _LANES):
            columns[j, k] = 0
        row_j = j * (j + 1) // 2
        for i in range(j, SIZE):
            row_i = i * (i + 1) // 2
            here, there = np.uint64((row_i + j) * _LANES), np.uint64(i * _LANES)
            for lane in range(_LANES):
                total[lane] = lower[here + np.uint64(lane)]
            for k in range(j):
                left, right = np.uint64((row_i + k) * _LANES), np.uint64((row_j + k) * _LANES)
                for lane in range(_LANES):
                    total[lane] -= lower[left + np.uint64(lane)] * lower[right + np.uint64(lane)]
            if i == j:
                for lane in range(_LANES):
                    total[lane] = total[lane] if total[lane] > _LEAST_PIVOT else _LEAST_PIVOT
                    inverse_pivot[lane] = 1 / math.sqrt(total[lane])
            for lane in range(_LANES):
                value = total[lane] * inverse_pivot[lane]
                lower[here + np.uint64(lane)] = value
                columns[j, there + np.uint64(lane)] = value


@subroutine
def _orthogonalise(columns: Array, tolerance: np.float32, squares: Array) -> None:
    """Rotate pairs of columns until all are orthogonal, and write their squared lengths.

    A lane that has converged is turned by exactly zero, so a result never depends on the rest of its block.
    """
    products = np.empty(2 * _LANES, np.float32)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for _ in range(_MAX_SWEEPS):
        settled = True
        for p in range(SIZE - 1):
            for q in range(p + 1, SIZE):
                skewed = np.int32(0)
                for lane in range(_LANES):
                    pp, qq, pq = zero, zero, zero
                    for i in range(SIZE):
                        a, b = columns[p, i * _LANES + lane], columns[q, i * _LANES + lane]
                        pp, qq, pq = pp + a * a, qq + b * b, pq + a * b
                    turn = pq * pq > tolerance * tolerance * pp * qq
                    products[lane] = pq if turn else zero
                    products[_LANES + lane] = half * (qq - pp) if turn else one
                    skewed |= np.int32(turn)
                if not skewed:
                    continue
                settled = False
                for lane in range(_LANES):
                    pq, gap = products[lane], products[_LANES + lane]
                    adjacent = gap + math.copysign(math.sqrt(gap * gap + pq * pq), gap)
                    inverse = one / math.sqrt(adjacent * adjacent + pq * pq)
                    products[lane], products[_LANES + lane] = adjacent * inverse if pq else one, pq * inverse
                _rotate(columns[p], columns[q], products)
        if settled:
            break
    for p in range(SIZE):
        start = np.uint64(p * _LANES)
        for lane in range(_LANES):
            pp = zero
            for i in range(SIZE):
                pp += columns[p, i * _LANES + lane] ** 2
            squares[start + np.uint64(lane)] = pp


@subroutine
def _rotate(first: Array, second: Array, turns: Array) -> None:
    """Turn two columns by each lane's angle; `turns` holds the cosines, then the sines."""
    for i in range(SIZE):
        for lane in range(_LANES):
            cosine, sine = turns[lane], turns[_LANES + lane]
            a, b = first[i * _LANES + lane], second[i * _LANES + lane]
            first[i * _LANES + lane] = cosine * a - sine * b
            second[i * _LANES + lane] = sine * a + cosine * b
