"""Who is who: admitting, merging and dropping movers, through crossings, splits and pauses."""

from itertools import combinations, count

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.features.movers import Movement
from lockon.locking.assignment import MINOR, PART, fragments, hand_out, place_in_crowd
from lockon.locking.contender import Contender
from lockon.locking.patches import PatchLattice
from lockon.trackers.trajectory import Trajectory

_MAX_CONTENDERS = 12  # bounds the cost of a frame
_OUSTED = 0.1  # in a full roster, the weakest gives way if its strength is at most this share of a newcomer's mass
_LEAST_PRESENCE = 0.1  # added to presence in a mover's strength, so that one just admitted has some
_OPENING = 1.0  # seconds: whoever is seen this early was there when the follow began
_STOOD_STILL = 0.3  # the chance that a mover who first shows inside the opening view was standing there all along
_BORDER = 2  # pixels: a blob that first shows this near the border has come in from outside
_NEAR = (1.5, 1.1)  # growth of a box, across and down, within which a new blob has split off it

_MAX_PAUSE = 2.0  # seconds that a mover may go unseen
_EDGE_PAUSE = 0.3  # and one at the edge, who has more likely left
_GRACE = 0.1  # seconds that a pause may outlast the time for which the mover had been seen
_NEXT_STEP = (1.3, 1.1)  # growth of a box, across and down, that shows whether it is at the edge
_CLEAR_OF_EDGE = 0.95  # share of that grown box in the picture
_IN_VIEW = 0.25  # share of a box in the picture, below which its mover has left

_PROVEN = 1.0  # seconds alone after which a small mover is taken for a whole one
_MAX_HUDDLE = 1.2  # seconds that two boxes may coincide before they count as one mover
_UNSETTLED = 0.8  # seconds after two movers have become one in which it may yet prove to be a group
_SHADOW = 1.3  # growth of a box within which a small mover that vanishes was a part of it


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
        owners = hand_out(self.contenders, boxes, masses, lattice.blob_shares(labels, len(boxes)))
        free -= set(owners)
        for blob, group in owners.items():
            parts = [blob, *fragments(group, blob, free, boxes, masses)]
            free -= set(parts)
            group = self._fold(group, float(masses[parts].sum()))
            if len(group) == 1:
                group[0].see_alone(movement.outline(parts), float(masses[parts].sum()), elapsed)
            else:
                place_in_crowd(group, movement.outline(parts), elapsed)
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
        return [c for c in settled if self.age >= _OPENING and c.origin > 0.5 and c.mass > MINOR * largest]

    def _start_over(self) -> None:
        """All have left: the follow begins again with whoever is in view."""
        self.age, self._deserted_for, self._to_opening_view = 0.0, 0.0, np.eye(3)
        for contender in self.contenders:
            contender.origin = 1.0

    def _drop_departed(self, width: int, height: int) -> None:
        def stays(contender: Contender) -> bool:
            inside = contender.box.share_inside(width, height)
            at_edge = contender.box.grown(*_NEXT_STEP).share_inside(width, height) < _CLEAR_OF_EDGE
            patience = min(_EDGE_PAUSE if at_edge else _MAX_PAUSE, contender.age - contender.unseen_for + _GRACE)
            return inside > _IN_VIEW and contender.unseen_for <= patience

        self.contenders = [contender for contender in self.contenders if stays(contender)]

    def _fold(self, group: list[Contender], mass: float) -> list[Contender]:
        """The distinct movers among those that share a blob. Parts of one body, and long companions, become one."""
        largest, *others = sorted(group, key=lambda contender: -contender.mass)
        kept = [largest]
        for other in others:
            part = other.mass < PART * mass and (other.alone_in_all < _PROVEN or other.mass < MINOR * mass)
            stacked = abs(other.box.centre[0] - largest.box.centre[0]) < 0.5 * largest.box.w and other.age < _OPENING
            if part or stacked or min(other.crowded_for, largest.crowded_for) > _MAX_HUDDLE:
                self._absorb(largest, other)
            else:
                kept.append(other)
        return kept

    def _absorb(self, whole: Contender, part: Contender) -> None:
        share = min(part.mass / (MINOR * whole.mass), 1) ** 2
        if part.origin * share > whole.origin:
            whole.origin, whole.age = part.origin * share, max(whole.age, part.age)
        if part.mass > PART * whole.mass and part.alone_in_all + part.crowded_for > _OPENING / 2:
            whole.alone_for = -_UNSETTLED
        self.contenders.remove(part)

    def _clear_shadows(self) -> None:
        """Fold whatever has vanished inside a larger mover into it."""
        for large, small in combinations(sorted(self.contenders, key=lambda contender: -contender.mass), 2):
            hidden = small.unseen_for and not large.unseen_for and small.mass < PART * large.mass
            if (
                hidden
                and small in self.contenders
                and common_area(large.box.grown(_SHADOW), small.box) > 0.5 * small.box.area
            ):
                self._absorb(large, small)

    def _admit(self, blobs: list[int], boxes: Array, masses: Array, width: int, height: int) -> None:
        for blob in blobs:
            box, mass = Box(*boxes[blob].tolist()), float(masses[blob])
            if len(self.contenders) == _MAX_CONTENDERS:
                weakest = min(self.contenders, key=_strength)
                if _strength(weakest) > _OUSTED * mass:
                    return
                self.contenders.remove(weakest)
            self.contenders.append(
                Contender(next(self._ids), Trajectory(box), mass, self._origin(box, mass, width, height))
            )

    def _origin(self, box: Box, mass: float, width: int, height: int) -> float:
        """The chance that a new blob is somebody who was in view from the start."""
        if self.age <= _OPENING or not self.contenders:
            return 1.0
        if box.shifted(-_BORDER, -_BORDER).share_inside(width - 2 * _BORDER, height - 2 * _BORDER) < 1:
            return 0.0
        parents = [c.origin for c in self.contenders if c.mass > PART * mass and common_area(c.box.grown(*_NEAR), box)]
        stood = _STOOD_STILL * (box.carried(self._to_opening_view).share_inside(width, height) > 0.5)
        return max([stood, *parents])


def _strength(contender: Contender) -> float:
    return contender.mass * (contender.presence + _LEAST_PRESENCE)
