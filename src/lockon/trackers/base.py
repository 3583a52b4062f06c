"""What every tracker does alike: checking input, keeping time, predicting, and turning a match into a state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from lockon.appearance.box_fit import Fit
from lockon.appearance.network import Network, shared_network
from lockon.arrays import Array
from lockon.box import MIN_SIDE, Box, BoxLike, checked_box
from lockon.clock import DEFAULT_FPS, Clock
from lockon.errors import UsageError
from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame, FrameLike, as_frame
from lockon.result import Result, Sketch, State
from lockon.trackers.kalman import STEADY_NOISE, Kalman

HOLD = 0.3  # confidence below which a match is not the target
TRUST = 0.5  # confidence from which a match is learned from, or ends a loss
_PATIENCE = 0.2  # seconds of coasting on the prediction before a loss is declared; it rides out a blurred frame
_DOUBTFUL_REACH = 0.5  # box sides; a weak match further off is clutter that stands in for a vanished target
_LOOK_AHEAD = 0.1  # seconds
_WHOLE = 0.85  # share of the box that must be in the picture for it to be learned from
_MIN_INSIDE = 0.3  # share of the box that must be in the picture
_LARGEST = 1.5  # a box's width and height, over the frame's


class Match(NamedTuple):
    """A tracker's best box in a frame, with a confidence in 0..1 on the scale of `HOLD` and `TRUST`."""

    box: Box
    confidence: float
    sketch: Sketch | None = None
    cues: Mapping[str, float] | None = None
    """What the confidence rests on, where that has fitted weights."""
    fit: Fit | None = None


class Tracker(ABC):
    """Call `init` with a frame and a box, then `update` with each later frame.

    A session calls `start`, `follow`, `score`, `resume` and `learn` instead: it predicts and judges for itself.
    """

    uses_network = False
    company = 1
    """How many targets are being tracked beside each other. With more, costly steps may be taken less often."""

    def __init__(self, *, fps: float = DEFAULT_FPS) -> None:
        self._clock = Clock(fps)
        self._camera = CameraMotion()
        self._kalman: Kalman | None = None
        self._doubted_for = 0.0

    def init(self, frame: FrameLike, box: BoxLike, *, time: float | None = None) -> Result:
        """Forget everything and learn the target in `box`."""
        frame = as_frame(frame)
        first = checked_box(box, frame.width, frame.height)
        self._clock.restart()
        self._clock.tick(frame.time if time is None else time, frame.index)
        self.start(frame, first)
        self._camera = CameraMotion()
        return self._result(first, 1.0, self._camera.update(frame))

    def update(self, frame: FrameLike, *, time: float | None = None, motion: Array | None = None) -> Result:
        """Follow the target into the next frame. While lost, nothing is learned and only its expected place is checked.

        `motion` is the camera's 3×3 transform from the previous frame, measured here if it is not given.
        """
        kalman, frame = self._started(), as_frame(frame)
        self._clock.tick(frame.time if time is None else time, frame.index)
        elapsed, motion = self._clock.elapsed, self._camera_motion(frame, motion)
        self._kalman = kalman = kalman.ahead(motion, elapsed, coasting=self._doubted_for > 0)
        match = self.follow(frame, kalman.box, motion, elapsed)
        if self._doubted_for:
            coasting = self._doubted_for <= _PATIENCE and _in_view(kalman.box, frame)
            return self._result(kalman.box if coasting else None, match.confidence, motion)
        self._kalman = kalman.placed(match.box)
        if match.confidence >= TRUST:
            self.learn(frame, match, self._kalman.velocity, elapsed)
        return self._result(match.box, match.confidence, motion, match.sketch)

    def start(self, frame: Frame, box: Box) -> Match:
        self._start(frame, box)
        self._kalman, self._doubted_for = Kalman.first(box, STEADY_NOISE), 0.0
        return Match(box, 1.0)

    def follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        match = self._follow(frame, _plausible(expected, frame), motion, elapsed)
        held = match.confidence >= (TRUST if self._doubted_for > _PATIENCE else HOLD)
        self._doubted_for = 0.0 if held else self._doubted_for + elapsed
        return match

    def score(self, frame: FrameLike, boxes: Iterable[BoxLike]) -> list[Match]:
        """The best match near each box. The tracker is left as it was."""
        self._started()
        frame = as_frame(frame)
        return [self._match_near(frame, _plausible(Box(*box), frame)) for box in boxes]

    def resume(self, frame: Frame, match: Match) -> None:
        """Carry on from a match that `score` gave. If the tracker does not know the target there, it starts afresh."""
        self._doubted_for = 0.0
        if match.confidence < HOLD:
            self.start(frame, match.box)

    def learn(self, frame: Frame, match: Match, velocity: tuple[float, float], elapsed: float) -> None:
        """From the match that `follow` gave last, unless the target is crossing the border."""
        if self._believes(match) and not _leaving(match.box, velocity, frame):
            self._learn(frame, match, elapsed)

    @abstractmethod
    def _start(self, frame: Frame, box: Box) -> None:
        """Replace the whole model with one of the target in `box`."""

    @abstractmethod
    def _locate(self, frame: Frame, expected: Box) -> Match:
        """Search around `expected`, changing nothing."""

    @abstractmethod
    def _learn(self, frame: Frame, match: Match, elapsed: float) -> None:
        """Adapt the model to a trusted match, `elapsed` seconds after the previous frame."""

    def _follow(self, frame: Frame, expected: Box, motion: Array, elapsed: float) -> Match:
        """The search for each new frame. Unlike `_locate`, it may keep state, so a tracker with any overrides it."""
        match = self._match_near(frame, expected)
        if match.confidence < TRUST and math.dist(match.box.centre, expected.centre) > _DOUBTFUL_REACH * expected.side:
            return match._replace(confidence=match.confidence * HOLD / TRUST)  # and so not held
        return match

    def _match_near(self, frame: Frame, expected: Box) -> Match:
        if expected.share_inside(frame.width, frame.height) == 0:
            return Match(expected, 0.0)
        return self._vetted(frame, self._locate(frame, expected))

    def _vetted(self, frame: Frame, match: Match) -> Match:
        box = _plausible(match.box, frame)
        return match._replace(box=box, confidence=match.confidence if _in_view(box, frame) else 0.0)

    def _believes(self, match: Match) -> bool:
        return match.confidence >= TRUST

    def _camera_motion(self, frame: Frame, given: Array | None) -> Array:
        if given is None:
            return self._camera.update(frame)
        motion = np.asarray(given, float)
        if motion.shape != (3, 3) or not math.isfinite(motion.sum()) or not motion[2, 2]:
            raise UsageError("motion must be a 3x3 transform of finite numbers")
        self._camera = CameraMotion()  # its previous frame is now out of date
        return motion

    def _started(self) -> Kalman:
        if self._kalman is None:
            raise UsageError("the tracker has no target yet: call init(frame, box) first")
        return self._kalman

    def _result(self, box: Box | None, confidence: float, motion: Array, sketch: Sketch | None = None) -> Result:
        state = State.LOST if box is None else State.TRACKING
        confidence = min(max(float(confidence), 0.0), 1.0)
        return Result(self._clock.index, self._clock.time, state, box, confidence, sketch=sketch, motion=motion)


def _in_view(box: Box, frame: Frame) -> bool:
    return box.share_inside(frame.width, frame.height) >= _MIN_INSIDE


def _leaving(box: Box, velocity: tuple[float, float], frame: Frame) -> bool:
    """Whether the target is about to cross the border, where learning would swap it for what it leaves behind."""
    ahead = box.shifted(velocity[0] * _LOOK_AHEAD, velocity[1] * _LOOK_AHEAD)
    return min(each.share_inside(frame.width, frame.height) for each in (box, ahead)) < _WHOLE


def network_of(tracker: Tracker) -> Network | None:
    return shared_network() if tracker.uses_network else None


def _plausible(box: Box, frame: Frame) -> Box:
    """`box` no thinner than can be tracked and not much larger than the frame."""
    width, height = min(box.w, _LARGEST * frame.width), min(box.h, _LARGEST * frame.height)
    return Box.around(*box.centre, max(width, MIN_SIDE), max(height, MIN_SIDE))
