"""The one state machine behind every front end: searching, then tracking or lost."""

import copy
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, cast

import numpy as np

from lockon.appearance.view import Objects
from lockon.arrays import Array
from lockon.box import BoxLike
from lockon.clock import DEFAULT_FPS, Clock
from lockon.errors import UsageError
from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame, FrameLike, as_frame
from lockon.recovery.pursuit import Pursuit
from lockon.recovery.settings import RecoverySettings
from lockon.recovery.target import Target
from lockon.result import Candidate, Result, State
from lockon.trackers import DEFAULT_TRACKER, create_tracker
from lockon.trackers.base import Tracker
from lockon.tracks.detections import Detections, checked_detections

if TYPE_CHECKING:
    from lockon.locking.finding import Rule


class Session:
    """Give it each frame in turn: it locks on to whoever the camera follows, and tracks them.

    `tracker` is a name or a tracker. `fps` sets the time between frames that come without one.
    `target` is a target learned earlier, or its file: the session starts `lost` and looks for it.
    `rule` makes the rule that decides when to lock, for comparing others with the default.
    """

    def __init__(
        self,
        *,
        tracker: str | Tracker = DEFAULT_TRACKER,
        target: Target | str | PathLike[str] | None = None,
        fps: float = DEFAULT_FPS,
        rule: "Callable[[], Rule] | None" = None,
        recovery: RecoverySettings | None = None,
    ) -> None:
        self._new_search = rule or _default_search
        self._tracker = create_tracker(tracker, fps=fps) if isinstance(tracker, str) else tracker
        self._clock = Clock(fps)
        self._camera = CameraMotion()
        self.motion: Array = np.eye(3)
        """The camera's 3×3 transform from the previous frame to the latest."""
        self._search: Rule | None = None
        self._recovery = recovery or RecoverySettings()
        self._pursuit: Pursuit | None = None
        if target is not None:
            self._pursuit = Pursuit(self._tracker, _own_target(target), self._recovery, tracking=False)
        self._frame: Frame | None = None
        self._first_box: BoxLike | None = None
        self._candidates: tuple[Candidate, ...] = ()

    @property
    def target(self) -> Target | None:
        """What has been learned of the target so far; `None` while searching."""
        return self._pursuit.target if self._pursuit else None

    def update(self, frame: FrameLike, time: float | None = None, *, detections: Detections | None = None) -> Result:
        """Take the next frame, at `time` seconds.

        `detections` are your own detector's rows of x, y, w, h and an optional score. A lock is then one of them.
        """
        given = None if detections is None else checked_detections(detections)
        self._frame = frame = as_frame(frame)
        self._clock.tick(frame.time if time is None else time, frame.index)
        self.motion = motion = self._camera.update(frame)
        if self._first_box is not None:
            box, self._first_box = self._first_box, None
            result = self._lock(frame, box)
        elif self._pursuit:
            result = self._pursuit.update(frame, motion, self._clock)
        else:
            result = self._keep_searching(frame, motion, given)
        self._candidates = result.candidates
        return replace(result, frame=self._clock.index)

    def select(self, choice: int | BoxLike) -> None:
        """Track a candidate, by its id, or a box in the latest frame (in the first, if there has been none)."""
        candidate = self._candidate(int(choice)) if isinstance(choice, Integral | int) else None
        box = candidate.box if candidate else cast("BoxLike", choice)
        if self._frame is None:
            self._first_box = box
        else:
            self._lock(self._frame, box, candidate)

    def release(self) -> None:
        """Forget the target and search afresh."""
        self._pursuit = self._search = self._first_box = None
        self._candidates = ()

    def _keep_searching(self, frame: Frame, motion: Array, given: Objects | None) -> Result:
        if self._search is None:
            self._search = self._new_search()
        finding = self._search.update(frame, motion, self._clock.elapsed, given)
        if finding.lock is not None:
            return replace(self._lock(frame, finding.lock.box, finding.lock), confidence=finding.lock.probability)
        return Result(
            self._clock.index,
            self._clock.time,
            State.SEARCHING,
            candidates=finding.candidates,
            surface=finding.surface,
            reason=finding.reason,
        )

    def _lock(self, frame: Frame, box: BoxLike, candidate: Candidate | None = None) -> Result:
        result = self._tracker.init(frame, box, time=self._clock.time)
        target = Target.first_seen(frame, self._tracker.trajectory.box)
        if candidate and self._search and (selection := self._search.selection(candidate.id)):
            target.inherit(selection)
            self._tracker.trajectory.velocity = selection.track.kalman.velocity
        self._pursuit = Pursuit(self._tracker, target, self._recovery, tracking=True)
        self._search, self._candidates = None, ()
        return result

    def _candidate(self, wanted: int) -> Candidate:
        known = {candidate.id: candidate for candidate in self._candidates}
        if wanted not in known:
            raise UsageError(f"there is no candidate {wanted}; the latest frame has {sorted(known) or 'none'}")
        return known[wanted]


def _own_target(given: Target | str | PathLike[str]) -> Target:
    if isinstance(given, Target):
        return copy.deepcopy(given)  # the session goes on learning, which must not change the caller's
    if not isinstance(given, str | PathLike):
        raise UsageError(f"a target is a lockon.Target or the path of a saved one, not {type(given).__name__}")
    return Target.load(given)


def _default_search() -> "Rule":
    from lockon.locking.search import Search  # not needed, and so not loaded, when a box is given

    return Search()
