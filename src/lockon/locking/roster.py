"""Who is who: matching each frame's blobs to the movers already known, through crossings, splits and pauses."""

from collections import defaultdict
from itertools import combinations, count

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area, enclosing, iou
from lockon.features.movers import Movement
from lockon.locking.contender import Contender
from lockon.locking.patches import PatchLattice
from lockon.trackers.trajectory import Trajectory

_MAX_CONTENDERS = 12  # bounds the cost of a frame
_OPENING = 1.0  # seconds: whoever is seen this early was there when the follow began
_TOUCH = 0.25  # share of the smaller box that must overlap for a blob to be a mover's
_PART = 0.3  # a blob with less than this share of a mover's mass is a fragment of it, not the whole
_MINOR = 0.1  # share of the largest mover's mass below which another is taken for clutter
_GAP = 0.2  # a blob this far above or below another, as a share of that one's length, is no part of it
_UNSETTLED = 0.8  # seconds after two movers have become one in which it may yet prove to be a group
_LOOKS = 0.6  # weight of appearance beside overlap when blobs are handed out
_MAX_PAUSE = 2.0  # seconds that a mover may go unseen
_PROVEN = 1.0  # seconds alone after which a small mover is taken for a whole one
_MAX_HUDDLE = 1.2  # seconds that two boxes may coincide before they count as one mover
_STOOD_STILL = 0.3  # the chance that a mover who first shows inside the opening view was standing there all along


class Roster:
    def __init__(self) -> None:
        self.contenders: list[Contender] = []
        self._ids = count(1)
        self.age = self._deserted_for = 0.0
        self._to_opening_view = np.eye(3)

    def update(self, movement: Movement, lattice: PatchLattice, elapsed: float) -> None:
        height, width = movement.mask.shape
        self.age += elapsed
        self._to_opening_view = self._to_opening_view @ np.linalg.inv(movement.motion)
        for contender in self.contenders:
            contender.predict(movement.motion, elapsed)
        labels, boxes, masses = movement.blobs
        free = set(range(len(boxes)))
        owners = self._hand_out(boxes, masses, lattice.blob_shares(labels, len(boxes)))
        free -= set(owners)
        for blob, group in owners.items():
            parts = [blob, *_fragments(group, blob, free, boxes, masses)]
            free -= set(parts)
            group = self._fold(group, float(masses[parts].sum()))
            if len(group) == 1:
                group[0].see_alone(movement.outline(parts), float(masses[parts].sum()), elapsed)
            else:
                _place_in_crowd(group, movement.outline(parts), elapsed)
        self._drop_departed(width, height)
        self._clear_shadows()
        self._admit(sorted(free, key=lambda blob: -masses[blob]), boxes, masses, width, height)

        self._deserted_for = 0.0 if self.persistent() else self._deserted_for + elapsed
        if self._deserted_for > 2 * _OPENING:
            self._start_over()

    def persistent(self) -> list[Contender]:
        """Those of some size who have been in view since the follow began."""
        settled = [contender for contender in self.contenders if contender.age >= _OPENING / 2]
        largest = max((contender.mass for contender in settled), default=0.0)
        return [c for c in settled if self.age >= _OPENING and c.origin > 0.5 and c.mass > _MINOR * largest]

    def _start_over(self) -> None:
        """All have left: the follow begins again with whoever is in view."""
        self.age, self._deserted_for, self._to_opening_view = 0.0, 0.0, np.eye(3)
        for contender in self.contenders:
            contender.origin = 1.0

    def _hand_out(self, boxes: Array, masses: Array, shares: Array) -> dict[int, list[Contender]]:
        """Give each mover its main blob: one each as far as they go round, and shared otherwise."""
        owners: dict[int, list[Contender]] = defaultdict(list)
        if not self.contenders or not len(boxes):
            return owners
        expected = np.array([contender.box for contender in self.contenders])[:, None]
        reach = np.array([_reach(contender) for contender in self.contenders])[:, None]
        touching = common_area(reach, boxes) > _TOUCH * np.minimum(_areas(expected), _areas(boxes))
        usual = np.array([contender.mass for contender in self.contenders])[:, None]
        looks = np.array(
            [np.zeros(len(boxes)) if c.surface is None else shares @ c.surface.ravel() for c in self.contenders]
        )
        fit = np.where(touching, iou(expected, boxes) + _LOOKS * looks * np.minimum(masses / usual, 1) + 1e-3, 0)
        whole = np.where(masses > _PART * usual, fit, 0)
        placed = set()
        while whole.max() > 0:
            mover, blob = np.unravel_index(whole.argmax(), whole.shape)
            owners[int(blob)].append(self.contenders[mover])
            whole[mover], whole[:, blob] = 0, 0
            placed.add(int(mover))
        inside = np.where(touching, common_area(expected, boxes) * (masses / _areas(boxes)), 0)
        for index, contender in enumerate(self.contenders):
            if index not in placed and inside[index].max() > 0:
                owners[int(inside[index].argmax())].append(contender)
        return owners

    def _drop_departed(self, width: int, height: int) -> None:
        def stays(contender: Contender) -> bool:
            inside = contender.box.share_inside(width, height)
            at_edge = contender.box.grown(1.3, 1.1).share_inside(width, height) < 0.95
            patience = min(0.3 if at_edge else _MAX_PAUSE, contender.age - contender.unseen_for + 0.1)
            return inside > 0.25 and contender.unseen_for <= patience

        self.contenders = [contender for contender in self.contenders if stays(contender)]

    def _fold(self, group: list[Contender], mass: float) -> list[Contender]:
        """The distinct movers among those that share a blob. Parts of one body, and long companions, become one."""
        largest, *others = sorted(group, key=lambda contender: -contender.mass)
        kept = [largest]
        for other in others:
            part = other.mass < _PART * mass and (other.alone_in_all < _PROVEN or other.mass < _MINOR * mass)
            stacked = abs(other.box.centre[0] - largest.box.centre[0]) < 0.5 * largest.box.w and other.age < _OPENING
            if part or stacked or min(other.crowded_for, largest.crowded_for) > _MAX_HUDDLE:
                self._absorb(largest, other)
            else:
                kept.append(other)
        return kept

    def _absorb(self, whole: Contender, part: Contender) -> None:
        share = min(part.mass / (_MINOR * whole.mass), 1) ** 2
        if part.origin * share > whole.origin:
            whole.origin, whole.age = part.origin * share, max(whole.age, part.age)
        if part.mass > _PART * whole.mass and part.alone_in_all + part.crowded_for > _OPENING / 2:
            whole.alone_for = -_UNSETTLED
        self.contenders.remove(part)

    def _clear_shadows(self) -> None:
        """Fold whatever has vanished inside a larger mover into it."""
        for large, small in combinations(sorted(self.contenders, key=lambda contender: -contender.mass), 2):
            hidden = small.unseen_for and not large.unseen_for and small.mass < _PART * large.mass
            if (
                hidden
                and small in self.contenders
                and common_area(large.box.grown(1.3), small.box) > 0.5 * small.box.area
            ):
                self._absorb(large, small)

    def _admit(self, blobs: list[int], boxes: Array, masses: Array, width: int, height: int) -> None:
        for blob in blobs:
            box, mass = Box(*boxes[blob].tolist()), float(masses[blob])
            if len(self.contenders) == _MAX_CONTENDERS:
                weakest = min(self.contenders, key=lambda contender: contender.mass * (contender.presence + 0.1))
                if weakest.mass * (weakest.presence + 0.1) > 0.1 * mass:
                    return
                self.contenders.remove(weakest)
            self.contenders.append(
                Contender(next(self._ids), Trajectory(box), mass, self._origin(box, mass, width, height))
            )

    def _origin(self, box: Box, mass: float, width: int, height: int) -> float:
        """The chance that a new blob is somebody who was in view from the start."""
        if self.age <= _OPENING or not self.contenders:
            return 1.0
        if box.shifted(-2, -2).share_inside(width - 4, height - 4) < 1:
            return 0.0
        parents = [
            c.origin for c in self.contenders if c.mass > _PART * mass and common_area(c.box.grown(1.5, 1.1), box)
        ]
        stood = _STOOD_STILL * (box.carried(self._to_opening_view).share_inside(width, height) > 0.5)
        return max([stood, *parents])


def _areas(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2] * boxes[..., 3])


def _reach(contender: Contender) -> Box:
    """Where it could be: further from its prediction the longer it has been hidden."""
    doubt = min(contender.unseen_for + contender.crowded_for, 1.0)
    margin = 4 + contender.box.side * (0.2 + 1.2 * doubt)
    return Box.around(*contender.box.centre, contender.box.w + margin, contender.box.h + margin / 2)


def _fragments(group: list[Contender], main: int, free: set[int], boxes: Array, masses: Array) -> list[int]:
    """The unclaimed blobs that are parts of the group's members: in their boxes, and no body apart from `main`."""
    outline = enclosing([contender.box for contender in group]).grown(1.2)
    inside = common_area(outline, boxes) > 0.6 * _areas(boxes)
    left, top, width, height = boxes[main]
    shared_x = np.minimum(boxes[:, 0] + boxes[:, 2], left + width) - np.maximum(boxes[:, 0], left)
    shared_y = np.minimum(boxes[:, 1] + boxes[:, 3], top + height) - np.maximum(boxes[:, 1], top)
    beside = (shared_x < -2) & (shared_y > 0.5 * height) & (masses > _PART * masses[main])
    beyond = (shared_y < -_GAP * max(width, height)) & (masses > _MINOR * masses[main])
    return [blob for blob in sorted(free) if inside[blob] and not beside[blob] and not beyond[blob]]


def _place_in_crowd(group: list[Contender], crowd: Box, elapsed: float) -> None:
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
