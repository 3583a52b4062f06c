"""The shared sketch algorithm: matching pursuit over several pictures at once, with elements free to move in each."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.features.gabor import Dictionary
from lockon.jit import kernel, subroutine
from lockon.models.active_basis.matching import Perturbation, moves, ranks
from lockon.settings import check_numbers

_NOTHING = 0.05  # mean response below which no edge is left to sketch


@dataclass(frozen=True)
class SketchSettings:
    elements: int = 70
    """Fewer are chosen if the pictures run out of edges."""
    perturbation: Perturbation = field(default_factory=Perturbation)
    inhibition: float = 0.1
    """A chosen element silences all that correlate with it by this much (of 2). Smaller gives a sparser sketch."""

    def __post_init__(self) -> None:
        check_numbers(self)
        if not (self.elements >= 1 and 0 < self.inhibition < 2):
            raise UsageError("a sketch needs at least one element, and an inhibition between 0 and 2")


class Basis(NamedTuple):
    elements: Array
    """(n, 3): orientation, row and column, in the order chosen."""
    means: Array
    """(n,): each one's mean response over the pictures."""
    deformed: Array
    """(pictures, n, 3): where it moved to in each."""


def shared_sketch(responses: Array, dictionary: Dictionary, settings: SketchSettings) -> Basis:
    """Choose the elements that `responses`, of shape (pictures, K, H, W), have most in common."""
    count, orientations, height, width = responses.shape
    # Pictures innermost, so that a row of places in all of them is one run; a margin of zeros saves checking bounds.
    margin = settings.perturbation.shift + 2 * dictionary.half
    working = np.zeros((orientations, height + 2 * margin, width + 2 * margin, count), np.int32)
    working[:, margin:-margin, margin:-margin] = ranks(responses).transpose(1, 2, 3, 0)
    steps, silenced = moves(settings.perturbation, orientations), _silenced(dictionary, settings.inhibition)
    return Basis(*_pursue(working, margin, steps, *silenced, settings.elements, _NOTHING * count))


@cache
def _silenced(dictionary: Dictionary, tolerance: float) -> tuple[Array, Array]:
    """The orientation, row step and column step of all that each orientation silences, and where each list starts."""
    own, *offsets = np.nonzero(dictionary.correlations >= tolerance)
    reach = 2 * dictionary.half
    return np.column_stack(offsets) - (0, reach, reach), np.searchsorted(own, np.arange(dictionary.orientations + 1))


@kernel
def _pursue(
    responses: Array, margin: int, steps: Array, silenced: Array, starts: Array, limit: int, least: float
) -> tuple[Array, Array, Array]:
    """Inhibition only lowers a total, so a row's best one so far is an upper bound, and is redone only when on top."""
    orientations, height, width, count = responses.shape
    height, width = height - 2 * margin, width - 2 * margin
    elements, means = np.empty((limit, 3), np.int64), np.empty(limit)
    deformed = np.empty((count, limit, 3), np.int64)
    bounds, best = np.full(orientations * height, np.inf, np.float32), np.empty(width * count, np.int32)
    bound_ranks, values = bounds.view(np.int32), best.view(np.float32)
    chosen, top = 0, 0
    while chosen < limit and bounds[top] > least:
        k, row = divmod(top, height)
        _best_moves(responses, steps[k], row + margin, margin, best)
        column, bounds[top] = 0, 0
        for x in range(width):
            total = np.float32(0)
            for m in range(count):
                total += values[np.uint64(x * count + m)]
            if total > bounds[top]:
                column, bounds[top] = x, total
        redone, top = top, _first_highest(bound_ranks)
        if top == redone and bounds[top] > least:
            elements[chosen, 0], elements[chosen, 1], elements[chosen, 2] = k, row, column
            means[chosen] = bounds[top] / count
            for m in range(count):
                own = best[column * count + m]
                _claim(responses[..., m], own, row, column, margin, steps[k], silenced, starts, deformed[m, chosen])
            chosen += 1
    return elements[:chosen], means[:chosen], deformed[:, :chosen]


@subroutine
def _best_moves(responses: Array, steps: Array, row: int, column: int, best: Array) -> None:
    """For each picture and each place along a row from `column` on, the highest response within reach."""
    flat, (_, height, width, count) = responses.ravel(), responses.shape
    best.fill(0)
    for move in range(len(steps)):
        start = ((steps[move, 0] * height + row + steps[move, 1]) * width + column + steps[move, 2]) * count
        for i in range(len(best)):
            best[i] = max(best[i], flat[np.uint64(start + i)])


@subroutine
def _first_highest(values: Array) -> int:
    """In two passes, of which the first vectorises."""
    highest, place = np.int32(0), 0
    for i in range(len(values)):
        highest = max(highest, values[i])
    while values[np.uint64(place)] < highest:
        place += 1
    return place


@subroutine
def _claim(
    picture: Array,
    best: int,
    row: int,
    column: int,
    margin: int,
    steps: Array,
    silenced: Array,
    starts: Array,
    to: Array,
) -> None:
    """Note in `to` the smallest move that gave one picture's `best`, and silence what overlaps the moved element."""
    move = 0
    while picture[steps[move, 0], row + margin + steps[move, 1], column + margin + steps[move, 2]] < best:
        move += 1
    to[0], to[1], to[2] = steps[move, 0], row + steps[move, 1], column + steps[move, 2]
    if best > 0:
        for i in range(starts[to[0]], starts[to[0] + 1]):
            picture[silenced[i, 0], to[1] + margin + silenced[i, 1], to[2] + margin + silenced[i, 2]] = 0
