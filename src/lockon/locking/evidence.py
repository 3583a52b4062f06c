"""How likely each mover is to be the one that is meant: a softmax over a few cues, beside "none of these"."""

import math
from typing import NamedTuple

import numpy as np

from lockon.locking.contender import Contender

_LATECOMER = 0.02  # the odds of somebody who has just entered, beside one who was there from the start


class Cues(NamedTuple):
    """What speaks for a mover, or the log odds that one unit of each is worth."""

    origin: float
    """Log probability that it has been in view since the follow began."""
    presence: float
    """The recent share of time in which it moved."""
    mass: float
    """Log of its moving pixels, levelling off once it is clearly more than a speck."""
    steadiness: float
    """How well its blob keeps to its predicted box, which parallax and water do not."""
    recognition: float
    """How well its own MIL model picks it out in frames that it has not been fitted to."""
    intent: float
    """How much more of the scene than of the picture it has crossed: the camera moves with the target."""
    travel: float
    """How far it has gone, up to its own size; below zero if the camera has moved and it has not, like tape."""
    off_centre: float
    at_edge: float
    """Whether the border cuts it."""


# Chosen to lock rightly on the tune halves of the benchmark sets, from a first guess fitted to all of them.
WEIGHTS = Cues(
    origin=1.1,
    presence=1.7,
    mass=1.85,
    steadiness=1.1,
    recognition=1.7,
    intent=2.5,
    travel=0.3,
    off_centre=-1.1,
    at_edge=-1.5,
)
_NOBODY = -1.35  # the log odds that none of them is meant
_SPECK = 200  # moving pixels at which size is half way to no longer mattering
_CLEAR_FOLLOW = 0.25  # share of the picture's side over which a follow becomes unmistakable
_UNCUT = 0.999  # share of a box that is clear of the border when all of it is, rounding aside


def cues(contender: Contender, width: int, height: int) -> Cues:
    (x, y), box = contender.box.centre, contender.box
    travel = math.hypot(*contender.travel)
    followed = (travel - math.hypot(*(contender.travel + contender.pan))) / math.sqrt(width * height)
    gone, passed = (min(distance / box.side, 1.0) for distance in (travel, math.hypot(*contender.pan)))
    return Cues(
        origin=math.log(max(contender.origin, _LATECOMER)),
        presence=contender.present_share,
        mass=math.log(contender.mass / (contender.mass + _SPECK)),
        steadiness=contender.steadiness,
        recognition=contender.recognition,
        intent=math.tanh(followed / _CLEAR_FOLLOW),
        travel=gone - passed * (1 - gone),
        off_centre=(2 * x / width - 1) ** 2 + (2 * y / height - 1) ** 2,
        at_edge=float(box.shifted(-1, -1).share_inside(width - 2, height - 2) < _UNCUT),
    )


def chances(all_cues: list[Cues], weights: Cues) -> list[float]:
    odds = [math.exp(float(np.dot(each, weights))) for each in all_cues]
    return [each / (sum(odds) + math.exp(_NOBODY)) for each in odds]
