"""One target from its lock onwards: tracked, lost and found again, with any tracker."""

import copy
import math
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from lockon.appearance.signature import signatures
from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.clock import Clock
from lockon.features.movers import Movers
from lockon.frame import Frame
from lockon.recovery.hunt import Hunt, Suspect
from lockon.recovery.scenery import SceneryWatch
from lockon.recovery.settings import RecoverySettings
from lockon.recovery.target import Target
from lockon.result import Result, State
from lockon.trackers.base import TRUST, Tracker
from lockon.trackers.trajectory import Trajectory

_WHOLE = 0.9  # share of a box that must be in the picture for its look to mean anything
_IN_VIEW = 0.7  # and for a loss not to be explained by the border
_ELSEWHERE = 0.4  # overlap with the tracked box below which a find is something else


class _Verdict(Enum):
    TRUSTED = auto()
    DOUBTFUL = auto()
    SCENERY = auto()


@dataclass
class _Stretch:
    """The frames since the tracked box was last reviewed."""

    seconds: float = 0.0
    motion: Array = field(default_factory=lambda: np.eye(3))

    def extend(self, elapsed: float, motion: Array) -> None:
        self.seconds += elapsed
        self.motion = motion @ self.motion


class Pursuit:
    """`tracking` says whether `tracker` is already on `target`. If not, the pursuit starts lost."""

    def __init__(self, tracker: Tracker, target: Target, settings: RecoverySettings, *, tracking: bool) -> None:
        self.target = target
        self._tracker, self._settings = tracker, settings
        self._hunt = None if tracking else Hunt(target, settings, None, None)
        self._doubt: Hunt | None = None  # a search beside the track, while the tracked box is in doubt
        self._movers = Movers()
        self._watch: SceneryWatch | None = None
        self._resumed = False
        self._stretch = _Stretch()
        self._since_scene = self._strange_for = self._stalled_for = self._stuck_for = 0.0

    def update(self, frame: Frame, motion: Array, clock: Clock) -> Result:
        self._movers.advance(frame, motion, clock.elapsed)
        if self._hunt:
            if found := self._hunt.update(frame, motion, self._movers.look(frame), clock.elapsed):
                return self._take(found, self._hunt.confidence, frame, clock)
            return Result(clock.index, clock.time, State.LOST, confidence=self._hunt.confidence)
        result = self._tracker.update(frame, time=clock.time, motion=motion)
        self._since_scene += clock.elapsed
        self._stretch.extend(clock.elapsed, motion)
        if result.box is None:
            self._hunt, self._watch = self._new_hunt(frame), None
        elif mover := self._walked_out(frame, motion, result.box, clock.elapsed):
            return self._take(Suspect(Trajectory(mover)), TRUST, frame, clock)
        elif self._stretch.seconds + clock.elapsed / 2 >= self._settings.view_spacing:
            return self._review(frame, result.box, result.confidence, clock) or result
        return result

    def _walked_out(self, frame: Frame, motion: Array, box: Box, elapsed: float) -> Box | None:
        """The target, if the box has stuck to scenery that it was behind."""
        if self._watch is None:
            self._watch = SceneryWatch(frame, box)
            return None
        suspect = self._watch.suspects(frame, box, motion, elapsed)
        mover = self._watch.departed(frame, self._movers.look(frame), elapsed) if suspect else None
        if mover is None:
            return None
        if self._watch.stuck_from_the_start and not self._resumed:
            self.target = Target.first_seen(frame, mover)  # all that it has learned so far is the scenery
            return mover
        likeness_of_mover, likeness_of_box = self.target.likeness(signatures(frame, [mover, box]))
        return mover if likeness_of_mover > likeness_of_box - self._settings.doubt else None

    def _review(self, frame: Frame, box: Box, confidence: float, clock: Clock) -> Result | None:
        """Learn a trusted look. For a doubtful one, see whether the real target is elsewhere, and if so go to it."""
        stretch, self._stretch = self._stretch, _Stretch()
        look = signatures(frame, [box])
        verdict = self._judge(frame, look, box, stretch)
        if verdict is _Verdict.TRUSTED:
            self._doubt = None
            if confidence >= TRUST and box.share_inside(frame.width, frame.height) >= _WHOLE:
                self._learn(frame, box, look)
            return None
        if self._doubt is None:
            self._doubt, stretch = self._new_hunt(frame), _Stretch(clock.elapsed)
            self._doubt.beside_track = True
        movement = self._movers.look(frame)
        if self._stalled_for > self._settings.tracker_spoils:
            self._doubt.ignore_tracker()
        found = self._doubt.update(frame, stretch.motion, movement, stretch.seconds)
        if found and self._is_better(frame, found.trajectory.box, box):
            return self._take(found, self._doubt.confidence, frame, clock)
        if verdict is _Verdict.SCENERY:
            self.target.add_rivals(look)
            self._hunt, self._hunt.beside_track = self._doubt, False
            return Result(clock.index, clock.time, State.LOST)
        return None

    def _is_better(self, frame: Frame, other: Box, tracked: Box) -> bool:
        """A track is given up only for something else that looks clearly more like the target."""
        likeness_of_other, likeness_of_tracked = self.target.likeness(signatures(frame, [other, tracked]))
        return bool(iou(other, tracked) < _ELSEWHERE and likeness_of_other > likeness_of_tracked + self._settings.doubt)

    def _judge(self, frame: Frame, look: Array, box: Box, stretch: _Stretch) -> _Verdict:
        settings, target = self._settings, self.target
        likeness = target.likeness(look)[0]
        moving = math.hypot(*self._tracker.trajectory.velocity) >= settings.moving_speed * box.side
        stalled = not moving and target.mobility >= settings.restless
        self._stalled_for = self._stalled_for + stretch.seconds if stalled else 0.0
        if stalled and target.rivalry(look)[0] + settings.rival_margin > likeness:
            self._stuck_for += stretch.seconds
            stuck = self._stuck_for >= settings.stuck and likeness < settings.even_likeness
            return _Verdict.SCENERY if stuck else _Verdict.DOUBTFUL
        self._stuck_for = 0.0
        if moving or likeness >= settings.resting_likeness:  # else it may be the place that the target has left
            target.note_movement(moving=moving)
        growth = box.side / math.sqrt(math.prod(target.usual_size(frame)))
        misshapen = max(growth, 1 / growth) > settings.misshapen
        strange = misshapen or likeness < target.familiarity(settings) - settings.doubt
        self._strange_for = self._strange_for + stretch.seconds if strange else 0.0
        excused = not strange or self._strange_for > settings.probation
        return _Verdict.TRUSTED if excused and not stalled else _Verdict.DOUBTFUL

    def _learn(self, frame: Frame, box: Box, look: Array) -> None:
        self.target.add_view(frame, box, look)
        if self._since_scene >= self._settings.scene_spacing:
            self._since_scene = 0.0
            self.target.keep_scene(frame, box)

    def _new_hunt(self, frame: Frame) -> Hunt:
        expected = copy.copy(self._tracker.trajectory)
        inside = expected.box.share_inside(frame.width, frame.height) > _IN_VIEW
        return Hunt(self.target, self._settings, self._tracker, expected, vanished=inside)

    def _take(self, found: Suspect, confidence: float, frame: Frame, clock: Clock) -> Result:
        box = found.trajectory.box
        if not found.recognised:
            self._tracker.init(frame, box, time=clock.time)
        self._tracker.resume(frame, box, time=clock.time, velocity=found.trajectory.velocity)
        self._hunt = self._doubt = self._watch = None
        self._resumed = True
        self._stretch = _Stretch()
        self._strange_for = self._stalled_for = self._stuck_for = 0.0
        return Result(clock.index, clock.time, State.TRACKING, box, confidence)
