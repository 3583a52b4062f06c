"""BFGS for small objectives, beside which the overhead of SciPy's would be most of the cost."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lockon.arrays import Array
from lockon.jit import kernel

_DECREASE, _FLATTENING = 1e-4, 0.9  # the usual Wolfe constants for a quasi-Newton line search
_LINE_STEPS = 30  # halvings or doublings, which span nine orders of magnitude each way
_FLAT = 1e-30


def minimise(
    objective: Callable[..., float], origin: Array, arguments: tuple[Any, ...], tolerance: float, max_iterations: int
) -> tuple[Array, float]:
    """The best point from `origin` on, and its loss. `objective(point, gradient, *arguments)` fills in the gradient.

    It ends when no coordinate changes by more than `tolerance`.
    """
    point, (gradient, trial_gradient, direction, scratch) = origin, np.empty((4, len(origin)))
    loss = objective(point, gradient, *arguments)
    inverse_hessian = np.eye(len(point)) / max(1.0, math.hypot(*gradient.tolist()))  # a first step of at most 1
    direction[:] = -inverse_hessian[0, 0] * gradient
    for _ in range(max_iterations):
        descent, step, short, long = direction.dot(gradient), 1.0, 0.0, math.inf
        for _ in range(_LINE_STEPS):
            trial = point + step * direction
            trial_loss = objective(trial, trial_gradient, *arguments)
            if not trial_loss <= loss + _DECREASE * step * descent:
                long = step
            elif direction.dot(trial_gradient) < _FLATTENING * descent:
                short = step
            else:
                break
            step = min(2.0 * step, 0.5 * (short + long))
        if not trial_loss < loss:
            break
        change, turn = trial - point, trial_gradient - gradient
        point, loss, gradient, trial_gradient = trial, trial_loss, trial_gradient, gradient
        if _learn_curvature(inverse_hessian, change, turn, gradient, scratch, direction) < tolerance:
            break
    return point, loss


@kernel
def _learn_curvature(
    inverse_hessian: Array, change: Array, turn: Array, gradient: Array, mapped: Array, direction: Array
) -> float:
    """For a step of `change` over which the gradient changed by `turn`. Fills in the next `direction`.

    Gives the step's largest coordinate. BLAS is not used, since its sums depend on its thread count.
    """
    size, curvature, bend, largest = len(change), 0.0, 0.0, 0.0
    for i in range(size):
        total = 0.0
        for k in range(size):
            total += inverse_hessian[i, k] * turn[k]
        mapped[i], largest = total, max(largest, abs(change[i]))
        curvature, bend = curvature + change[i] * turn[i], bend + total * turn[i]
    scale = 1 / curvature if curvature > _FLAT else 0.0
    for i in range(size):
        along, across, total = scale * ((1 + scale * bend) * change[i] - mapped[i]), scale * change[i], 0.0
        for k in range(size):
            inverse_hessian[i, k] += along * change[k] - across * mapped[k]
            total += inverse_hessian[i, k] * gradient[k]
        direction[i] = -total
    return largest
