"""One media profile of a camera that has let us in: its axes, moves, presets and stream."""

import math
import time
from contextlib import suppress
from functools import partial
from xml.etree.ElementTree import Element

import httpx

from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.onvif.soap import Client, Denied, Refused, tag

MOVE_TIMEOUT = "PT1S"  # the camera's own stop, should we be cut off; many accept only whole seconds
PLAINER_FOR = 60.0  # seconds before what was refused is offered again, in case the refusal had another cause
_SPACES = ("PanTilt", "Zoom")
_STREAM_SETUP = (
    "<StreamSetup><tt:Stream>RTP-Unicast</tt:Stream>"
    "<tt:Transport><tt:Protocol>RTSP</tt:Protocol></tt:Transport></StreamSetup>"
)


class Lacking(Exception):
    """Its text goes on from "the camera"."""


class Stale(Exception):
    """A move was overtaken by events before it could be sent."""


class Profile:
    """The one with this name or token, or else the first that can be steered."""

    def __init__(self, client: Client, wanted: str | None) -> None:
        self.client = client
        self._media = "media" if "media" in client.paths else "media2"
        steerable = self._steerable()
        self.names = [name for name, *_ in steerable]
        if not (matching := [each for each in steerable if wanted in (None, *each[:2])]):
            raise Lacking(f"has no PTZ profile {wanted!r}; it has {', '.join(map(repr, self.names))}")
        self.name, token, configuration = matching[0]
        self._token = tag("ProfileToken", token)
        self._form, self._form_until = 0, -math.inf
        self.spaces = self._advertised_spaces(configuration)
        self.spaces = self._accepted_spaces()

    def move(self, velocity: Velocity, expiry: float = math.inf) -> None:
        """What is refused is sent more plainly: without the time-out, and then without the zoom."""
        choices = [self.spaces, self.spaces[:1]] if len(self.spaces) > 1 and velocity.zoom else [self.spaces]
        forms = [(spaces, timeout) for spaces in choices for timeout in (True, False)]
        first = self._form % len(forms) if time.monotonic() < self._form_until else 0
        for form in range(first, len(forms)):
            if time.monotonic() > expiry:
                raise Stale
            with suppress(Refused):
                self._send_move(velocity, *forms[form])
                if form > first:
                    self._form, self._form_until = form, time.monotonic() + PLAINER_FOR
                return
        self._form_until = -math.inf  # so the form was not the cause
        raise Refused

    def stop(self) -> None:
        """Both ways, since some cameras obey only one and accept the other."""
        stop = partial(
            self.client.call, "ptz", "Stop", self._token + "".join(tag(each, "true") for each in self.spaces)
        )
        failure = None
        try:
            stop(haste=2)  # so that a lost one does not hold up the other for long
        except (Refused, httpx.TransportError) as error:
            failure = error
        try:
            self.move(STILL)
        except Refused:
            if isinstance(failure, Refused):
                raise
        if isinstance(failure, httpx.TransportError):
            with suppress(Refused):
                stop()

    def presets(self) -> dict[str, str]:
        """The name of each, by its token."""
        with suppress(Refused, Denied):
            presets = self.client.call("ptz", "GetPresets", self._token).findall("{*}Preset")
            return {each.get("token", ""): each.findtext("{*}Name") or each.get("token", "") for each in presets}
        return {}

    def go_home(self, preset: str | None) -> None:
        if preset is None:
            try:
                self.client.call("ptz", "GotoHomePosition", self._token)
            except Refused:
                raise Lacking("has no home position: name a preset as the home") from None
            return
        presets = self.presets()
        token = next((token for token, name in presets.items() if name == preset), preset)
        if presets and token not in presets:
            raise Lacking(f"has no preset {preset!r}; it has {', '.join(map(repr, presets.values()))}")
        self.client.call("ptz", "GotoPreset", self._token + tag("PresetToken", token))

    def stream_uri(self) -> str:
        setup = _STREAM_SETUP if self._media == "media" else tag("Protocol", "RTSP")
        with suppress(Refused):
            return self.client.call(self._media, "GetStreamUri", setup + self._token).findtext(".//{*}Uri", "").strip()
        return ""

    def _steerable(self) -> list[tuple[str, str, Element]]:
        """The name, token and PTZ configuration of each."""
        found = []
        if {"ptz", self._media} <= self.client.paths.keys():
            old = self._media == "media"
            for each in self.client.call(self._media, "GetProfiles", "" if old else tag("Type", "All")):
                configuration = each.find("{*}PTZConfiguration" if old else "{*}Configurations/{*}PTZ")
                if configuration is not None:
                    found.append((each.findtext("{*}Name", ""), each.get("token", ""), configuration))
        if not found:
            raise Lacking("offers no ONVIF pan, tilt and zoom")
        return found

    def _advertised_spaces(self, configuration: Element) -> tuple[str, ...]:
        with suppress(Refused):
            content = tag("ConfigurationToken", configuration.get("token", ""))
            options = self.client.call("ptz", "GetConfigurationOptions", content)
            listed = tuple(each for each in _SPACES if options.findall(f".//{{*}}Continuous{each}VelocitySpace"))
            return listed or _SPACES
        return _SPACES

    def _accepted_spaces(self) -> tuple[str, ...]:
        """Cameras advertise more than they have. This also proves the login, since reading may be open to all."""
        for spaces in dict.fromkeys([self.spaces, self.spaces[:1], self.spaces[1:] or self.spaces]):
            with suppress(Refused):
                self._send_move(STILL, spaces, timeout=False)
                return spaces
        return self.spaces

    def _send_move(self, velocity: Velocity, spaces: tuple[str, ...], timeout: bool) -> None:
        speeds = {"PanTilt": f'x="{velocity.pan:.4f}" y="{velocity.tilt:.4f}"', "Zoom": f'x="{velocity.zoom:.4f}"'}
        vector = "".join(f"<tt:{space} {speeds[space]}/>" for space in spaces)
        ending = tag("Timeout", MOVE_TIMEOUT) if timeout else ""
        self.client.call("ptz", "ContinuousMove", f"{self._token}<Velocity>{vector}</Velocity>{ending}")
