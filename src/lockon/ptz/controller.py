"""From what the picture shows to the velocity that keeps the target framed. No threads and no clock."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.errors import UsageError
from lockon.ptz.calibration import Calibration, view_travel
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.motor import Demand, Motor
from lockon.ptz.probing import Silence
from lockon.ptz.response import LEVELS
from lockon.result import Result, State
from lockon.settings import check_numbers

SHOT_SIZES = 0.05, 0.95  # the least and the most that the operator's zoom may set
_JUMP = 1.0  # sides of the box in one frame; further is the target found elsewhere, and says nothing of its speed
_CLOSE_ENOUGH = 0.02  # the dead zone for a point that was asked for
_SETTLING = 0.6  # seconds after the delay by which a move is over, and a tracker has seen the new size
_BRIEF_LOSS = 0.4  # seconds for which the camera does not yet widen


@dataclass(frozen=True, kw_only=True)
class ControlSettings:
    target_height: float | None = None  # share of the picture's height to hold; by default, the share at the lock
    headroom: float | None = None  # share of the picture's height to leave above the target; by default it is centred
    dead_zone: float = 0.08  # picture heights by which the target may stray before a camera at rest moves
    size_dead_zone: float = 0.12  # the same for the logarithm of the height
    top_speed: float = 1.0  # the strongest command to pan or tilt
    zoom: bool = True  # whether to zoom at all
    response: float = 0.4  # seconds in which to correct 63% of an error, with no delay
    caution: float = 0.2  # seconds added to `response` per second of delay, since a longer forecast is a worse one
    zoom_response: float = 1.0  # seconds; slow, since a tracker takes time to see a change of size
    speed_memory: float = 0.3  # seconds over which the target's speed is averaged; longer is late on turns
    least_speed: float = 0.02  # picture heights per second under which the target is taken to stand
    zoom_in_within: float = 0.25  # picture heights off centre beyond which zooming in could push the target out
    look_ahead: float = 1.0  # seconds for which a lost target is taken to keep its course
    zoom_out_speed: float = 0.4  # the command on loss
    zoom_out_time: float = 1.5  # seconds; bounded, so that a target that returns is still large enough to know
    centring_time: float = 10.0  # seconds after which the camera gives up on a place that is out of range

    def __post_init__(self) -> None:
        check_numbers(self, positive="top_speed response zoom_response speed_memory", shares="top_speed")
        if self.target_height is not None and not 0 < self.target_height <= 1:
            raise UsageError(f"the target's height is a share of the picture's, in 0..1, not {self.target_height}")
        if self.headroom is not None and not 0 <= self.headroom < 1:
            raise UsageError(f"headroom is a share of the picture's height, in 0..1, not {self.headroom}")


@dataclass
class _Place:
    """Where the camera is sent, other than to a tracked target."""

    box: Box
    fills: bool = False  # whether to zoom until it fills the picture
    lost: bool = False  # whether it is where the target should be
    steered_for: float = 0.0
    rested_for: float = 0.0


class Controller:
    """Steers by where the target will be once the commands already sent have taken effect (a Smith predictor)."""

    def __init__(self, settings: ControlSettings | None = None) -> None:
        self.settings = settings or ControlSettings()
        """They may be replaced at any time. The operator's zoom replaces their `target_height`."""
        self.calibration = Calibration()
        self._motors = [Motor(axis) for axis in self.calibration.axes]
        self._silences = {"pan": Silence(), "tilt": Silence()}  # many cameras have no zoom, which is no fault
        self._time: float | None = None
        self._box: Box | None = None
        self._lost_for = math.inf  # seconds, not counting those in which the operator steered
        self._lock_height: float | None = None
        self._zoomed_at: float | None = None
        self._speed = np.zeros(3)  # the target's own, with the camera's removed
        self._speed_weight = 0.0
        self._place: _Place | None = None

    @property
    def fault(self) -> str | None:
        """What is wrong with the camera, in one line."""
        axes = " or ".join(axis for axis, silence in self._silences.items() if silence.lasting)
        return f"the camera does not move when told to {axes}: it is stuck or at the end of its range" if axes else None

    @property
    def centring(self) -> bool:
        return self._place is not None and not self._place.lost

    def centre_on(self, x: float, y: float) -> None:
        """Bring this point of the latest frame to the middle, in any state. A tracked target waits until then."""
        self._go_to(_Place(Box.around(x, y, 1, 1)))

    def return_to(self, view: Box) -> None:
        """The same for an earlier view, whose size is restored too."""
        self._go_to(_Place(view, fills=True))

    def cancel_centring(self) -> None:
        self._place = None if self.centring else self._place

    def forget_target(self) -> None:
        """Call when the operator chooses another target without a release, so that its size and speed start afresh."""
        self._box = self._lock_height = self._zoomed_at = None
        self._lost_for = math.inf
        self._go_to(self._place if self.centring else None)

    def update(
        self,
        result: Result,
        motion: Array,
        size: tuple[int, int],
        applied: Velocity,
        *,
        by_hand: Velocity = STILL,
        following: bool = True,
    ) -> Velocity:
        """Call on every frame. `applied` is what the camera is being given now, and `by_hand` the operator's part.

        If not `following`, it goes on learning, and moves only to centre a point.
        """
        elapsed = 0.0 if self._time is None else max(result.time - self._time, 0.0)
        self._time, turned = result.time, bool(by_hand.pan or by_hand.tilt)
        self._learn(applied, view_travel(motion, size), elapsed, result.time)
        self._carry_place(motion, size, elapsed, turned)
        self._watch_target(result, motion, size, elapsed, turned)
        self._heed_zoom(result, size, bool(by_hand.zoom))
        if turned or not (following or self.centring):
            return Velocity(*(motor.rest() for motor in self._motors))
        if self._place and self.centring:
            return self._approach(self._place, size, elapsed)
        if result.box is not None:
            error = self._framing_error(result.box, size)
            zooming = self.settings.zoom and self._zoomed_at is None
            return self._steer(error, self._own_speed(), self.settings.dead_zone, zooming=zooming)
        self._lost_for += elapsed
        turn = self._approach(self._place, size, elapsed) if self._place else Velocity(*map(Motor.rest, self._motors))
        return turn._replace(zoom=self._widening())

    def _go_to(self, place: _Place | None) -> None:
        self._place = place
        for motor in self._motors:
            motor.probe.restart()

    def _learn(self, applied: Velocity, travel: Array, elapsed: float, time: float) -> None:
        known = self.calibration
        if elapsed > 0:
            known.update(np.array(applied), travel, elapsed)
        for motor, command in zip(self._motors, applied, strict=True):
            motor.observe(command, known.delay, time)
        for silence, axis, command in zip(self._silences.values(), known.axes, applied, strict=False):
            silence.update(command, axis.moving, bool(axis.sign), elapsed)

    def _carry_place(self, motion: Array, size: tuple[int, int], elapsed: float, turned: bool) -> None:
        if place := self._place:
            place.box = place.box.carried(motion)
            if place.lost and self._lost_for < self.settings.look_ahead:
                across, up, _ = self._own_speed() * size[1] * elapsed
                place.box = place.box.shifted(across, -up)
            # An operator who steers the target out of view gets it back. One who starts later looks for somebody.
            overruled = turned and (self._lost_for > 0 or not place.lost)
            arrived = place.rested_for > self.calibration.delay + _SETTLING
            if overruled or arrived or place.steered_for > self.settings.centring_time:
                self._place = None

    def _watch_target(self, result: Result, motion: Array, size: tuple[int, int], elapsed: float, turned: bool) -> None:
        if result.state == State.SEARCHING and self._lock_height is not None:
            self.forget_target()
        previous, self._box = self._box, result.box
        carried = previous.carried(motion) if previous else None
        if result.box is None:
            self._place = self._place or (carried and _Place(carried, lost=True))
            self._lost_for = math.inf if turned and self._lost_for else self._lost_for
            return
        self._lost_for, self._place = 0.0, self._place if self.centring else None
        self._lock_height = self._lock_height or result.box.h / size[1]
        if carried is None or math.dist(carried.centre, result.box.centre) > _JUMP * result.box.side:
            self._speed, self._speed_weight = np.zeros(3), 0.0
        elif elapsed > 0:
            step = _off_centre(result.box, size) - _off_centre(carried, size)
            share = -math.expm1(-elapsed / self.settings.speed_memory)
            self._speed += share * (step / elapsed - self._speed)
            self._speed_weight += share * (1 - self._speed_weight)

    def _heed_zoom(self, result: Result, size: tuple[int, int], by_hand: bool) -> None:
        if by_hand:
            self._zoomed_at = result.time
        elif self._zoomed_at is not None and result.time - self._zoomed_at > self.calibration.delay + _SETTLING:
            self._zoomed_at = None
            if result.box:
                height = round(float(np.clip(result.box.h / size[1], *SHOT_SIZES)), 2)
                self.settings = replace(self.settings, target_height=height)

    def _own_speed(self) -> Array:
        # The average starts from nothing, so it is scaled up while young, though not so far as to trust one step.
        speed = self._speed / max(self._speed_weight, 0.5)
        return np.asarray(speed * (np.abs(speed) > self.settings.least_speed))

    def _aim(self, box: Box, size: tuple[int, int]) -> Array:
        error = _off_centre(box, size)
        if self.settings.headroom is not None:
            error[1] = self.settings.headroom - box.y / size[1]
        return error

    def _framing_error(self, box: Box, size: tuple[int, int]) -> Array:
        error = self._aim(box, size)
        too_small = math.log((self.settings.target_height or self._lock_height or 1.0) * size[1] / box.h)
        error[2] = too_small if np.abs(error).max() < self.settings.zoom_in_within else min(too_small, 0.0)
        return error

    def _approach(self, place: _Place, size: tuple[int, int], elapsed: float) -> Velocity:
        error = (self._aim if place.lost else _off_centre)(place.box, size)
        error[2] = math.log(size[1] / place.box.h)
        speed = self._own_speed() * (place.lost and self._lost_for + self.calibration.delay < self.settings.look_ahead)
        dead_zone = self.settings.dead_zone if place.lost else _CLOSE_ENOUGH
        velocity = self._steer(error, speed, dead_zone, zooming=place.fills)
        busy = any(
            (command and not axis.blocked) if axis.sign else abs(off) > dead_zone
            for axis, command, off in zip(self.calibration.axes, velocity, error * (1, 1, 0), strict=True)
        )
        place.steered_for += elapsed
        place.rested_for = 0.0 if busy else place.rested_for + elapsed
        return velocity

    def _widening(self) -> float:
        settings, known = self.settings, self.calibration.axes[2]
        if not (settings.zoom and 0 < self._lost_for - _BRIEF_LOSS <= settings.zoom_out_time):
            return 0.0
        least = float(LEVELS[self._motors[2].least]) if known.sign else 0.0
        return -(known.sign or 1) * max(settings.zoom_out_speed, least)

    def _steer(self, error: Array, speed: Array, dead_zone: float, *, zooming: bool) -> Velocity:
        settings, delay = self.settings, self.calibration.delay
        pending = np.array([axis.pending(delay) for axis in self.calibration.axes])
        forecast = error + speed * delay - pending
        # A zoom moves everything away from the middle, and will go on for about as long again.
        above = 0.0 if settings.headroom is None or self.centring else 0.5 - settings.headroom
        forecast[:2] += (forecast[:2] + np.array([0.0, above])) * 2 * pending[2]
        zones = dead_zone, dead_zone, settings.size_dead_zone
        responses = np.array([settings.response, settings.response, settings.zoom_response]) + settings.caution * delay
        demands = [
            Demand(*each) for each in zip(forecast.tolist(), speed.tolist(), zones, responses.tolist(), strict=True)
        ]
        pan, tilt = (
            min(max(motor.command(demand), -settings.top_speed), settings.top_speed)
            for motor, demand in zip(self._motors[:2], demands, strict=False)
        )
        return Velocity(pan, tilt, self._motors[2].command(demands[2]) if zooming else self._motors[2].rest())


def _off_centre(box: Box, size: tuple[int, int]) -> Array:
    """The travel that would centre `box`."""
    (x, y), (width, height) = box.centre, size
    return np.array([(x - width / 2) / height, (height / 2 - y) / height, 0.0])
