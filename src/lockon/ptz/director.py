"""Whom to follow, and what to do when there is nobody: a session and a controller, with or without an operator.

It has no threads and no clock, so that an hour can be simulated in minutes.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area, iou
from lockon.errors import UsageError
from lockon.frame import Frame
from lockon.ptz.calibration import view_travel
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.controller import Controller, ControlSettings
from lockon.ptz.gate import Gate
from lockon.ptz.homing import Homing, SendHome
from lockon.ptz.response import MAX_DELAY
from lockon.ptz.stirring import Stirring
from lockon.result import Result, State
from lockon.session import Session
from lockon.trackers import DEFAULT_TRACKER
from lockon.tracks.selected import ELSEWHERE
from lockon.tracks.target import Target

TIME_TO_CHOOSE = 5.0  # seconds after a release in which nobody is taken unasked
OPERATOR_TIME = 15.0  # seconds after the operator's last act before the camera goes home by itself
LIFELESS = 12.0  # seconds without the least stir after which an unattended target is taken for furniture
_UNPROVEN = 2.0  # the same for one that has not stirred since it was found
_AFTER_AN_EXIT = 0.7  # seconds to wait for a target that was lost outside the zones, and so has left
_FOLLOW, _FOLLOW_MEMORY = 0.06, 1.5  # picture heights of recent turning that make a follow, and seconds that are recent
_OUTAGE = 3.0  # seconds with no picture, after which the camera may have restarted and turned
_COASTING = 0.6  # seconds after the delay for which the picture may still show our own commands
WHOLE_VIEW = Box(0, 0, 1, 1)


@dataclass(frozen=True, kw_only=True)
class Routine:
    return_after: float | None = None  # seconds from a loss until the camera goes home and searches afresh
    home: str | None = None  # a preset; by default, the camera's own home position
    zones: tuple[Box, ...] = ()  # in shares of the home view: a lock starts only in one of them


class Director:
    """With a `target`, it takes nobody else unasked. If `needs_follow`, only somebody who is being followed."""

    _session: Session
    _awaited: bool  # whether the saved target has yet to be found

    def __init__(
        self,
        control: ControlSettings | None = None,
        routine: Routine | None = None,
        *,
        send_home: SendHome | None = None,
        tracker: str = DEFAULT_TRACKER,
        target: Target | None = None,
        needs_follow: bool = False,
    ) -> None:
        self.controller, self.routine = Controller(control), routine or Routine()
        self.homing = Homing(self.controller, send_home)
        self.following = True
        """If not, it goes on tracking, and leaves the camera alone."""
        self.tracker, self._target, self._needs_follow = tracker, target, needs_follow
        self._gate, self._stirring, self._life_left = Gate(), Stirring(), _UNPROVEN
        self._start_afresh()
        self._frames, self._time = 0, 0.0
        self._result = Result(0, 0.0, State.SEARCHING)
        self._tracked_at = self._operated_at = self._released_at = self._steered_at = -math.inf
        self._has_left = False
        self._turned = np.zeros(2)  # lately, by anybody but us
        self._at_home = self.routine == Routine()  # or has no need to be

    def update(self, frame: Frame, applied: Velocity = STILL, by_hand: Velocity = STILL) -> tuple[Result, Velocity]:
        """`applied` is what the camera is being given now, and `by_hand` the operator's part. Also gives a command."""
        self._prepare_search(frame)
        result, size = self._session.update(frame), (frame.width, frame.height)
        elapsed, self._time = max(result.time - self._time, 0.0) * bool(self._frames), result.time
        self._frames, motion = self._frames + 1, self._session.motion
        self._watch_operator(view_travel(motion, size)[:2], elapsed, by_hand)
        self._at_home &= elapsed < _OUTAGE
        if result.box and self._awaited and not self._may_start(frame, result.box):
            self._session, result = self.new_session(self._target), Result(result.frame, result.time, State.LOST)
        if result.state == State.LOST:
            result = self._look_around(frame, result, elapsed)
        elif result.box:
            self._keep(frame, result.box)
        steering = self.following and not self.homing.travelling
        self.controller.calibration.carried = self.homing.travelling
        command = self.controller.update(result, motion, size, applied, by_hand=by_hand, following=steering)
        self.homing.update(frame, motion, elapsed)
        self._watch_for_life(frame, result.box, elapsed)
        if self._is_time_to_return():
            self._return_home()
            command = STILL
        self._steered_at = result.time if command != STILL else self._steered_at
        self._result = result
        return result, command

    def select(self, choice: int | Box) -> Result:
        """A candidate by its number, or a box in the latest frame."""
        box = choice if isinstance(choice, Box) else {each.id: each.box for each in self._result.candidates}.get(choice)
        if box is None:
            raise UsageError(f"candidate {choice} has gone: click another, or drag a box")
        self._session.select(box if self._session.target else choice)
        self._begin_following()
        self._operated_at = self._time
        self._result = Result(self._result.frame, self._time, State.TRACKING, box, 1.0)
        return self._result

    def new_session(self, target: Target | None = None) -> Session:
        return Session(tracker=self.tracker, target=target, rule=lambda: self._gate)

    def adopt(self, session: Session) -> Result:
        """Go on with the target of a `new_session` that has caught up with the latest frame.

        If that is the present target it is only a correction, and what has been learned is kept.
        """
        result, held = session.results[0], self._result.box
        if result.box and held and iou(result.box, held) > ELSEWHERE:
            return self.select(result.box)
        self._session, self._result, self._operated_at = session, result, self._time
        self._begin_following()
        return result

    def release(self) -> Result:
        self._start_afresh()
        self._operated_at = self._released_at = self._time
        self._result = Result(self._result.frame, self._time, State.LOST if self._target else State.SEARCHING)
        return self._result

    def go_home(self) -> Result:
        result = self.release()
        self._return_home()
        return result

    def centre_on(self, x: float, y: float) -> None:
        self.homing.cancel()
        self.controller.centre_on(x, y)
        self._operated_at, self._at_home = self._time, False

    def use_tracker(self, name: str) -> None:
        self._session.use_tracker(name)
        self.tracker = name

    @property
    def _is_following_somebody(self) -> bool:
        """The operator, that is, by any means: also with the camera's own remote control, or in their hands."""
        return math.hypot(*self._turned) > _FOLLOW

    @property
    def _is_steering(self) -> bool:
        delay = self.controller.calibration.delay or MAX_DELAY
        return self.homing.under_way or self._time - self._steered_at < delay + _COASTING

    def _start_afresh(self) -> None:
        self._session, self._awaited = self.new_session(self._target), self._target is not None
        self._gate.restart()
        self.controller.forget_target()

    def _begin_following(self) -> None:
        self._gate.restart()
        self.homing.cancel()
        self.controller.forget_target()
        self._tracked_at, self._at_home, self._awaited = self._time, False, False

    def _keep(self, frame: Frame, box: Box) -> None:
        self._tracked_at, self._at_home, self._awaited = self._time, False, False
        self._has_left = not self._is_in_zones(frame, box)
        if self._result.state != State.TRACKING:
            self._gate.restart()

    def _may_start(self, frame: Frame, box: Box) -> bool:
        """For a saved target, which the session finds by itself and not through the gate."""
        return not self._gate.reason_to_wait and (not self.routine.zones or self._is_in_zones(frame, box))

    def _is_in_zones(self, frame: Frame, box: Box) -> bool:
        return bool(common_area(Box.around(*box.centre, 1, 1), self._zones(frame)).any())

    def _zones(self, frame: Frame) -> tuple[Box, ...]:
        return tuple(self.homing.in_picture(zone, frame) for zone in self.routine.zones or (WHOLE_VIEW,))

    def _prepare_search(self, frame: Frame) -> None:
        """An operator who follows somebody knows better than the zones. With no operator, the view is a zone."""
        alone = self.routine.return_after is not None
        zones = self._zones(frame) if (self.routine.zones or alone) and not self._is_following_somebody else ()
        self._gate.search.confine(zones)
        self._gate.stirring = self._stirring if zones and alone else None
        reasons = {
            "the camera is on its way home": self.homing.under_way or not self._frames,
            "there is time to choose": self._time - self._released_at < TIME_TO_CHOOSE,
            "nobody is being followed": self._needs_follow
            and not (zones or self._target or self._is_following_somebody),
        }
        self._gate.reason_to_wait = next((reason for reason, holds in reasons.items() if holds), "")

    def _watch_operator(self, turn: Array, elapsed: float, by_hand: Velocity) -> None:
        if by_hand != STILL:
            self.homing.cancel()
        theirs = bool(by_hand.pan or by_hand.tilt) or not self._is_steering
        self._turned = self._turned * math.exp(-elapsed / _FOLLOW_MEMORY) + turn * theirs
        if by_hand != STILL or self._is_following_somebody:
            self._operated_at, self._at_home = self._time, False

    def _watch_for_life(self, frame: Frame, box: Box | None, elapsed: float) -> None:
        if self.routine.return_after is None:
            return
        moving = self.controller.calibration.moving
        self._stirring.update(frame, elapsed, camera_moves=moving, steered=self._is_steering)
        if box is None:
            self._life_left = _UNPROVEN
        else:
            self._life_left = LIFELESS if self._stirring.life_in(box) else self._life_left - elapsed * (not moving)

    def _look_around(self, frame: Frame, lost: Result, elapsed: float) -> Result:
        """The others in view are offered, and one whom the operator follows is taken."""
        finding = self._gate.update(frame, self._session.motion, elapsed or 1e-3)
        if finding.lock and self._is_following_somebody and not self._target:
            self._session.select(finding.lock.box)
            self._begin_following()
            return replace(lost, state=State.TRACKING, box=finding.lock.box, confidence=finding.lock.probability)
        return replace(lost, candidates=finding.candidates)

    def _is_time_to_return(self) -> bool:
        wait = self.routine.return_after
        if self._at_home or not self.following:
            return False
        if self._frames == 1:
            return True
        if wait is None or self._time - self._operated_at < max(wait, OPERATOR_TIME):
            return False
        wait = min(wait, _AFTER_AN_EXIT) if self._has_left else wait
        return self._time - self._tracked_at > wait or self._life_left < 0

    def _return_home(self) -> None:
        self._start_afresh()
        self.homing.set_off(self.routine.home)
        self._at_home, self._turned = True, np.zeros(2)
