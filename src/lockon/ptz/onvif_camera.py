"""A camera driven by ONVIF's ContinuousMove and Stop, the two PTZ commands that every such camera must have."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import httpx
from onveef import OnvifCredentials
from onveef.exceptions import (
    OnvifAuthError,
    OnvifCapabilityMissingError,
    OnvifError,
    OnvifFaultError,
    OnvifTransportError,
)

from lockon.media.logins import login_pauses
from lockon.ptz.camera import STILL, CameraError, Velocity
from lockon.ptz.onvif_client import REFUSALS, Client

MOVE_TIMEOUT = "PT1S"  # the camera's own stop, should we be cut off; many accept only whole seconds
ANSWER_WITHIN = 2.0  # s for one request
STALE_AFTER = 0.25  # s after which a move that is still unsent is dropped
WITHOUT_TIMEOUT = 60.0  # s before a refused Timeout is offered again, in case the refusal had another cause


class _Link(NamedTuple):
    client: Client
    profile_token: str


class OnvifCamera:
    """Connects on first use and again when needed. `stop` may be called during `move`."""

    def __init__(self, *, host: str, path: str, user: str, password: str, profile: str | None) -> None:
        self._host = host
        self._url = f"http://{host}{path}"
        self._credentials = OnvifCredentials(user, password)
        self._profile = profile
        self._http = httpx.Client(trust_env=False)  # no proxy, no .netrc
        self._linking = threading.Lock()
        self._link: _Link | None = None
        self._next_login = self._next_timeout = -math.inf
        self._login_pauses = login_pauses()

    def move(self, velocity: Velocity) -> None:
        expiry = time.monotonic() + STALE_AFTER
        self._request(lambda link: self._move(link, velocity, expiry))

    def stop(self) -> None:
        self._request(self._stop)

    def close(self) -> None:
        self._http.close()

    def _move(self, link: _Link, velocity: Velocity, expiry: float = math.inf) -> None:
        def send(timeout: str) -> None:
            if time.monotonic() > expiry:
                raise CameraError(f"the camera at {self._host} is slow to answer")
            link.client.ptz_continuous_move(profile_token=link.profile_token, timeout=timeout, **velocity._asdict())

        if time.monotonic() >= self._next_timeout:
            with suppress(*REFUSALS):
                send(MOVE_TIMEOUT)
                return
            self._next_timeout = time.monotonic() + WITHOUT_TIMEOUT
        try:
            send("")
        except REFUSALS:
            self._next_timeout = -math.inf  # so the field was not the cause
            raise

    def _stop(self, link: _Link) -> None:
        """Both ways, since some cameras obey only one and accept the other."""
        stop_accepted = False
        with suppress(*REFUSALS, OnvifTransportError):
            link.client.ptz_stop(profile_token=link.profile_token)
            stop_accepted = True
        try:
            self._move(link, STILL)
        except REFUSALS:
            if not stop_accepted:
                self._link = None  # the profiles may have changed
                raise

    def _request(self, send: Callable[[_Link], None]) -> None:
        try:
            link = self._link
            if link is not None:
                with suppress(OnvifAuthError):  # a reboot may have reset the clock
                    send(link)
                    return
            send(self._relink(link))
            return
        except OnvifAuthError:
            problem = f"refused the password of {self._credentials.username!r}, or does not let that user steer"
        except OnvifCapabilityMissingError:
            problem = "offers no ONVIF pan, tilt and zoom"
        except REFUSALS:
            problem = "refused the command"
        except (OnvifError, httpx.InvalidURL):
            problem = "cannot be reached, or does not speak ONVIF there"
        # Raised out here to have no chain: the library's errors hold requests and quote the camera.
        raise CameraError(f"the camera at {self._host} {problem}")

    def _relink(self, failed: _Link | None) -> _Link:
        with self._linking:
            if (link := self._link) is not None and link is not failed:  # the other thread got here first
                return link
            self._link = None
            if time.monotonic() >= self._next_login:
                for digest in (False, True):
                    with suppress(OnvifAuthError, OnvifFaultError):  # makers word a refusal in ways of their own
                        self._link = link = self._log_in(digest=digest)
                        self._login_pauses = login_pauses()
                        return link
                self._next_login = time.monotonic() + next(self._login_pauses)
            raise OnvifAuthError

    def _log_in(self, *, digest: bool) -> _Link:
        client = Client(self._http, self._url, self._credentials, digest=digest, timeout=ANSWER_WITHIN)
        client.log_in()
        client.require("ptz")
        link = _Link(client, self._profile_token(client))
        with suppress(*REFUSALS, OnvifTransportError):  # reading may be open to all; only a command proves the login
            client.ptz_stop(profile_token=link.profile_token)
        return link

    def _profile_token(self, client: Client) -> str:
        steerable = [profile for profile in client.get_profiles() if "ptz" in profile]
        if not steerable:
            raise OnvifCapabilityMissingError
        for profile in steerable:
            if self._profile in (None, profile["name"], profile["token"]):
                return str(profile["token"])
        names = ", ".join(repr(profile["name"]) for profile in steerable)
        raise CameraError(f"the camera at {self._host} has no PTZ profile {self._profile!r}; it has {names}")
