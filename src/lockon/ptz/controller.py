"""From what the picture shows to the velocity that keeps the target in the middle of it. No threads and no clock."""

import math
from dataclasses import dataclass

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.errors import UsageError
from lockon.ptz.calibration import Calibration, view_travel
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.probing import Probe, Silence
from lockon.result import Result, State
from lockon.settings import check_numbers

_FIRST_PULSES = (0.04, 0.04, 0.06)  # pan and tilt are gentle enough for a camera at full zoom
_JUMP = 1.0  # sides of the box in one frame; further is the target found elsewhere, and says nothing of its speed
_LEAST_COMMAND = 0.001  # less is sent as 0, so that a camera at rest gets a Stop
_ARRIVED = 1.5  # dead zones from the middle at which a point is centred: steering fades out before it gets nearer


@dataclass(frozen=True, kw_only=True)
class ControlSettings:
    target_height: float | None = None  # share of the picture's height to hold; by default, the share at the lock
    dead_zone: float = 0.03  # picture heights off centre that are left alone, so that a box's jitter moves nothing
    size_dead_zone: float = 0.06  # the same for the logarithm of the height
    response: float = 0.4  # seconds in which to correct 63% of an error, with no delay
    caution: float = 0.2  # seconds added to `response` per second of delay, since a longer forecast is a worse one
    zoom_response: float = 1.0  # seconds; slow, since a tracker takes time to see a change of size
    speed_memory: float = 0.3  # seconds over which the target's speed is averaged; longer is late on turns
    least_speed: float = 0.02  # picture heights per second under which the target is taken to stand
    zoom_in_within: float = 0.25  # picture heights off centre beyond which zooming in could push the target out
    zoom_out_speed: float = 0.4  # the command on loss
    zoom_out_time: float = 1.5  # seconds; bounded, so that a target that returns is still large enough to know
    centring_time: float = 10.0  # seconds after which `centre_on` gives up on a point that is out of range

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.target_height is not None and not 0 < self.target_height <= 1:
            raise UsageError(f"the target's height is a share of the picture's, in 0..1, not {self.target_height}")
        if not all(time > 0 for time in (self.response, self.zoom_response, self.speed_memory)):
            raise UsageError("response, zoom_response and speed_memory must be more than 0 seconds")


class Controller:
    """Steers by where the target will be once the commands already sent have taken effect (a Smith predictor)."""

    def __init__(self, settings: ControlSettings | None = None) -> None:
        self.settings = settings or ControlSettings()
        self.calibration = Calibration()
        self._probes = [Probe(first) for first in _FIRST_PULSES]
        self._silences = {"pan": Silence(), "tilt": Silence()}  # many cameras have no zoom, which is no fault
        self._time: float | None = None
        self._box: Box | None = None
        self._tracked_at = -math.inf
        self._held_height: float | None = None
        self._speed = np.zeros(3)  # the target's own, with the camera's removed
        self._speed_weight = 0.0
        self._point: Box | None = None
        self._centring_for = 0.0

    @property
    def fault(self) -> str | None:
        """What is wrong with the camera, in one line."""
        axes = " or ".join(axis for axis, silence in self._silences.items() if silence.lasting)
        return f"the camera does not move when told to {axes}: it is stuck or at the end of its range" if axes else None

    def centre_on(self, x: float, y: float) -> None:
        """Bring this point of the latest frame to the middle, in any state. A tracked target waits until then."""
        self._point, self._centring_for = Box.around(x, y, 1, 1), 0.0
        for probe in self._probes:
            probe.restart()

    def cancel_centring(self) -> None:
        self._point = None

    def forget_target(self) -> None:
        """Call when the operator chooses another target without a release, so that its size and speed start afresh."""
        self._box = self._held_height = None
        self._tracked_at = -math.inf
        for probe in self._probes:
            probe.restart()

    def update(self, result: Result, motion: Array, size: tuple[int, int], applied: Velocity) -> Velocity:
        """Call on every frame. `applied` is what the camera is being given now, whoever asked for it."""
        elapsed = 0.0 if self._time is None else result.time - self._time
        self._time = result.time
        if elapsed > 0:
            self._learn(applied, view_travel(motion, size), elapsed)
        self._watch_target(result, motion, size, elapsed)
        self._carry_point(motion, size, elapsed)
        if self._point is not None:
            return self._steer(_off_centre(self._point, size), np.zeros(3), applied, result.time)
        if result.box is not None:
            return self._steer(self._framing_error(result.box, size), self._own_speed(), applied, result.time)
        if result.state == State.LOST and result.time - self._tracked_at <= self.settings.zoom_out_time:
            return Velocity(zoom=self.settings.zoom_out_speed * (1 if self.calibration.gain[2] < 0 else -1))
        return STILL

    def _learn(self, applied: Velocity, travel: Array, elapsed: float) -> None:
        known = self.calibration
        known.update(np.array(applied), travel, elapsed)
        for axis, silence in enumerate(self._silences.values()):
            silence.update(applied[axis], known.moving[axis], bool(known.gain[axis]), elapsed)

    def _watch_target(self, result: Result, motion: Array, size: tuple[int, int], elapsed: float) -> None:
        if result.state == State.SEARCHING and self._held_height is not None:
            self.forget_target()
        previous, self._box = self._box, result.box
        if result.box is None:
            return
        self._tracked_at = result.time
        self._held_height = self._held_height or self.settings.target_height or result.box.h / size[1]
        carried = previous.carried(motion) if previous else None
        if carried is None or math.dist(carried.centre, result.box.centre) > _JUMP * result.box.side:
            self._speed, self._speed_weight = np.zeros(3), 0.0
        elif elapsed > 0:
            step = _off_centre(result.box, size) - _off_centre(carried, size)
            share = -math.expm1(-elapsed / self.settings.speed_memory)
            self._speed += share * (step / elapsed - self._speed)
            self._speed_weight += share * (1 - self._speed_weight)

    def _own_speed(self) -> Array:
        # The average starts from nothing, so it is scaled up while young, though not so far as to trust one step.
        speed = self._speed / max(self._speed_weight, 0.5)
        return np.asarray(speed * (np.abs(speed) > self.settings.least_speed))

    def _carry_point(self, motion: Array, size: tuple[int, int], elapsed: float) -> None:
        if self._point is not None:
            self._point = self._point.carried(motion)
            self._centring_for += elapsed
            arrived = np.abs(_off_centre(self._point, size)).max() < _ARRIVED * self.settings.dead_zone
            if arrived or self._centring_for > self.settings.centring_time:
                self._point = None

    def _framing_error(self, box: Box, size: tuple[int, int]) -> Array:
        error = _off_centre(box, size)
        too_small = math.log((self._held_height or 1.0) * size[1] / box.h)
        error[2] = too_small if np.abs(error).max() < self.settings.zoom_in_within else min(too_small, 0.0)
        return error

    def _steer(self, error: Array, speed: Array, applied: Velocity, time: float) -> Velocity:
        settings, known = self.settings, self.calibration
        forecast = error + speed * known.delay - known.pending
        zone = np.array([settings.dead_zone, settings.dead_zone, settings.size_dead_zone])
        response = np.array([settings.response, settings.response, settings.zoom_response])
        rates = speed + (forecast - forecast.clip(-zone, zone)) / (response + settings.caution * known.delay)
        commands = (
            min(max(rate / gain, -1.0), 1.0) if gain else probe.command(rate, given, time)
            for rate, gain, probe, given in zip(rates.tolist(), known.gain.tolist(), self._probes, applied, strict=True)
        )
        return Velocity(*(command if abs(command) >= _LEAST_COMMAND else 0.0 for command in commands))


def _off_centre(box: Box, size: tuple[int, int]) -> Array:
    """The travel that would centre `box`."""
    (x, y), (width, height) = box.centre, size
    return np.array([(x - width / 2) / height, (height / 2 - y) / height, 0.0])
