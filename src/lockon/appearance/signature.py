"""What a box looks like, in terms that outlast a change of pose: the colours and edges of its horizontal stripes."""

import math
from collections.abc import Sequence

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame
from lockon.jit import kernel, subroutine

# Saved targets hold signatures, so a change to any of these needs a new file format.
STRIPES = 6
_LEVELS, _TINTS = 6, 7  # bins of brightness, and of each of the two colour differences
COLOURS = _LEVELS * _TINTS * _TINTS
_NEUTRAL = np.s_[_TINTS**2 // 2 : STRIPES * COLOURS : _TINTS**2]
_DIRECTIONS = 4
LENGTH = STRIPES * (COLOURS + 2 * _DIRECTIONS)
_ROWS, _COLUMNS, _FLANK = 36, 16, 4  # samples down and across the box, and on each side of it
_HALF_TINT = 4.0  # grey levels of tint that reach half way to the last bin; dark clothes differ by little more
_SURROUND_WEIGHT = 1.5  # how strongly a colour that is also beside the box is discounted
_EDGE_SHARE, _LEAST_EDGE = 0.2, 1e-3


def signatures(frame: Frame, boxes: Sequence[Box]) -> Array:
    """(n, LENGTH) unit rows. The product of two is their similarity, in 0..1: a mean Bhattacharyya coefficient."""
    width = _COLUMNS + 2 * _FLANK
    rows = [_signature(frame.patch(box.grown(width / _COLUMNS, 1), width, _ROWS)) for box in boxes]
    table = np.array(rows, np.float32).reshape(-1, LENGTH)
    return table if has_colour(frame) else greyed(table)


def has_colour(frame: Frame) -> bool:
    """Grey video keeps a trace of tint from its compression."""
    sample = frame.overview[::8, ::8].astype(np.int16)
    return bool(np.abs(sample[..., ::2] - sample[..., 1:2]).max() > _HALF_TINT)


def greyed(rows: Array) -> Array:
    """Signatures, or rows that begin with one, as a grey picture would give them: all tints in the neutral bin."""
    grey, bins = rows.copy(), rows[:, : STRIPES * COLOURS].reshape(len(rows), STRIPES * _LEVELS, _TINTS**2)
    grey[:, : STRIPES * COLOURS] = 0
    grey[:, _NEUTRAL] = np.linalg.norm(bins, axis=2)
    return grey


def is_grey(rows: Array) -> Array:
    return np.asarray(np.square(rows[:, _NEUTRAL]).sum(axis=1) > 0.999 * (1 - _EDGE_SHARE))


def stripe_colours(rows: Array) -> Array:
    """The mean colour histogram of each stripe over some signatures, as (STRIPES, COLOURS)."""
    shares = np.square(rows[:, : STRIPES * COLOURS]).mean(axis=0).reshape(STRIPES, COLOURS)
    return np.asarray(shares * STRIPES / (1 - _EDGE_SHARE))


def colour_bins(picture: Array) -> Array:
    """The nearest colour bin of each pixel."""
    bins = np.empty(picture.shape[:2], np.int32)
    _find_bins(picture, bins)
    return bins


@kernel
def _find_bins(picture: Array, bins: Array) -> None:
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            level, red, blue = _place(picture[y, x, 0], picture[y, x, 1], picture[y, x, 2])
            bins[y, x] = (int(level + 0.5) * _TINTS + int(red + 0.5)) * _TINTS + int(blue + 0.5)


@subroutine
def _place(red: float, green: float, blue: float) -> tuple[float, float, float]:
    """A colour's position among the bins. They are finest near black and near grey, where most clothes are."""
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    half = _HALF_TINT * (1 + luma / 100)
    redness, blueness, middle = red - luma, blue - luma, (_TINTS - 1) / 2
    return (
        math.sqrt(luma / 256) * (_LEVELS - 1),
        middle * (1 + redness / (abs(redness) + half)),
        middle * (1 + blueness / (abs(blueness) + half)),
    )


def _signature(patch: Array) -> Array:
    """Square roots of each stripe's colour shares, less what its flanks also show, then of the edges' shares."""
    inside, beside = np.zeros((STRIPES, COLOURS)), np.zeros((STRIPES, COLOURS))
    levels, edges = np.empty(patch.shape[:2]), np.full(STRIPES * 2 * _DIRECTIONS, _LEAST_EDGE)
    signature = np.zeros(LENGTH, np.float32)
    _colour_shares(patch, inside, beside, levels, signature)
    signature[STRIPES * COLOURS :] = _EDGE_SHARE * (edges * (1 / _add_edges(levels, edges)))
    return np.sqrt(signature)


@kernel
def _colour_shares(patch: Array, inside: Array, beside: Array, levels: Array, signature: Array) -> None:
    """Also leaves each pixel's brightness in `levels`."""
    for y in range(_ROWS):
        stripe = y * STRIPES // _ROWS
        for x in range(patch.shape[1]):
            level, red, blue = _place(patch[y, x, 0], patch[y, x, 1], patch[y, x, 2])
            levels[y, x] = level
            offset = (2 * x + 1 - patch.shape[1]) / _COLUMNS
            if abs(offset) > 1:
                _spread(beside, stripe, level, red, blue, _SURROUND_WEIGHT / (2 * _FLANK))
            else:  # a biweight kernel, which sums to 1 along a row
                _spread(inside, stripe, level, red, blue, (1 - offset**2) ** 2 * 15 / (8 * _COLUMNS))
    for stripe in range(STRIPES):
        total = 0.0
        for colour in range(COLOURS):
            share = inside[stripe, colour]
            if share > 0:
                inside[stripe, colour] = share * (share / (share + beside[stripe, colour])) ** 2
                total += inside[stripe, colour]
        for colour in range(COLOURS):
            signature[stripe * COLOURS + colour] = inside[stripe, colour] * (1 - _EDGE_SHARE) / (STRIPES * total)


@subroutine
def _spread(histograms: Array, stripe: int, level: float, red: float, blue: float, weight: float) -> None:
    """Share `weight` among the eight bins around a position."""
    first = (int(level) * _TINTS + int(red)) * _TINTS + int(blue)
    level, red, blue = level - int(level), red - int(red), blue - int(blue)
    for i in range(2):
        for j in range(2):
            part = weight * (level if i else 1 - level) * (red if j else 1 - red)
            histograms[stripe, first + (i * _TINTS + j) * _TINTS] += part * (1 - blue)
            histograms[stripe, first + (i * _TINTS + j) * _TINTS + 1] += part * blue


@kernel
def _add_edges(levels: Array, energy: Array) -> float:
    """To the even `energy` of each direction, for the middle and the rim of each stripe. Gives the total."""
    total = len(energy) * energy[0]
    for y in range(1, _ROWS - 1):
        for x in range(_FLANK, _FLANK + _COLUMNS):
            dx, dy = levels[y, x + 1] - levels[y, x - 1], levels[y + 1, x] - levels[y - 1, x]
            rim = abs(2 * x + 1 - levels.shape[1]) > _COLUMNS // 2
            direction = 0 if abs(dx) > 2 * abs(dy) else 1 if abs(dy) > 2 * abs(dx) else 2 + (dx * dy > 0)
            energy[(y * STRIPES // _ROWS * 2 + rim) * _DIRECTIONS + direction] += dx * dx + dy * dy
            total += dx * dx + dy * dy
    return float(total)
