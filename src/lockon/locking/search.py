"""The default rule: follow every mover, and lock on when one alone has stayed in view."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lockon.arrays import Array
from lockon.features.movers import Movement, Movers
from lockon.frame import Frame
from lockon.locking.contender import Contender
from lockon.locking.finding import Finding
from lockon.locking.patches import PatchLattice, Size, reduced_sizes
from lockon.locking.roster import Roster
from lockon.result import Candidate

_PART_SIZES = ((10, 12),)  # reduced pixels: patches see parts, so that one size serves targets of any size
_BAG_SIZE = 40
_FIT_SPACING = 0.2  # seconds between a mover's bags
_FITS_PER_FRAME = 2
_MIN_FOLLOW = 1.2  # seconds before any lock
_MIN_LEAD = 0.4  # seconds for which the favourite must have been the only one
_WORTH_SHOWING = 0.05
_CERTAIN = 0.9
_NOBODY = 300.0  # the weight of "none of these"
_LATECOMER = 0.01  # the weight of somebody who has just entered, beside one who was there from the start
_HAZARD = 1.0  # per second: how fast passers-by leave, and so how fast a latecomer who stays gains weight
_INTENT = 8.0  # log odds for each frame's width that the camera has moved along with a mover


class Search:
    """`patches` are sizes in pixels of the frame, and `background` is a picture of the empty scene."""

    def __init__(self, patches: Sequence[Size] = (), background: Frame | None = None) -> None:
        self._patches = patches
        self._movers = Movers(background=background)
        self._roster = Roster()
        self._leader: Contender | None = None
        self._led_for = 0.0

    def update(self, frame: Frame, motion: Array, elapsed: float) -> Finding:
        movement = self._movers.update(frame, motion, elapsed)
        lattice = PatchLattice(movement.picture, reduced_sizes(self._patches, movement.scale) or _PART_SIZES)
        for contender in self._roster.contenders:
            model = contender.appearance.model
            contender.surface = None if model is None else lattice.surface(model)
        self._roster.update(movement, lattice, elapsed)
        self._learn(movement, lattice)
        probabilities = self._probabilities(math.sqrt(movement.mask.size))
        candidates = {
            contender: Candidate(
                contender.id,
                contender.box.scaled(1 / movement.scale).clipped(frame.width, frame.height),
                probability,
                contender.surface,
            )
            for contender, probability in probabilities.items()
        }
        chosen = self._decide(probabilities, elapsed)
        return Finding(
            tuple(candidate for candidate in candidates.values() if candidate.probability > _WORTH_SHOWING),
            tuple(
                replace(candidates[c], probability=float(c.surface.max()))
                for c in self._roster.persistent()
                if c.surface is not None
            ),
            None if chosen is None else candidates[chosen],
        )

    def _learn(self, movement: Movement, lattice: PatchLattice) -> None:
        due = [c for c in self._roster.contenders if c.alone_for and not c.unseen_for and c.since_fit >= _FIT_SPACING]
        if not due:
            return
        moving = lattice.centred_on(movement.mask)
        still = lattice.coverage(movement.mask) == 0
        for contender in sorted(due, key=lambda c: -c.mass * min(c.since_fit, 1.0))[:_FITS_PER_FRAME]:
            near = lattice.centred_in(contender.box.grown(1.3))
            contender.appearance.learn(
                lattice.bag(moving & lattice.centred_in(contender.box), _BAG_SIZE),
                lattice.bag(moving & ~near, _BAG_SIZE),
                lattice.bag(still & ~near, 4 * _BAG_SIZE),
            )
            contender.since_fit = 0.0

    def _probabilities(self, size: float) -> dict[Contender, float]:
        weights = {c: _persistence(c) * _substance(c) * _intent(c, size) for c in self._roster.contenders}
        total = sum(weights.values()) + _NOBODY
        return {contender: weight / total for contender, weight in weights.items()}

    def _decide(self, probabilities: dict[Contender, float], elapsed: float) -> Contender | None:
        leader = next((c for c, probability in probabilities.items() if probability > _CERTAIN), None)
        self._led_for = self._led_for + elapsed if leader is self._leader else 0.0
        self._leader = leader
        if leader is None or self._roster.age < _MIN_FOLLOW or self._led_for < _MIN_LEAD:
            return None
        return leader if leader.alone_for > _MIN_LEAD and not leader.unseen_for else None


def _substance(contender: Contender) -> float:
    return float((contender.mass * min(contender.presence / 0.4, 1) ** 2) ** 1.5)


def _persistence(contender: Contender) -> float:
    return max(contender.origin, _LATECOMER * math.exp(min(_HAZARD * contender.age, -math.log(_LATECOMER))))


def _intent(contender: Contender, size: float) -> float:
    """The odds from the operator's hand: a followed mover crosses more of the scene than of the picture."""
    followed = np.hypot(*contender.travel) - np.hypot(*(contender.travel + contender.pan))
    return math.exp(_INTENT * min(max(followed / size, -1.0), 0.5))
