"""An ONVIF camera: logging in, again when needed and never too often, and saying what went wrong."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, urlsplit

import httpx

from lockon.media.logins import login_pauses
from lockon.ptz.address import PASSWORD_VARIABLE, Address
from lockon.ptz.camera import Abilities, CameraError, CameraRefusal, Velocity
from lockon.ptz.onvif import soap
from lockon.ptz.onvif.profile import Lacking, Profile, Stale
from lockon.ptz.onvif.soap import Client, Denied, Refused, Unknown
from lockon.ptz.onvif.trust import Untrusted, is_distrust, shown_fingerprint, tls_context

STALE_AFTER = 0.25  # seconds after which a move that is still unsent is dropped
_RTSP_PORTS = {"rtsp": 554, "rtsps": 322}
_AXES = {"PanTilt": ("pan", "tilt"), "Zoom": ("zoom",)}
_WHERE = "Turn ONVIF on in its settings, and check the port (often 80, 8000 or 8080) and onvif:// against onvifs://"
_WHO = f"Check {PASSWORD_VARIABLE}. Many cameras keep ONVIF accounts apart from their web ones: add an operator there"


class OnvifCamera:
    """Connects on first use and again when needed. `stop` may be called during `move`."""

    def __init__(self, address: Address, password: str) -> None:
        self._address, self._name = address, f"the camera at {address.place()}"
        self._password: Callable[[], str] = lambda: password  # so that no dump of this object shows it
        self._http = httpx.Client(
            trust_env=False,  # no proxy, no .netrc
            verify=tls_context(address.options.get("fingerprint")),
            limits=httpx.Limits(max_keepalive_connections=0),  # some cameras hang up just after they have answered
            headers={"Connection": "close"},
        )
        self._linking = threading.Lock()
        self._profile: Profile | None = None
        self._next_login = -math.inf
        self._login_pauses = login_pauses()

    def move(self, velocity: Velocity) -> None:
        expiry = time.monotonic() + STALE_AFTER
        self._request(lambda profile: profile.move(velocity, expiry))

    def stop(self) -> None:
        try:
            self._request(Profile.stop)
        except CameraRefusal:
            self._profile = None  # the profiles may have changed
            raise

    def go_home(self, preset: str | None) -> None:
        self._request(lambda profile: profile.go_home(preset))

    def abilities(self) -> Abilities:
        return self._request(_abilities)

    def stream_address(self) -> str:
        """On the host that we reached, since a camera behind a router advertises one of its own network."""
        with suppress(ValueError, KeyError):
            parts = urlsplit(self._request(Profile.stream_uri))
            usual = _RTSP_PORTS[parts.scheme]
            login = ":".join(quote(each, safe="") for each in (self._address.user, self._password()))
            return parts._replace(netloc=f"{login}@{self._address.place(parts.port or usual)}").geturl()
        raise CameraRefusal(f"{self._name} gives no RTSP address", "Give the stream's address, from its manual")

    def close(self) -> None:
        self._http.close()

    def _request[Answer](self, send: Callable[[Profile], Answer]) -> Answer:
        try:
            profile = self._profile
            if profile is not None:
                with suppress(Denied):  # a reboot may have reset the clock
                    return send(profile)
            return send(self._relink(profile))
        except Denied:
            problem = f"refused the password of {self._address.user!r}, or does not let that user steer"
            failure: CameraError = CameraRefusal(f"{self._name} {problem}", _WHO)
        except Lacking as lack:
            failure = CameraRefusal(f"{self._name} {lack}")
        except Stale:
            failure = CameraError(f"{self._name} is slow to answer")
        except Unknown:
            failure = CameraRefusal(f"{self._name} does not speak ONVIF there", _WHERE)
        except Refused:
            failure = CameraRefusal(f"{self._name} refused the command", "End any patrol or tracking of its own")
        except (httpx.HTTPError, httpx.InvalidURL, Untrusted, UnicodeError) as error:
            failure = self._unreached(is_distrust(error))
        raise failure  # out here, to have no chain: the library's errors hold requests

    def _unreached(self, distrusted: bool) -> CameraError:
        if distrusted:
            with suppress(OSError):
                shown = shown_fingerprint(self._address.host, self._address.port, soap.ANSWER_WITHIN)
                cure = f"if it is the camera's own, put ?fingerprint={shown} in the address"
                return CameraError(f"{self._name} has a certificate that is not trusted: {cure}")
        return CameraError(f"{self._name} cannot be reached", _WHERE)

    def _relink(self, failed: Profile | None) -> Profile:
        with self._linking:
            if (profile := self._profile) is not None and profile is not failed:  # the other thread got here first
                return profile
            self._profile = None
            if time.monotonic() >= self._next_login:
                for digest in (failed.client.digest is not None,) if failed else (False, True):
                    if profile := self._log_in(digest):
                        self._profile, self._login_pauses = profile, login_pauses()
                        return profile
                self._next_login = time.monotonic() + next(self._login_pauses)
            raise Denied

    def _log_in(self, digest: bool) -> Profile | None:
        client = Client(self._http, self._address, self._password(), digest=digest)
        try:
            client.log_in()
            return Profile(client, self._address.options.get("profile"))
        except Unknown:
            raise
        except Denied, Refused:  # makers word a refused login in ways of their own
            return None


def _abilities(profile: Profile) -> Abilities:
    client, facts = profile.client, {}
    with suppress(Refused, Denied):  # it may be for administrators only
        device = client.call("device", "GetDeviceInformation")
        facts["model"] = " ".join(device.findtext(f"{{*}}{part}", "") for part in ("Manufacturer", "Model"))
    facts["login"] = "HTTP Digest" if client.digest else "UsernameToken"
    facts["profiles"] = ", ".join(name + " (in use)" * (name == profile.name) for name in profile.names)
    axes = tuple(axis for space in profile.spaces for axis in _AXES[space])
    return Abilities(axes, tuple(profile.presets().values()), facts)
