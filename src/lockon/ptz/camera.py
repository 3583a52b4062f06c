"""All that lockon needs of a camera is to move at a velocity, and stop. Most can also go home."""

from typing import NamedTuple, Protocol, runtime_checkable

from lockon.errors import LockonError


class Velocity(NamedTuple):
    """Each in -1..1, with no physical unit. Positive is meant to be right, up and tele."""

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0

    def overridden_by(self, hand: Velocity) -> Velocity:
        """The operator's turn replaces all of it, and their zoom alone only the zoom."""
        return hand if hand.pan or hand.tilt else self._replace(zoom=hand.zoom or self.zoom)


STILL = Velocity()


class CameraError(LockonError):
    """The camera cannot be reached, or refuses. The message never holds a password."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(problem)
        self.advice = advice
        """What an installer might try."""


class CameraRefusal(CameraError):
    """The camera has understood, so asking again will not help."""


class Camera(Protocol):
    """Calls may block, and raise `CameraError`."""

    def move(self, velocity: Velocity) -> None: ...

    def stop(self) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class HomingCamera(Camera, Protocol):
    def go_home(self, preset: str | None) -> None:
        """Set off for a preset, or for the camera's own home position."""


class Abilities(NamedTuple):
    axes: tuple[str, ...]
    presets: tuple[str, ...] | None
    """`None` if the protocol cannot list them."""
    facts: dict[str, str]


@runtime_checkable
class NetworkCamera(HomingCamera, Protocol):
    def abilities(self) -> Abilities: ...

    def stream_address(self) -> str:
        """With the login in it, and so not to be shown."""
