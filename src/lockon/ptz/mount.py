"""The motors of a virtual camera: what a command does, and how late the picture shows it."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from lockon.errors import UsageError
from lockon.ptz.camera import STILL, Velocity

_STEP = 0.005  # seconds; so that a delay need not be a whole number of frames


@dataclass(frozen=True, kw_only=True)
class Mechanics:
    delay: float = 0.15  # seconds from a command to the first picture that shows it; typical of RTSP on a LAN
    inertia: float = 0.12  # seconds in which the motors cover 63% of a change of speed
    turn_speed: float = 1.0  # heights of the widest view per second at full pan or tilt, whatever the zoom
    zoom_speed: float = 0.8  # natural logarithm of the magnification per second: 1x to 10x in 3 s
    max_zoom: float = 10.0
    mirrored: tuple[str, ...] = ()  # those of "pan", "tilt" and "zoom" that run backwards
    stuck: bool = False  # takes commands and does not move
    steps: int | None = None  # speeds that the motors have, to which a command is rounded up; 1 is a fixed speed
    dead_band: float = 0.0  # a command under this does nothing
    curve: float = 1.0  # speed goes with this power of the command; many cameras keep most steps for slow moves

    def __post_init__(self) -> None:
        if unknown := set(self.mirrored) - set(Velocity._fields):
            raise UsageError(f"a mirrored axis is pan, tilt or zoom, not {', '.join(sorted(unknown))}")
        if not (self.delay >= 0 and self.inertia >= 0 and self.max_zoom >= 1):
            raise UsageError("a camera's delay and inertia must be 0 or more, and its max_zoom 1 or more")
        if not ((self.steps is None or self.steps >= 1) and 0 <= self.dead_band < 1 and self.curve > 0):
            raise UsageError("a camera's steps must be 1 or more, its dead_band in 0..1, and its curve more than 0")

    def speed(self, command: float) -> float:
        """As a share of full speed."""
        size = min(abs(command), 1.0)
        if self.stuck or size < self.dead_band:
            return 0.0
        return math.copysign((math.ceil(size * self.steps) / self.steps if self.steps else size) ** self.curve, command)


class Pose(NamedTuple):
    """The centre of the view, with y down, and its height, in the scene's units."""

    x: float
    y: float
    span: float


class Reach(NamedTuple):
    """The edges that the view stays inside, its greatest height, and its width over its height."""

    left: float
    top: float
    right: float
    bottom: float
    widest: float
    aspect: float


class Mount:
    """Delaying the commands gives the same pictures as delaying the video, with no pictures to keep."""

    def __init__(self, mechanics: Mechanics, reach: Reach, start: Pose) -> None:
        self._mechanics, self._reach = mechanics, reach
        self.pose = self.nearest(start)
        self._time = 0.0
        self._waiting: deque[tuple[float, Velocity]] = deque()
        self._command = self._speed = STILL
        self._journey: tuple[float, Pose] | None = None  # when it starts to show, and its end

    def nearest(self, wanted: Pose) -> Pose:
        """The pose within range that is closest to `wanted`."""
        reach = self._reach
        span = min(max(wanted.span, reach.widest / self._mechanics.max_zoom), reach.widest)
        across, down = span * reach.aspect / 2, span / 2
        x = min(max(wanted.x, reach.left + across), reach.right - across)
        return Pose(x, min(max(wanted.y, reach.top + down), reach.bottom - down), span)

    def travel_to(self, pose: Pose) -> None:
        """At full speed, as to a preset. Any move ends the journey."""
        self._journey = self._time + self._mechanics.delay, self.nearest(pose)

    def advance(self, command: Velocity, elapsed: float) -> Pose:
        """Run for `elapsed` seconds, throughout which `command` is given."""
        self._waiting.append((self._time + self._mechanics.delay, self._as_wired(command)))
        steps = max(math.ceil(elapsed / _STEP), 1)
        for _ in range(steps):
            self._step(elapsed / steps)
        return self.pose

    def _as_wired(self, command: Velocity) -> Velocity:
        signs = (-1 if axis in self._mechanics.mirrored else 1 for axis in Velocity._fields)
        return Velocity(*(sign * self._mechanics.speed(value) for sign, value in zip(signs, command, strict=True)))

    def _step(self, elapsed: float) -> None:
        while self._waiting and self._waiting[0][0] < self._time + elapsed / 2:
            due, self._command = self._waiting.popleft()
            if self._journey and due >= self._journey[0] and self._command != STILL:
                self._journey = None
        self._time += elapsed
        turn, zoom = self._mechanics.turn_speed * self._reach.widest * elapsed, self._mechanics.zoom_speed * elapsed
        x, y, span = self.pose
        if self._journey and self._time >= self._journey[0] and not self._mechanics.stuck:
            end = self._journey[1]
            span = min(max(end.span, span * math.exp(-zoom)), span * math.exp(zoom))
            x, y = min(max(end.x, x - turn), x + turn), min(max(end.y, y - turn), y + turn)
            self._journey = None if (x, y, span) == end else self._journey
        share = elapsed / (self._mechanics.inertia + elapsed)
        self._speed = Velocity(
            *(old + share * (new - old) for old, new in zip(self._speed, self._command, strict=True))
        )
        span *= math.exp(-self._speed.zoom * zoom)
        self.pose = self.nearest(Pose(x + self._speed.pan * turn, y - self._speed.tilt * turn, span))
