"""A VISCA camera. It has no time-out: once told to move, it moves until it is told otherwise."""

import math
import threading
import time

from lockon.ptz.address import Address
from lockon.ptz.camera import STILL, Abilities, CameraError, CameraRefusal, Velocity
from lockon.ptz.visca.link import ERROR, Link, NumberedLink, kind_of
from lockon.ptz.visca.wires import Datagrams, Stream

_PAN_STEPS, _TILT_STEPS, _ZOOM_STEPS = 0x18, 0x14, 8  # Sony tilts to 0x17, which others refuse
_PRESETS = range(255)
_SYNTAX_ERROR = 0x02
_TRIES = 6
_FRESH = 0.3  # seconds for which a command that has been acknowledged is not sent again
_HOME, _WIDEST, _VERSION = map(bytes.fromhex, ("81 01 06 04 FF", "81 01 04 47 00 00 00 00 FF", "81 09 00 02 FF"))
_WHERE = (
    "Turn VISCA over IP on in its settings, and try the other forms: "
    "visca:// (Sony, port 52381), visca+udp:// (1259) and visca+tcp:// (5678 or 1259)"
)


def turn_command(velocity: Velocity) -> bytes:
    pan, tilt, _ = velocity
    speeds = max(round(abs(pan) * _PAN_STEPS), 1), max(round(abs(tilt) * _TILT_STEPS), 1)
    ways = 3 if not pan else 2 if pan > 0 else 1, 3 if not tilt else 1 if tilt > 0 else 2
    return bytes([0x81, 0x01, 0x06, 0x01, *speeds, *ways, 0xFF])


def zoom_command(velocity: Velocity) -> bytes:
    speed = min(int(abs(velocity.zoom) * _ZOOM_STEPS), _ZOOM_STEPS - 1)
    action = 0 if not velocity.zoom else (0x20 if velocity.zoom > 0 else 0x30) + speed
    return bytes([0x81, 0x01, 0x04, 0x07, action, 0xFF])


_COMMANDS = {("pan", "tilt"): turn_command, ("zoom",): zoom_command}


class ViscaCamera:
    """`stop` may be called during `move`, which then gives way."""

    def __init__(self, address: Address) -> None:
        self._name = f"the camera at {address.place()}"
        wire = (Stream if address.scheme == "visca+tcp" else Datagrams)(address.host, address.port)
        self._link = (NumberedLink if address.scheme == "visca" else Link)(wire)
        self._turn, self._stopping, self._closed = threading.Lock(), threading.Event(), threading.Event()
        self._absent: set[tuple[str, ...]] = set()
        self._obeyed: dict[tuple[str, ...], tuple[bytes, float]] = {}

    def move(self, velocity: Velocity) -> None:
        with self._turn:
            for axes, command in _COMMANDS.items():
                message, (latest, when) = command(velocity), self._obeyed.get(axes, (b"", -math.inf))
                if axes in self._absent or (message == latest and time.monotonic() - when < _FRESH):
                    continue
                self._obeyed.pop(axes, None)
                reply = self._link.ask(message, _TRIES, outdated=self._stopping.is_set)
                if self._stopping.is_set():
                    return
                self._check(reply)
                self._obeyed[axes] = message, time.monotonic()

    def stop(self) -> None:
        """It fails unless each motor's stop has been acknowledged."""
        self._stopping.set()
        with self._turn:
            self._stopping.clear()
            self._obeyed.clear()
            replies = {
                axes: self._link.ask(each(STILL), _TRIES, certain=True, outdated=self._closed.is_set)
                for axes, each in _COMMANDS.items()
            }
            unknown = {axes for axes, reply in replies.items() if _error(reply) == _SYNTAX_ERROR}
            self._absent = unknown if len(unknown) < len(replies) else set()
            for axes in replies.keys() - self._absent:
                self._check(replies[axes])

    def go_home(self, preset: str | None) -> None:
        if preset is None:
            messages = [
                each for each, axes in zip((_HOME, _WIDEST), _COMMANDS, strict=True) if axes not in self._absent
            ]
        elif preset.isdecimal() and int(preset) in _PRESETS:
            messages = [bytes([0x81, 0x01, 0x04, 0x3F, 0x02, int(preset), 0xFF])]
        else:
            raise CameraRefusal(f"a VISCA preset is a number from 0 to {_PRESETS[-1]}, not {preset!r}")
        with self._turn:
            self._obeyed.clear()
            for message in messages:
                self._check(self._link.ask(message, _TRIES, certain=True, outdated=self._stopping.is_set))

    def abilities(self) -> Abilities:
        self.stop()
        with self._turn:
            version = self._link.ask(_VERSION, _TRIES) or b""
        facts = {"model": f"maker {version[2:4].hex()}, model {version[4:6].hex()}"} if len(version) > 5 else {}
        return Abilities(tuple(axis for axes in _COMMANDS if axes not in self._absent for axis in axes), None, facts)

    def stream_address(self) -> str:
        raise CameraRefusal("VISCA carries no picture", "Give the stream's address, from the camera's manual")

    def close(self) -> None:
        self._closed.set()
        self._stopping.set()
        with self._turn:
            self._link.close()

    def _check(self, reply: bytes | None) -> None:
        if reply is None:
            raise CameraError(f"{self._name} does not answer", _WHERE)
        if _error(reply) == _SYNTAX_ERROR:
            raise CameraRefusal(f"{self._name} does not know the command", _WHERE)
        if _error(reply):
            raise CameraRefusal(f"{self._name} cannot obey now", "Wake it from standby, and close its on-screen menu")


def _error(reply: bytes | None) -> int | None:
    return reply[2] if reply and kind_of(reply) == ERROR else None
