"""The geometry of one frame: which blobs are whose, and where those who share a blob stand in it."""

from collections import defaultdict

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area, enclosing, iou
from lockon.locking.contender import Contender

PART = 0.3  # a blob with less than this share of a mover's mass is a fragment of it, not the whole
MINOR = 0.1  # share of the largest mover's mass below which another is taken for clutter

_TOUCH = 0.25  # share of the smaller box that must overlap for a blob to be a mover's
_LOOKS = 0.6  # weight of appearance beside overlap when blobs are handed out
_LEAST_FIT = 1e-3  # of a blob within reach, so that it is handed out even with no overlap or likeness
# What is added to the width of a mover's box when its blob is sought. Half as much is added to the height.
_REACH_PIXELS = 4
_REACH_SIDES = 0.2
_REACH_RATE = 1.2  # sides more for each second hidden
_MAX_DOUBT = 1.0  # seconds hidden after which the reach stops growing
_LOOSE = 1.2  # growth of a group's outline within which its fragments lie
_WITHIN = 0.6  # share of a fragment that lies there
_SIDE_GAP = 2  # pixels: a sizeable blob this far to one side of another is another body
_GAP = 0.2  # a blob this far above or below another, as a share of that one's length, is no part of it


def hand_out(contenders: list[Contender], boxes: Array, masses: Array, shares: Array) -> dict[int, list[Contender]]:
    """Give each mover its main blob: one each as far as they go round, and shared otherwise."""
    owners: dict[int, list[Contender]] = defaultdict(list)
    if not contenders or not len(boxes):
        return owners
    expected = np.array([contender.box for contender in contenders])[:, None]
    reach = np.array([_reach(contender) for contender in contenders])[:, None]
    touching = common_area(reach, boxes) > _TOUCH * np.minimum(_areas(expected), _areas(boxes))
    usual = np.array([contender.mass for contender in contenders])[:, None]
    looks = np.array([np.zeros(len(boxes)) if c.surface is None else shares @ c.surface.ravel() for c in contenders])
    fit = np.where(touching, iou(expected, boxes) + _LOOKS * looks * np.minimum(masses / usual, 1) + _LEAST_FIT, 0)
    whole = np.where(masses > PART * usual, fit, 0)
    placed = set()
    while whole.max() > 0:
        mover, blob = np.unravel_index(whole.argmax(), whole.shape)
        owners[int(blob)].append(contenders[mover])
        whole[mover], whole[:, blob] = 0, 0
        placed.add(int(mover))
    inside = np.where(touching, common_area(expected, boxes) * (masses / _areas(boxes)), 0)
    for index, contender in enumerate(contenders):
        if index not in placed and inside[index].max() > 0:
            owners[int(inside[index].argmax())].append(contender)
    return owners


def fragments(group: list[Contender], main: int, free: set[int], boxes: Array, masses: Array) -> list[int]:
    """The unclaimed blobs that are parts of the group's members: in their boxes, and no body apart from `main`."""
    outline = enclosing([contender.box for contender in group]).grown(_LOOSE)
    inside = common_area(outline, boxes) > _WITHIN * _areas(boxes)
    left, top, width, height = boxes[main]
    shared_x = np.minimum(boxes[:, 0] + boxes[:, 2], left + width) - np.maximum(boxes[:, 0], left)
    shared_y = np.minimum(boxes[:, 1] + boxes[:, 3], top + height) - np.maximum(boxes[:, 1], top)
    beside = (shared_x < -_SIDE_GAP) & (shared_y > 0.5 * height) & (masses > PART * masses[main])
    beyond = (shared_y < -_GAP * max(width, height)) & (masses > MINOR * masses[main])
    return [blob for blob in sorted(free) if inside[blob] and not beside[blob] and not beyond[blob]]


def place_in_crowd(group: list[Contender], crowd: Box, elapsed: float) -> None:
    """Keep everybody on course, but inside the crowd's outline, and with the outermost on its edges."""
    boxes = np.array([contender.box for contender in group])
    low, high = np.array(crowd[:2]), np.add(crowd[:2], crowd[2:])
    corners, sizes = boxes[:, :2], boxes[:, 2:]
    for axis in range(2):
        first, last = corners[:, axis].argmin(), (corners + sizes)[:, axis].argmax()
        if first != last:
            corners[first, axis] += (low[axis] - corners[first, axis]) / 2
            corners[last, axis] += (high[axis] - sizes[last, axis] - corners[last, axis]) / 2
    corners[:] = np.clip(corners, np.minimum(low, high - sizes), np.maximum(low, high - sizes))
    for contender, box in zip(group, boxes.tolist(), strict=True):
        contender.see_in_crowd(Box(*box), elapsed)


def _areas(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2] * boxes[..., 3])


def _reach(contender: Contender) -> Box:
    """Where it could be: further from its prediction the longer it has been hidden."""
    doubt = min(contender.unseen_for + contender.crowded_for, _MAX_DOUBT)
    margin = _REACH_PIXELS + contender.box.side * (_REACH_SIDES + _REACH_RATE * doubt)
    return Box.around(*contender.box.centre, contender.box.w + margin, contender.box.h + margin / 2)
