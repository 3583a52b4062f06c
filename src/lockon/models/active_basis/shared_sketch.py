"""The shared sketch algorithm: matching pursuit over several pictures at once, with elements free to move in each."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.errors import UsageError
from lockon.features.gabor import Dictionary
from lockon.jit import kernel, subroutine
from lockon.models.active_basis.matching import Perturbation, moves, pool
from lockon.settings import check_numbers

_NOTHING = 0.05  # mean response below which no edge is left to sketch
_UNCHANGED = 0.9999  # share of its stored score at which an element is still the best, rounding aside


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
    totals = sum(pool(picture, settings.perturbation) for picture in responses)
    # Pictures innermost, so that a look-up serves them all; a margin of zeros saves checking bounds.
    margin = settings.perturbation.shift + 2 * dictionary.half
    working = np.zeros((orientations, height + 2 * margin, width + 2 * margin, count), np.float32)
    working[:, margin:-margin, margin:-margin] = responses.transpose(1, 2, 3, 0)
    steps, silenced = moves(settings.perturbation, orientations), _silenced(dictionary, settings.inhibition)
    return Basis(*_pursue(working, np.asarray(totals), margin, steps, *silenced, settings.elements, _NOTHING * count))


@cache
def _silenced(dictionary: Dictionary, tolerance: float) -> tuple[Array, Array]:
    """The orientation, row step and column step of all that each orientation silences, and where each list starts."""
    own, *offsets = np.nonzero(dictionary.correlations >= tolerance)
    reach = 2 * dictionary.half
    return np.column_stack(offsets) - (0, reach, reach), np.searchsorted(own, np.arange(dictionary.orientations + 1))


@kernel
def _pursue(
    responses: Array, totals: Array, margin: int, steps: Array, silenced: Array, starts: Array, limit: int, least: float
) -> tuple[Array, Array, Array]:
    """Inhibition only lowers a total, so a stale one is an upper bound, and is redone only when it comes out on top."""
    count, (_, height, width) = responses.shape[3], totals.shape
    elements, means = np.empty((limit, 3), np.int64), np.empty(limit)
    deformed = np.empty((count, limit, 3), np.int64)
    tree, leaves = _tournament(totals.ravel())
    best, chosen = np.empty(count, np.float32), 0
    while chosen < limit and tree[1] > least:
        node = 1
        while node < leaves:
            node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
        k, row, column = (node - leaves) // (height * width), (node - leaves) // width % height, (node - leaves) % width
        best.fill(0)
        for move in range(steps.shape[1]):
            values = responses[steps[k, move, 0], row + margin + steps[k, move, 1], column + margin + steps[k, move, 2]]
            for m in range(count):
                best[m] = max(best[m], values[m])
        total = np.float32(0)
        for m in range(count):
            total += best[m]
        if total >= _UNCHANGED * tree[1]:
            elements[chosen, 0], elements[chosen, 1], elements[chosen, 2] = k, row, column
            means[chosen] = total / count
            for m in range(count):
                _claim(responses[..., m], best[m], row, column, margin, steps[k], silenced, starts, deformed[m, chosen])
            chosen, total = chosen + 1, np.float32(0)
        tree[node] = total
        while node > 1:
            node //= 2
            tree[node] = max(tree[2 * node], tree[2 * node + 1])
    return elements[:chosen], means[:chosen], deformed[:, :chosen]


@subroutine
def _tournament(values: Array) -> tuple[Array, int]:
    """A binary tree in an array, in which each node holds the larger of its children, and its first leaf."""
    leaves = 1
    while leaves < len(values):
        leaves *= 2
    tree = np.zeros(2 * leaves, np.float32)
    for i in range(len(values)):
        tree[leaves + i] = values[i]
    for node in range(leaves - 1, 0, -1):
        tree[node] = max(tree[2 * node], tree[2 * node + 1])
    return tree, leaves


@subroutine
def _claim(
    picture: Array,
    best: float,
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
