"""Matching a deformable template: local maxima and sums bottom-up, then each element's shift top-down.

Elements are integer rows of orientation, row and column on the template's lattice.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.errors import UsageError
from lockon.features.gabor import Dictionary
from lockon.jit import kernel
from lockon.result import Sketch

_BAR = 0.6  # the length of the bar drawn for an element, as a share of its kernel's side


@dataclass(frozen=True)
class Perturbation:
    """How far an element may move to find its edge. Zero for both makes the template rigid."""

    shift: int = 2
    """Pixels, along the element's normal."""
    turn: int = 2
    """Steps of orientation."""

    def __post_init__(self) -> None:
        if not (0 <= self.shift <= 16 and 0 <= self.turn <= 8):
            raise UsageError("an element may shift by 0 to 16 pixels and turn by 0 to 8 steps")


@cache
def moves(perturbation: Perturbation, orientations: int) -> Array:
    """(K, moves, 3): for each orientation, the orientation, row step and column step of each move, smallest first."""
    shifts, turns = (range(-reach, reach + 1) for reach in (perturbation.shift, perturbation.turn))
    shift, turn = np.array(sorted(((d, j) for d in shifts for j in turns), key=lambda m: abs(m[0]) + abs(m[1]))).T
    own = np.arange(orientations)[:, None]
    angle = own * np.pi / orientations
    steps = (np.floor(shift * wave(angle) + 0.5) for wave in (np.cos, np.sin))
    return np.stack([(own + turn) % orientations, *steps], axis=-1).astype(np.int64)


def pool(responses: Array, perturbation: Perturbation) -> Array:
    """MAX1: at each orientation and pixel of (K, H, W) `responses`, the best that an element there can move to."""
    shifts = moves(Perturbation(perturbation.shift, 0), len(responses))
    (_, height, width), margin = responses.shape, perturbation.shift
    pooled, turned = (
        np.empty(responses.shape, np.float32),
        np.zeros((height + 2 * margin, width + 2 * margin), np.int32),
    )
    _pool(ranks(responses), shifts, perturbation.turn, turned, ranks(pooled))
    return pooled


def ranks(responses: Array) -> Array:
    """Responses are never negative, so their bits order them as integers do, whose maximum is three times as fast."""
    return np.ascontiguousarray(responses, np.float32).view(np.int32)


def score_map(pooled: Array, elements: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """SUM2: the weighted sum of the elements' responses, for each top-left corner at which a `shape` lattice fits."""
    rows, columns = max(pooled.shape[1] - shape[0] + 1, 0), max(pooled.shape[2] - shape[1] + 1, 0)
    return _sum_shifted(pooled, elements, np.asarray(weights, np.float32), rows, columns)


def features_at(pooled: Array, elements: Array, corners: Array) -> Array:
    """(corners, elements): the deformed template's responses with its top-left at each (row, column)."""
    _, height, width = pooled.shape
    starts = np.asarray(corners).reshape(-1, 2) @ (width, 1)
    return np.asarray(pooled.take(starts[:, None] + elements @ (height * width, width, 1)))


def trace(
    responses: Array, elements: Array, corner: tuple[int, int], perturbation: Perturbation
) -> tuple[Array, Array]:
    """Where each element moved to, on the lattice whose top-left is at `corner`, and its response there."""
    options: Array = moves(perturbation, len(responses))[elements[:, 0]] + (elements * (0, 1, 1))[:, None]
    rows, columns = options[..., 1] + corner[0], options[..., 2] + corner[1]
    inside_rows, inside_columns = rows.clip(0, responses.shape[1] - 1), columns.clip(0, responses.shape[2] - 1)
    inside = (rows == inside_rows) & (columns == inside_columns)
    found = np.where(inside, responses[options[..., 0], inside_rows, inside_columns], -1)
    each, best = np.arange(len(elements)), found.argmax(axis=1)
    return options[each, best], found[each, best]


def sketch_of(elements: Array, strengths: Array, dictionary: Dictionary, shape: tuple[int, int], box: Box) -> Sketch:
    """A bar along each element, with the lattice stretched over `box`. Brightness is the root of the response."""
    angles = dictionary.angles[elements[:, 0]]
    reach = _BAR * dictionary.half * np.column_stack([np.cos(angles), -np.sin(angles)])
    centres, step = elements[:, [2, 1]] + 0.5, (box.w / shape[1], box.h / shape[0])
    ends = ((centres + side * reach) * step + (box.x, box.y) for side in (-1, 1))
    return Sketch(np.column_stack([*ends, np.sqrt(np.clip(strengths / dictionary.saturation, 0, 1))]))


@kernel
def _pool(responses: Array, shifts: Array, turn: int, turned: Array, pooled: Array) -> None:
    """The moves are a product of turns and shifts, so the maximum is taken over one and then over the other.

    `turned` is one plane with a margin of zeros. Each way has an odd number of moves, which are taken in pairs.
    """
    orientations, height, width = responses.shape
    margin = shifts.shape[1] // 2
    for k in range(orientations):
        for y in range(height):
            for x in range(width):
                turned[y + margin, np.uint64(x + margin)] = responses[k, y, x]
            for j in range(1, turn + 1):
                left, right = (k - j) % orientations, (k + j) % orientations
                for x in range(width):
                    at = np.uint64(x + margin)
                    turned[y + margin, at] = max(turned[y + margin, at], responses[left, y, x], responses[right, y, x])
        for y in range(height):
            for x in range(width):
                pooled[k, y, x] = turned[y + margin, np.uint64(x + margin)]
            for j in range(1, shifts.shape[1], 2):
                row, column = y + margin + shifts[k, j, 1], margin + shifts[k, j, 2]
                other_row, other_column = y + margin + shifts[k, j + 1, 1], margin + shifts[k, j + 1, 2]
                for x in range(width):
                    one, other = turned[row, np.uint64(x + column)], turned[other_row, np.uint64(x + other_column)]
                    pooled[k, y, x] = max(pooled[k, y, x], one, other)


@kernel
def _sum_shifted(pooled: Array, elements: Array, weights: Array, rows: int, columns: int) -> Array:
    scores = np.zeros((rows, columns), np.float32)
    for y in range(rows):
        total = scores[y]
        for e in range(len(elements)):
            row, weight = pooled[elements[e, 0], elements[e, 1] + y, elements[e, 2] :], weights[e]
            for x in range(columns):
                total[x] += weight * row[x]
    return scores
