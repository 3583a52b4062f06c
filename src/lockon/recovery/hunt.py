"""The search for a target that is out of sight: propose boxes, weigh each, and wait until one is convincing."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lockon.appearance.signature import signatures
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box, iou, tour_stop
from lockon.features.movers import Movement
from lockon.frame import Frame
from lockon.recovery.settings import RecoverySettings
from lockon.recovery.target import Target
from lockon.trackers.base import HOLD, Match, Tracker
from lockon.trackers.trajectory import Trajectory

_PROPOSALS = 8
_MOVERS = 4
_MOVER_AREAS = (0.15, 3.0)  # a moving region may be this much of the target's area: a limb, or it and its shadow
_REFINED = 2  # proposals that the tracker looks at in a frame; it is the costly step
_NEAR_SIZES, _FAR_SIZES = 3, 7  # steps of size either way, when the last size is known and when it is not
_IDENTITY = 4.0  # the most log-odds that the identity model is believed for, having seen so few views
_SAME = 0.3  # overlap at which boxes in consecutive frames are the same thing


@dataclass
class Suspect:
    """Something that may be the target, followed from frame to frame while the evidence mounts."""

    trajectory: Trajectory
    evidence: float = 0.0
    recognised: bool = False
    """Whether the tracker knows it too. If not, the tracker must learn it afresh."""


class Sighting(NamedTuple):
    box: Box
    odds: float
    """Log-odds that it is the target, from this frame alone."""
    recognised: bool = False


class Hunt:
    """`expected` is where the target was heading, and `tracker` one that knows it. A saved target has neither.

    `vanished` says that it was lost inside the picture, and so is probably still there: weaker evidence will do.
    """

    def __init__(
        self,
        target: Target,
        settings: RecoverySettings,
        tracker: Tracker | None,
        expected: Trajectory | None,
        *,
        vanished: bool = False,
    ) -> None:
        self._target, self._settings, self._tracker, self._expected = target, settings, tracker, expected
        self._lost_for, self._stops = 0.0, 0
        self._suspects: list[Suspect] = []
        self.confidence = 0.0
        self.beside_track = False
        """Whether the tracker is still running, so that only proposals are worth its time."""
        self._vanished = vanished
        speed = math.hypot(*expected.velocity) / expected.box.side if expected else 0.0
        self._wander = max(settings.wander, speed - settings.steady_speed)

    def update(self, frame: Frame, motion: Array, movement: Movement, elapsed: float) -> Suspect | None:
        """The target, once it is found."""
        self._lost_for += elapsed
        self._target.study(1)
        if self._expected:
            self._expected.predict(motion, elapsed)
        for suspect in self._suspects:
            suspect.trajectory.predict(motion, elapsed)
        sightings = self._sightings(frame, movement)
        self._suspects = [self._follow(sighting, elapsed) for sighting in sightings]
        self.confidence = 0.5 + math.tanh(max((each.odds for each in sightings), default=-math.inf) / 2) / 2
        best = max(self._suspects, key=lambda suspect: suspect.evidence, default=None)
        return best if best and best.evidence >= self._settings.proof and self._reachable(best) else None

    def _reachable(self, suspect: Suspect) -> bool:
        """A target that has only just been hidden is not across the picture, however like it somebody there is."""
        if self._expected is None or self._lost_for >= self._settings.hidden:
            return True
        expected = self._expected.box
        reach = self._settings.leap + self._wander * self._lost_for
        return math.dist(suspect.trajectory.box.centre, expected.centre) < reach * expected.side

    def ignore_tracker(self) -> None:
        """For when the tracker has had time to learn the wrong thing."""
        self._tracker = None

    def _sightings(self, frame: Frame, movement: Movement) -> list[Sighting]:
        """The likeliest distinct boxes in this frame, best first."""
        if self._expected:
            size = self._size(frame)
            boxes = self._target.lookalikes(frame, size, _NEAR_SIZES, _PROPOSALS) + _movers(movement, size)
        else:
            boxes = self._target.lookalikes(frame, self._size(frame), _FAR_SIZES, _PROPOSALS)
        odds = self._odds(frame, movement, boxes)
        found = [Sighting(box, float(each)) for box, each in zip(boxes, odds, strict=True)]
        found.sort(key=lambda sighting: -sighting.odds)
        if self._tracker and self._expected:
            found = self._checked(self._tracker, frame, movement, self._expected.box, found)
        distinct: list[Sighting] = []
        for sighting in found:
            inside = sighting.box.clipped(frame.width, frame.height)
            if min(inside.w, inside.h) >= MIN_SIDE and all(
                iou(sighting.box, better.box) < _SAME for better in distinct
            ):
                distinct.append(sighting)
        return self._identified(frame, distinct)

    def _identified(self, frame: Frame, sightings: list[Sighting]) -> list[Sighting]:
        """The identity model's opinion. It takes a run of the network, so only likely sightings are worth it."""
        identity, weight = self._target.identity, self._settings.identity_weight
        if not (identity and weight and sightings and sightings[0].odds > 0):
            return sightings
        odds = np.clip(identity.odds_in(frame, np.array([each.box for each in sightings])), -_IDENTITY, _IDENTITY)
        return [
            each._replace(odds=each.odds + weight * own) for each, own in zip(sightings, odds.tolist(), strict=True)
        ]

    def _checked(
        self, tracker: Tracker, frame: Frame, movement: Movement, expected: Box, proposed: list[Sighting]
    ) -> list[Sighting]:
        """The tracker's opinion of the expected place and of the best proposals, best first."""
        settings = self._settings
        hopeful = [
            sighting for sighting in proposed[:_REFINED] if sighting.odds > settings.hopeless * (1 + self._vanished)
        ]
        places = [] if self.beside_track else [expected, self._next_stop(frame)]
        matches = tracker.score(frame, places + [sighting.box for sighting in hopeful])
        matches = [match for match in matches if match.confidence > 0]
        # A tracker that has learned the wrong thing would drag every proposal away, so they also stand as they are.
        matches += [Match(sighting.box, 0.0) for sighting in hopeful]
        boxes, confidences = [match.box for match in matches], np.minimum([match.confidence for match in matches], 1)
        odds = self._odds(frame, movement, boxes, settings.tracker_weight * (confidences - settings.even_confidence))
        found = [Sighting(boxes[row], float(odds[row]), bool(confidences[row] >= HOLD)) for row in range(len(boxes))]
        return sorted(found, key=lambda sighting: -sighting.odds)

    def _next_stop(self, frame: Frame) -> Box:
        """Where colour and movement propose nothing, the tracker still looks: at a suspect, or on a tour."""
        known = [each for each in self._suspects if each.recognised and each.evidence > 0]
        if known:
            return max(known, key=lambda each: each.evidence).trajectory.box
        self._stops += 1
        x, y = tour_stop(self._stops)
        return Box.around(x * frame.width, y * frame.height, *self._size(frame))

    def _odds(self, frame: Frame, movement: Movement, boxes: list[Box], backing: Array | float = 0.0) -> Array:
        """Log-odds that each box is the target: from its look, movement, size and place, and the tracker's backing."""
        settings, looks = self._settings, signatures(frame, boxes)
        likeness = self._target.likeness(looks)
        even = self._target.familiarity(settings) if self._expected else settings.even_likeness_elsewhere
        odds = backing + settings.likeness_weight * (likeness - even)
        stirring = np.minimum(np.array([_moving_share(movement, box) for box in boxes]) / settings.moving_share, 1)
        odds += settings.movement_weight * self._target.mobility * (2 * stirring - 1)
        # However good a match is, it proves nothing if a rival matches as well. Then only place can decide.
        rivalry = self._target.rivalry(looks)
        excused = self._vanished & (likeness - rivalry > settings.lead)
        overruled = np.maximum(backing, 0) * excused
        odds = np.minimum(odds, settings.rival_weight * (likeness - rivalry) + overruled)
        odds -= settings.likeness_weight * np.maximum(even - settings.mismatch - likeness, 0)
        spread = settings.size_spread if self._expected else settings.size_spread_elsewhere
        misfit = np.log(np.reshape(boxes, (-1, 4))[:, 2:] / self._size(frame)) / spread
        return np.asarray(odds - np.square(misfit).mean(axis=1) / 2 + list(map(self._place_odds, boxes, excused)))

    def _size(self, frame: Frame) -> tuple[float, float]:
        """Between its usual size and its last, since a tracker's box is at its worst just before a loss."""
        width, height = self._target.usual_size(frame)
        if self._expected is None:
            return width, height
        last, usual = self._expected.box.side, math.sqrt(width * height)
        factor = (last / usual) ** self._settings.last_size_share
        return width * factor, height * factor

    def _place_odds(self, box: Box, excused: bool) -> float:
        """A bonus near the expected place and a penalty far from it, both fading as the loss grows old."""
        if self._expected is None:
            return 0.0
        settings, expected = self._settings, self._expected.box
        reach = settings.first_reach + self._wander * self._lost_for
        distance = math.dist(box.centre, expected.centre) / (reach * expected.side)
        odds = max(settings.place_bonus - distance**2 / 2, -settings.place_penalty * (1 - settings.pardon * excused))
        return odds * math.exp(-self._lost_for / settings.place_memory)

    def _follow(self, sighting: Sighting, elapsed: float) -> Suspect:
        known = max(self._suspects, key=lambda each: float(iou(each.trajectory.box, sighting.box)), default=None)
        if known and iou(known.trajectory.box, sighting.box) >= _SAME:
            self._suspects.remove(known)
            known.trajectory.correct(sighting.box, elapsed)
        else:
            known = Suspect(Trajectory(sighting.box))
        known.recognised = sighting.recognised
        kept = math.exp(-elapsed / self._settings.evidence_memory)
        known.evidence = kept * known.evidence + min(elapsed / self._settings.glance, 1) * sighting.odds
        known.evidence = max(known.evidence, -self._settings.proof)
        return known


def _movers(movement: Movement, size: tuple[float, float]) -> list[Box]:
    """The largest moving regions that could be the target, and boxes of its size on them."""
    _, regions, areas = movement.blobs
    boxes = [Box(*region).scaled(1 / movement.scale) for region in regions[np.argsort(-areas, kind="stable")]]
    least, most = (share * size[0] * size[1] for share in _MOVER_AREAS)
    boxes = [box for box in boxes if least <= box.area <= most and min(box.w, box.h) >= MIN_SIDE][:_MOVERS]
    return boxes + [Box.around(*box.centre, *size) for box in boxes]


def _moving_share(movement: Movement, box: Box) -> float:
    x, y, w, h = (round(value) for value in box.scaled(movement.scale).clipped(*movement.mask.shape[::-1]))
    return np.count_nonzero(movement.mask[y : y + h, x : x + w]) / max(w * h, 1)
