"""All that lockon asks of a camera: move at a velocity, and stop."""

from typing import NamedTuple, Protocol

from lockon.errors import LockonError


class Velocity(NamedTuple):
    """Each in -1..1, with no physical unit. Positive is meant to be right, up and tele."""

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0


STILL = Velocity()


class CameraError(LockonError):
    """The camera cannot be reached, or refuses. The message never holds a password."""


class Camera(Protocol):
    """Calls may block, and raise `CameraError`."""

    def move(self, velocity: Velocity) -> None: ...

    def stop(self) -> None: ...

    def close(self) -> None: ...
