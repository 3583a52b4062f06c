"""A region of a frame as the network sees it: the objects in it, and the features of any box."""

import math
from typing import NamedTuple

import numpy as np

from lockon.appearance.network import STRIDES, Network
from lockon.arrays import Array
from lockon.box import Box, common_area, iou
from lockon.frame import Frame
from lockon.jit import kernel, subroutine

FEATURES = 64 + 96  # channels at strides 8 and 16
WHOLE_AREA = 320 * 192  # pixels at which a whole frame is seen, whatever its size
_CLOSE_SIDE = 128  # pixels of a close-up
_CLOSE_CONTEXT = 2.2  # a close-up's side over its subject's longer one
_SPECK = 0.05  # share of the frame's side that a subject is given at least, since a speck may be a part of something
_LEAST_SCORE = 0.2
_MOST_CELLS = 200
_SAME = 0.45  # overlap from which two boxes are of one object
_WITHIN = 0.8  # share of a box inside a better one, from which it is a part of that
_AS_GOOD = 0.08  # unless its score is within this of the other's, as where that one is around two people
_CUT = 2.0  # pixels of a view: a box this near to its border goes on beyond it


class Objects(NamedTuple):
    boxes: Array
    """(n, 4), in pixels of the frame."""
    scores: Array
    """The overlap that each is expected to have with a subject: a person, an animal, a vehicle or the like."""
    alive: Array
    """The probability that it is a person or an animal, if it is a subject."""

    def chosen(self, rows: Array) -> Objects:
        return Objects(*(column[rows] for column in self))


NO_OBJECTS = Objects(np.empty((0, 4)), np.empty(0), np.empty(0))


class View:
    def __init__(self, network: Network, frame: Frame, region: Box, width: int, height: int) -> None:
        self.region, self._network, self._bounds = region, network, frame.bounds
        self._pixel = np.array([region.w / width, region.h / height])
        self.maps = network.backbone.trunk(frame.patch(region, width, height)[None])

    @classmethod
    def whole(cls, network: Network, frame: Frame, region: Box | None = None, scale: float = 1.0) -> View:
        """The frame, or a `region` of the same shape, at `scale` times the usual size."""
        step, scale = STRIDES[-1], scale * math.sqrt(WHOLE_AREA) / frame.bounds.side
        width, height = (step * max(round(side * scale / step), 1) for side in (frame.width, frame.height))
        return cls(network, frame, region or frame.bounds, width, height)

    @classmethod
    def close_up(
        cls, network: Network, frame: Frame, subject: Box, context: float = _CLOSE_CONTEXT, pixels: int = _CLOSE_SIDE
    ) -> View:
        """A square of `pixels` around the subject, moved into the frame and cut down to it."""
        side, size = _close_side(frame, subject, context), np.array(frame.bounds[2:])
        sides = np.minimum(side, size)
        width, height = (STRIDES[-1] * np.maximum(np.rint(sides / side * pixels / STRIDES[-1]), 1)).astype(int).tolist()
        centre = np.clip(subject.centre, sides / 2, size - sides / 2)
        return cls(network, frame, Box.around(*centre, *sides), width, height)

    def objects(self) -> Objects:
        """Every cell's box, many to an object. Those that a close-up cuts short are left out."""
        cells, top = [], self._network.backbone.top(self.maps[1])
        for (level,), stride in zip(self._network.object_head(*self.maps, *top), STRIDES, strict=True):
            rows, columns = np.nonzero(level[0] > math.log(_LEAST_SCORE / (1 - _LEAST_SCORE)))
            values, centres = level[:, rows, columns].T, np.column_stack([columns, rows]) + 0.5
            reach = np.exp(values[:, 2:])
            cells.append(
                np.hstack([values[:, :2], stride * (centres - reach[:, :2]), stride * (centres + reach[:, 2:])])
            )
        table = np.vstack(cells)
        table = table[np.argsort(-table[:, 0], kind="stable")[:_MOST_CELLS]]
        first, last, size = np.array(self.region[:2]), np.add(self.region[:2], self.region[2:]), self._bounds[2:]
        low, high = (np.clip(first + corner * self._pixel, 0, size) for corner in (table[:, 2:4], table[:, 4:]))
        margin = _CUT * self._pixel
        cut = ((low < first + margin) & (first > margin)) | ((high > last - margin) & (last < size - margin))
        return Objects(np.hstack([low, high - low]), *1 / (1 + np.exp(-table[:, :2].T))).chosen(
            ~(cut | (high <= low)).any(axis=1)
        )

    def features(self, boxes: Array) -> Array:
        """(n, FEATURES) unit rows: how the mean features in each box differ from those of the whole view."""
        cells = (boxes - (*self.region[:2], 0, 0)) / np.tile(self._pixel, 2)
        parts = [_contrasts(level[0], cells / stride) for level, stride in zip(self.maps, STRIDES, strict=False)]
        return np.asarray(np.hstack(parts) / np.float32(math.sqrt(len(parts))))


def magnification(frame: Frame, subject: Box) -> float:
    """How much larger a close-up shows `subject` than the whole view does."""
    return _CLOSE_SIDE / _close_side(frame, subject, _CLOSE_CONTEXT) * frame.bounds.side / math.sqrt(WHOLE_AREA)


def distinct(found: list[Objects], most: int) -> Objects:
    """One box to an object, best first: the mean of all that agree with the best, weighted by their scores."""
    every = Objects(*map(np.concatenate, zip(NO_OBJECTS, *found, strict=True)))
    left = every.scores.copy()
    kept: list[tuple[Array, float, float]] = []
    while len(kept) < most and left.any():
        best = left.argmax()
        overlap = iou(every.boxes[best], every.boxes)
        votes = (left * overlap) ** 4 * (overlap > _SAME)
        if votes.any():
            votes /= votes.sum()
            kept.append((votes @ every.boxes, left[best], votes @ every.alive))
        within = common_area(every.boxes[best], every.boxes) >= _WITHIN * every.boxes[:, 2] * every.boxes[:, 3]
        left[(overlap > _SAME) | (within & (left < left[best] - _AS_GOOD))] = 0
    return Objects(*map(np.array, zip(*kept, strict=True))) if kept else NO_OBJECTS


def _close_side(frame: Frame, subject: Box, context: float) -> float:
    return context * max(subject.w, subject.h, _SPECK * frame.bounds.side)


def _contrasts(level: Array, boxes: Array) -> Array:
    """For boxes in cells, unit rows of each channel's mean, weighted to the box's middle, less its plain mean."""
    channels, rows, columns = level.shape
    contrasts, weights = np.empty((len(boxes), channels), np.float32), np.empty(rows * columns, np.float32)
    _weigh(level.reshape(channels, -1), boxes, np.empty(columns), np.empty(rows), weights, contrasts)
    return contrasts


@kernel
def _weigh(level: Array, boxes: Array, across: Array, down: Array, weights: Array, contrasts: Array) -> None:
    """`level` has a row of cells for each channel. `across`, `down` and `weights` are scratch."""
    for box in range(len(boxes)):
        _profile(boxes[box, 0] + boxes[box, 2] / 2, boxes[box, 2] / 2, across)
        _profile(boxes[box, 1] + boxes[box, 3] / 2, boxes[box, 3] / 2, down)
        for row in range(len(down)):
            for column in range(len(across)):
                weights[row * len(across) + column] = down[row] * across[column] - 1 / len(weights)
        power = np.float32(0)
        for channel in range(len(level)):
            total = np.float32(0)
            for cell in range(len(weights)):
                total += weights[cell] * level[channel, cell]
            contrasts[box, channel] = total
            power += total * total
        for channel in range(len(level)):
            contrasts[box, channel] /= math.sqrt(power) + 1e-6


@subroutine
def _profile(centre: float, half: float, weights: Array) -> None:
    total = 0.0
    for cell in range(len(weights)):
        weights[cell] = math.exp(-2 * ((cell + 0.5 - centre) / max(half, 1.0)) ** 2) + 1e-12
        total += weights[cell]
    for cell in range(len(weights)):
        weights[cell] /= total
